// Package control is all that a person can ask or order. The command line, the
// Discord bot and the dashboard are thin faces over it. It works through the
// database, so it needs no running daemon.
//
// The text of its errors is meant for the person. Any text that it returns may
// quote issues, agents and logs, so a face must escape it.
package control

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	maxTitleLength   = 200
	maxSteeringBytes = 64 << 10
)

// Service acts on one data directory.
type Service struct {
	store   *store.Store
	engine  *engine.Engine
	home    string
	current *atomic.Pointer[config.Config]
	roster  engine.Roster
	past    *pastDays
}

// New returns the service for the data directory home.
func New(db *store.Store, eng *engine.Engine, home string, cfg *config.Config) *Service {
	s := &Service{
		store: db, engine: eng, home: home, roster: eng.Roster(),
		current: new(atomic.Pointer[config.Config]), past: &pastDays{sums: map[int64][]store.CallSum{}},
	}
	s.Reload(cfg)
	return s
}

// ReadingFrom returns the same service, but for reading through db.
func (s *Service) ReadingFrom(db *store.Store) *Service {
	other := *s
	other.store = db
	return &other
}

// Reload replaces the service's config.
func (s *Service) Reload(cfg *config.Config) { s.current.Store(cfg) }

func (s *Service) config() *config.Config { return s.current.Load() }

// InvalidError is a request that could never be right, whatever the state of things.
type InvalidError struct {
	Text string
}

func (e *InvalidError) Error() string { return e.Text }

func refuse(format string, args ...any) error {
	return &engine.RefusalError{Text: fmt.Sprintf(format, args...)}
}

// CheckText returns an [*InvalidError] unless text can be a task.
func CheckText(text task.Text) error {
	if strings.TrimSpace(text.Title) == "" {
		return &InvalidError{Text: "the task is empty; say what is to be done"}
	}
	if err := text.CheckSize(); err != nil {
		return &InvalidError{Text: err.Error()}
	}
	return nil
}

// Titled makes a task of free text: its first line is the title, and the rest the
// body. A first line that is too long for a title is cut, and the body has it all.
func Titled(text string) task.Text {
	if len(text) > task.MaxTextBytes {
		return task.Text{Title: text} // it will be refused, so it must not shrink
	}
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if utf8.RuneCountInString(first) > maxTitleLength {
		return task.Text{Title: markdown.Line(first, maxTitleLength), Body: text}
	}
	return task.Text{Title: strings.TrimSpace(first), Body: strings.TrimSpace(rest)}
}

// Work asks for a task.
type Work struct {
	Text task.Text
	// Path is the resolved path of the repository.
	Path string
	// Workflow, if set, is the id of the one to follow.
	Workflow string
	// OverMCP lets an MCP server do it while no daemon runs.
	OverMCP bool
}

func (w Work) order() store.Order {
	return store.Order{Workflow: store.WorkflowOrder{ID: w.Workflow}, OverMCP: w.OverMCP}
}

// Add puts a task into the built-in backlog.
func (s *Service) Add(ctx context.Context, work Work) (task.Task, error) {
	if err := s.checkNewWork(ctx, &work); err != nil {
		return task.Task{}, err
	}
	return public(s.engine.AddToBacklog(ctx, s.config().ProjectAt(work.Path), work.Text, work.order()))
}

// Order has the daemon do a task now. The order is its approval.
func (s *Service) Order(ctx context.Context, work Work, by string) (task.Task, error) {
	if err := s.checkNewWork(ctx, &work); err != nil {
		return task.Task{}, err
	}
	return public(s.engine.AddOrder(ctx, s.config().ProjectAt(work.Path), work.Text, work.order(), by))
}

// checkNewWork also spells its workflow's id as that does, and makes sure that the settings under which it is stored are current.
func (s *Service) checkNewWork(ctx context.Context, work *Work) error {
	if err := CheckText(work.Text); err != nil {
		return err
	}
	if !s.config().Allows(work.Path) {
		return &InvalidError{Text: work.Path + " is not an allowed project; add it to autonomous.allowedProjects in the config, or use `openswarm run`"}
	}
	if work.Workflow != "" {
		w, err := s.Definition(ctx, work.Workflow)
		if err != nil {
			return err
		}
		work.Workflow = w.ID
	}
	return s.engine.ChangeSettings(ctx, s.adopt)
}

func public(t store.Task, err error) (task.Task, error) { return t.Task, err }

