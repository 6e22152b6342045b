package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// stageCombine follows the last subtask of a task.
const stageCombine = "combine"

// joined is a subtask's work on the shared branch, which the stage's commit is yet to record.
// The tip is kept in the database, so that it moves together with the subtask's success.
type joined struct {
	from, to workspace.Base
}

// conflictError is finished work that cannot join the shared branch as it is.
type conflictError struct {
	tree string
}

func (*conflictError) Error() string { return workspace.ErrConflict.Error() }

func tipOf(parent *store.Task) workspace.Base {
	return workspace.Base{Commit: parent.Split.Commit, Tree: parent.Split.Tree}
}

func baseOf(t *store.Task) workspace.Base {
	return workspace.Base{Commit: t.Progress.BaseCommit, Tree: t.Progress.BaseTree}
}

// readyForPart brings a subtask's worktree to the shared branch as it now stands.
func (d *driver) readyForPart(ctx context.Context, start workspace.Start) (workspace.Base, string, error) {
	t := &d.task
	parent, err := d.node.engine.store.Task(ctx, t.Parent)
	if err != nil {
		return workspace.Base{}, "", err
	}
	if err := d.gatherFamily(ctx, t.Parent); err != nil {
		return workspace.Base{}, "", err
	}
	tip := tipOf(&parent)
	if t.Part.Unmerged == "" {
		return d.moveTo(ctx, tip, start.Checkout)
	}
	clash, err := d.worktree.RebaseWithMarkers(ctx, t.Part.Unmerged, baseOf(t), tip)
	clash.Report, clash.Theirs = d.node.engine.secrets.Clean(clash.Report), d.node.engine.secrets.Clean(clash.Theirs)
	t.Part.Unmerged, t.Part.Conflict = "", &store.Conflict{Merge: clash.Merge.Merge, Work: clash.Work, Others: clash.Commit, Ancestor: clash.Ancestor}
	return tip, fmt.Sprintf("merged the work onto %s; conflicts: %d", describeBase(tip), len(clash.Conflicts)), err
}

// publishPart merges a subtask's work into the shared branch. That needs no further
// check here, since the parent has the whole of it reviewed and tested.
func (d *driver) publishPart(ctx context.Context, p flow.Publication) error {
	t := &d.task
	_, guardErr := d.checkGuards(ctx, p)
	if err := errors.Join(d.checkGates(ctx, p), guardErr); err != nil {
		return err
	}
	checkout, err := d.node.workspaces.Inspect(ctx, t.Path)
	if err != nil {
		return err
	}
	parent, err := d.node.engine.store.Task(ctx, t.Parent)
	if err != nil {
		return err
	}
	if err := d.gatherFamily(ctx, t.Parent); err != nil {
		return err
	}
	d.joined.from = tipOf(&parent)
	commit := workspace.Commit{Message: markdown.Line(headline(t), maxSubjectLength) + "\n\n" + p.Summary + "\n", Time: t.Progress.RunStartedAt}
	if d.joined.to, err = d.worktree.Join(ctx, p.Tree, d.joined.from, commit, checkout); errors.Is(err, workspace.ErrConflict) {
		return &conflictError{tree: p.Tree}
	} else if err != nil {
		return err
	}
	return d.closeSteering(ctx)
}

// sendBack begins the run again, with the conflict in the files. Each time that
// takes another subtask's success, so it cannot go on for ever.
func (c *change) sendBack(ctx context.Context, t *store.Task, conflict *conflictError) error {
	t.Stage, t.Part.Unmerged = stagePrepare, conflict.tree
	return c.record(ctx, t, task.EventNote, "Its work conflicts with that of another subtask, so it goes back to the Worker.")
}

// endPart moves the shared branch on. If another subtask has just done so, the stage is repeated.
func (d *driver) endPart(ctx context.Context, c *change, t *store.Task, summary string) error {
	parent, err := c.Task(ctx, t.Parent)
	if err != nil || tipOf(&parent) != d.joined.from {
		return err
	}
	parent.Split.Commit, parent.Split.Tree, parent.Progress.Tree = d.joined.to.Commit, d.joined.to.Tree, d.joined.to.Tree
	parent.Progress.ProtectedAllowed = append(parent.Progress.ProtectedAllowed, t.Progress.ProtectedAllowed...)
	if err := c.move(ctx, &parent, parent.Status, parent.Reason, task.EventSubtaskDone, t.ID+": "+t.Title); err != nil {
		return err
	}
	t.Part.Summary, t.Part.Conflict = c.secrets.Clean(summary), nil
	return errors.Join(c.endWithReport(ctx, t, task.Succeeded, task.Reason{}, summary), c.countRun(ctx, t, false))
}

// combine gives a task's worktree the work of its subtasks, on a fresh base if it merges with that.
func (d *driver) combine(ctx context.Context) (conclusion, error) {
	if err := d.gatherFamily(ctx, d.task.ID); err != nil {
		return nil, err
	}
	if err := d.worktree.Replace(ctx, baseOf(&d.task), d.task.Split.Tree); err != nil {
		return nil, err
	}
	base, summary, err := d.readyWorktree(ctx)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, c *change, t *store.Task) error {
		err := c.noteBase(ctx, t, base, summary)
		t.Stage, t.Split.Combined = t.Split.Then, true
		return err
	}, nil
}

// addFamily tells a flow of the task's parent, or of its subtasks.
func (d *driver) addFamily(ctx context.Context, run *flow.Run) error {
	db, t := d.node.engine.store, &d.task
	if t.Part.Conflict != nil {
		run.Conflict = &t.Part.Conflict.Merge
	}
	if t.Parent != "" {
		text, err := db.Text(ctx, t.Parent)
		run.Parent = &text
		return err
	}
	if !t.Split.Combined {
		return nil
	}
	subtasks, err := db.Subtasks(ctx, t.ID)
	for i := range subtasks {
		state, stateErr := db.FlowState(ctx, subtasks[i].ID)
		run.Parts, err = append(run.Parts, flow.Part{Title: subtasks[i].Title, Summary: subtasks[i].Part.Summary, State: state}), errors.Join(err, stateErr)
	}
	return err
}
