// Package control is all that a person can ask or order. The command line and
// the Discord bot are thin faces over it. It works through the database, so it
// needs no running daemon.
//
// The text of its errors is meant for the person. Any text that it returns may
// quote issues, agents and logs, so a face must escape it.
package control

import (
	"context"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Service acts on one data directory.
type Service struct {
	store    *store.Store
	engine   *engine.Engine
	home     string
	config   *config.Config
	registry presence.Registry
}

// New returns the service for the data directory home.
func New(db *store.Store, eng *engine.Engine, home string, cfg *config.Config) *Service {
	return &Service{store: db, engine: eng, home: home, config: cfg, registry: presence.In(home)}
}

// InvalidError is a request that could never be right, whatever the state of things.
type InvalidError struct {
	Text string
}

func (e *InvalidError) Error() string { return e.Text }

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

// Add puts a task into the built-in backlog, for the repository at a resolved path.
func (s *Service) Add(ctx context.Context, text task.Text, path string) (task.Task, error) {
	if err := CheckText(text); err != nil {
		return task.Task{}, err
	}
	if !s.config.Allows(path) {
		return task.Task{}, &InvalidError{Text: path + " is not an allowed project; add it to autonomous.allowedProjects in the config, or use `openswarm run`"}
	}
	if _, err := s.changeSettings(ctx, func(*store.Settings) {}); err != nil {
		return task.Task{}, err
	}
	return public(s.engine.AddToBacklog(ctx, s.config.ProjectAt(path), text))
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
		return "", &engine.RefusalError{Text: "no task awaits approval"}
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

// Resume lets a task that needs input go on.
func (s *Service) Resume(ctx context.Context, id, answer, by string) (task.Task, error) {
	if len(answer) > task.MaxTextBytes {
		return task.Task{}, &InvalidError{Text: fmt.Sprintf("the answer is over the limit of %d MiB; shorten it", task.MaxTextBytes>>20)}
	}
	return public(s.engine.Resume(ctx, id, answer, by))
}