// AmbiguousError means that an order named no task, and several await approval.
type AmbiguousError struct {
	// Pending lists them, best first.
	Pending []task.Task
}

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("%d tasks await approval; name one by its id", len(e.Pending))
}

// Approve lets a task start. An empty id means the only task that awaits
// approval. by names the person, for the record.
func (s *Service) Approve(ctx context.Context, id, by string) (task.Task, error) {
	return s.approve(ctx, id, by, "")
}

// ApproveFromDiscord is [Service.Approve] for a person who goes by the requests
// there. It refuses while one with changed text is still on its way.
func (s *Service) ApproveFromDiscord(ctx context.Context, id, by string) (task.Task, error) {
	return s.approve(ctx, id, by, store.Discord)
}

func (s *Service) approve(ctx context.Context, id, by string, readAt store.Destination) (task.Task, error) {
	id, err := s.orOnlyPending(ctx, id)
	if err != nil {
		return task.Task{}, err
	}
	return public(s.engine.Approve(ctx, id, by, readAt))
}

// Reject gives a task up before it runs. An empty id is as for [Service.Approve].
func (s *Service) Reject(ctx context.Context, id, by string) (task.Task, error) {
	id, err := s.orOnlyPending(ctx, id)
	if err != nil {
		return task.Task{}, err
	}
	return public(s.engine.Reject(ctx, id, by))
}

func (s *Service) orOnlyPending(ctx context.Context, id string) (string, error) {
	if id != "" {
		return id, nil
	}
	pending, err := s.store.TasksIn(ctx, task.AwaitingApproval)
	switch {
	case err != nil:
		return "", err
	case len(pending) == 0:
		return "", refuse("no task awaits approval")
	case len(pending) > 1:
		return "", &AmbiguousError{Pending: s.views(pending)}
	}
	return pending[0].ID, nil
}

// Cancel gives a task up and stops its agents.
func (s *Service) Cancel(ctx context.Context, id, by string) (task.Task, error) {
	return public(s.engine.Cancel(ctx, id, by))
}

// Retry starts a task that was given up again.
func (s *Service) Retry(ctx context.Context, id, by string) (task.Task, error) {
	return public(s.engine.Retry(ctx, id, by))
}

// CheckAnswer returns an [*InvalidError] for one that is too long.
func CheckAnswer(answer string) error {
	if len(answer) > task.MaxTextBytes {
		return &InvalidError{Text: fmt.Sprintf("the answer is over the limit of %d MiB; shorten it", task.MaxTextBytes>>20)}
	}
	return nil
}

// Resume lets a task that needs input go on.
func (s *Service) Resume(ctx context.Context, id, answer, by string) (task.Task, error) {
	if err := CheckAnswer(answer); err != nil {
		return task.Task{}, err
	}
	return public(s.engine.Resume(ctx, id, answer, by))
}

// Steer passes a person's words to the Worker's next iteration, and to the Reviewer.
func (s *Service) Steer(ctx context.Context, id, text, by string) (task.Task, error) {
	if text = strings.TrimSpace(text); text == "" || len(text) > maxSteeringBytes {
		return task.Task{}, &InvalidError{Text: fmt.Sprintf("say what to do differently, in up to %d KB", maxSteeringBytes>>10)}
	}
	return public(s.engine.Steer(ctx, id, text, by))
}

// ApproveAll approves each task that awaits approval, and nothing else.
func (s *Service) ApproveAll(ctx context.Context, by string) ([]task.Task, error) {
	return s.approveAll(ctx, by, "")
}

// ApproveAllFromDiscord leaves out what [Service.ApproveFromDiscord] would refuse.
func (s *Service) ApproveAllFromDiscord(ctx context.Context, by string) ([]task.Task, error) {
	return s.approveAll(ctx, by, store.Discord)
}

func (s *Service) approveAll(ctx context.Context, by string, readAt store.Destination) ([]task.Task, error) {
	pending, err := s.store.TasksIn(ctx, task.AwaitingApproval)
	if err != nil {
		return nil, err
	}
	var approved []task.Task
	refusal := refuse("no task awaits approval")
	for i := range pending {
		t, err := s.approve(ctx, pending[i].ID, by, readAt)
		if _, refused := errors.AsType[*engine.RefusalError](err); refused {
			refusal = err
		} else if err != nil {
			return approved, err
		} else {
			approved = append(approved, t)
		}
	}
	if len(approved) == 0 {
		return nil, refusal
	}
	return approved, nil
}
