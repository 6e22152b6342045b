package control

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/openswarm/openswarm/internal/attachment"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// MaxTitleLength is the length of the longest first line that [ParseText] takes whole as a title.
const MaxTitleLength = 200

// ScheduleName matches the name of a schedule, of tasks or of operations.
var ScheduleName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)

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

// ParseText makes a task of free text: its first line is the title, and the rest the
// body. A first line that is too long for a title is cut, and the body has it all.
func ParseText(text string) task.Text {
	if len(text) > task.MaxTextBytes {
		return task.Text{Title: text} // it will be refused, so it must not shrink
	}
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if utf8.RuneCountInString(first) > MaxTitleLength {
		return task.Text{Title: markdown.Line(first, MaxTitleLength), Body: text}
	}
	return task.Text{Title: strings.TrimSpace(first), Body: strings.TrimSpace(rest)}
}

// Work asks for a task.
type Work struct {
	Text task.Text
	// Files become the text's attachments.
	Files []attachment.Offer
	// Path is the resolved path of the repository.
	Path string
	// Workflow, if set, is the id of the workflow to follow.
	Workflow string
	// Base, if set, is the branch to build on and to merge into.
	Base string
	// After has the ids of the tasks whose work must be there first.
	After []string
	// OverMCP lets an MCP server do the task while no daemon runs.
	OverMCP bool
}

func (w Work) runOptions() store.RunOptions {
	return store.RunOptions{
		Workflow: store.WorkflowOptions{ID: w.Workflow}, Base: w.Base, After: w.After, OverMCP: w.OverMCP,
	}
}

// Add puts a task into the built-in backlog.
func (s *Service) Add(ctx context.Context, work Work) (task.Task, error) {
	if err := s.CheckNewWork(ctx, &work); err != nil {
		return task.Task{}, err
	}
	text, err := s.Attach(ctx, work.Text, work.Files)
	if err != nil {
		return task.Task{}, err
	}
	return PublicTask(s.engine.AddToBacklog(ctx, s.Config().ProjectAt(work.Path), text, work.runOptions()))
}

// AddApproved adds a task for the daemon to do now. The request for it counts as its approval.
func (s *Service) AddApproved(ctx context.Context, work Work, by string) (task.Task, error) {
	if err := s.CheckNewWork(ctx, &work); err != nil {
		return task.Task{}, err
	}
	text, err := s.Attach(ctx, work.Text, work.Files)
	if err != nil {
		return task.Task{}, err
	}
	return PublicTask(s.engine.AddOrder(ctx, s.Config().ProjectAt(work.Path), text, work.runOptions(), by))
}

// CheckNewWork returns an error unless work can become a task. It also corrects the spelling of its names and ids, and
// brings the stored settings up to date.
func (s *Service) CheckNewWork(ctx context.Context, work *Work) error {
	if err := CheckText(work.Text); err != nil {
		return err
	}
	if !s.Config().Allows(work.Path) {
		return &InvalidError{
			Text: work.Path +
				" is not an allowed project; allow it with `openswarm project add`, or use `openswarm run`",
		}
	}
	if work.Workflow != "" {
		w, err := s.Definition(ctx, work.Workflow)
		if err != nil {
			return err
		}
		work.Workflow = w.ID
	}
	if err := s.checkPlace(ctx, work); err != nil {
		return err
	}
	return s.engine.ChangeSettings(store.WithoutCommand(ctx), s.AdoptConfig)
}

// ParseBase returns the branch that a person has named as a base, or an [*InvalidError].
func ParseBase(typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	branch, err := git.ParseBranch(typed)
	if err != nil {
		return "", Invalid("--base: %v", err)
	}
	return branch, nil
}

// checkPlace checks the base and the blockers of work. Work without a base takes that of a blocker in its project.
func (s *Service) checkPlace(ctx context.Context, work *Work) (err error) {
	work.Base, err = ParseBase(work.Base)
	if err != nil {
		return err
	}
	for i, id := range work.After {
		blocker, err := engine.LookUpTask(ctx, s.store.Queries, strings.TrimSpace(id))
		switch {
		case err != nil:
			return err
		case blocker.Parent != "":
			return Invalid("%s is a part of %s, and has no branch of its own; name that task instead", blocker.ID, blocker.Parent)
		case blocker.Path == work.Path:
			work.Base = cmp.Or(work.Base, blocker.Options.Base)
		}
		work.After[i] = blocker.ID
	}
	return nil
}

// FollowUp adds a task that goes on from one that has succeeded. The request for it counts as its approval.
func (s *Service) FollowUp(ctx context.Context, id, text, by string, files ...attachment.Offer) (_ task.Task, err error) {
	order := engine.FollowUp{Of: id, Text: ParseText(text), By: by}
	if err := CheckText(order.Text); err != nil {
		return task.Task{}, err
	}
	order.Text, err = s.Attach(ctx, order.Text, files)
	if err != nil {
		return task.Task{}, err
	}
	return PublicTask(s.engine.AddFollowUp(ctx, order))
}
