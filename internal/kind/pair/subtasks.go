package pair

import (
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/convention"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// The subtasks of a task share a branch, to which each adds its work. The branch's tip is kept in the database, so
// that it moves together with a subtask's success.

func sharedTip(parent *store.Task) mirror.Base {
	return mirror.Base{Commit: parent.Split.Commit, Tree: parent.Split.Tree}
}

// subtask is a stage of a subtask.
type subtask struct {
	*repowork.Stage
}

// fetchTip returns the tip of the shared branch, with its commits on this machine.
func (s subtask) fetchTip(ctx context.Context) (mirror.Base, error) {
	parent, err := s.Engine.Store.Task(ctx, s.Task.Parent)
	if err != nil {
		return mirror.Base{}, err
	}
	return sharedTip(&parent), s.ImportSubtasks(ctx, parent.ID)
}

// ready brings the worktree to the current tip of the shared branch.
func (s subtask) ready(ctx context.Context, start mirror.Start) (repowork.Prepared, error) {
	tip, err := s.fetchTip(ctx)
	if err != nil {
		return repowork.Prepared{}, err
	}
	if s.Task.Part.Unmerged != "" {
		return s.MergeOnto(ctx, tip)
	}
	return s.MoveTo(ctx, tip, start.Checkout)
}

func (s subtask) describe(ctx context.Context, run *flow.Run) error {
	text, err := s.Engine.Store.Text(ctx, s.Task.Parent)
	run.Parent = &text
	return err
}

// publish merges the work into the shared branch. The result needs no further check here, since the parent has the
// whole of it reviewed and tested.
func (s subtask) publish(ctx context.Context, work gatekeeper.Admitted) (repowork.Finish, error) {
	checkout, err := s.Machine.Workspaces.Inspect(ctx, s.Task.Path)
	if err != nil {
		return nil, err
	}
	oldTip, err := s.fetchTip(ctx)
	if err != nil {
		return nil, err
	}
	subject := markdown.Line(guard.Mask(s.Task.Title), convention.MaxSubjectLength)
	commit := git.Commit{Message: subject + "\n\n" + work.Summary + "\n", Time: s.Task.Progress.RunStartedAt}
	newTip, err := s.Worktree.Join(ctx, work.Tree, oldTip, commit, checkout)
	if errors.Is(err, workspace.ErrConflict) {
		return nil, executor.Divert(err, sendBack(work.Tree))
	}
	if err != nil {
		return nil, err
	}
	return advanceTip(oldTip, newTip), s.CloseSteering(ctx)
}

// sendBack begins the run again, with the conflict in the files.
// That happens only after another subtask has succeeded, so it cannot go on for ever.
func sendBack(tree string) executor.Conclusion {
	return func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
		t.Stage, t.Part.Unmerged = engine.StagePrepare, tree
		return tx.Record(ctx, t, task.EventNote,
			"Its work conflicts with that of another subtask, so it goes back to the Worker.")
	}
}

// advanceTip moves the shared branch on, and ends the subtask. If another subtask has just moved the branch, nothing
// changes, and the stage is repeated.
func advanceTip(oldTip, newTip mirror.Base) repowork.Finish {
	return func(ctx context.Context, tx *engine.Txn, t *store.Task, outcome flow.Outcome) error {
		parent, err := tx.Task(ctx, t.Parent)
		if err != nil || sharedTip(&parent) != oldTip {
			return err
		}
		parent.Split.Commit, parent.Split.Tree, parent.Progress.Tree = newTip.Commit, newTip.Tree, newTip.Tree
		parent.Progress.ProtectedAllowed = append(parent.Progress.ProtectedAllowed, t.Progress.ProtectedAllowed...)
		if err := tx.SaveAndRecord(ctx, &parent, task.EventSubtaskDone, t.ID+": "+t.Title); err != nil {
			return err
		}
		t.Part.Summary, t.Part.Conflict = tx.Secrets.Clean(outcome.Summary), nil
		return executor.Succeed(ctx, tx, t, outcome.Summary)
	}
}

// parent is a stage of a task that has subtasks, or may get some.
type parent struct {
	*repowork.Stage
}

// awaitAgain replaces the first stage of a parent that was retried.
// The parent keeps the base that its subtasks build on.
func (parent) awaitAgain(context.Context) (executor.Conclusion, error) {
	return func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
		if err := repowork.NoteStart(ctx, tx, t, repowork.BaseOf(t)); err != nil {
			return err
		}
		return tx.AwaitSubtasks(ctx, t)
	}, nil
}

// combine puts the subtasks' work into the worktree, and moves it to a fresh base if it merges cleanly there.
func (p parent) combine(ctx context.Context) (executor.Conclusion, error) {
	if err := p.ImportSubtasks(ctx, p.Task.ID); err != nil {
		return nil, err
	}
	if err := p.Worktree.Replace(ctx, repowork.BaseOf(&p.Task), p.Task.Split.Tree); err != nil {
		return nil, err
	}
	prepared, err := p.ReadyWorktree(ctx)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
		err := prepared.Store(ctx, tx, t)
		t.Stage, t.Split.Combined = t.Split.Then, true
		return err
	}, nil
}

// describe tells the flow of the subtasks, once the files have all of their work.
func (p parent) describe(ctx context.Context, run *flow.Run) error {
	if !p.Task.Split.Combined {
		return nil
	}
	subtasks, err := p.Engine.Store.Subtasks(ctx, p.Task.ID)
	if err != nil {
		return err
	}
	for i := range subtasks {
		state, err := p.Engine.Store.FlowState(ctx, subtasks[i].ID)
		if err != nil {
			return err
		}
		run.Parts = append(run.Parts, flow.Part{Title: subtasks[i].Title, Summary: subtasks[i].Part.Summary, State: state})
	}
	return nil
}
