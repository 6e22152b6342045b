package control

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const maxTitleLength = 200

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
