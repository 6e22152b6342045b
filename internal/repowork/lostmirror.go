package repowork

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxMirrorLosses bounds how often one job repeats a stage because its mirror was lost.
const maxMirrorLosses = 2

// repeatIfMirrorLost has a stage that has failed run again, if its mirror is damaged or is no longer the one with the
// given ID. Otherwise it returns the failure.
func (s *Stage) repeatIfMirrorLost(ctx context.Context, failure error, id string) error {
	_, isClassified := errors.AsType[*flow.StageError](failure)
	if isClassified || ctx.Err() != nil || engine.IsTransient(failure) || s.run.mirrorLosses == maxMirrorLosses {
		return failure
	}
	// An origin that is down fails a fetch every few minutes, which is too often to read a whole mirror.
	_, gitFailed := errors.AsType[*git.Error](failure)
	_, remoteFailed := errors.AsType[*git.RemoteError](failure)
	project := s.Worktree.Mirror()
	wasDamaged, err := project.SetAsideIfDamaged(ctx, gitFailed && !remoteFailed)
	if err != nil {
		s.Log.Printf("The project's mirror cannot be checked: %v.\n", err)
		return failure
	}
	if !wasDamaged && (id == "" || project.ID() == id) {
		return failure
	}
	s.run.mirrorLosses++
	s.run.recovered = false
	s.Log.Printf("The project's mirror is lost: %v.\n", failure)
	return executor.Divert(failure, func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
		return tx.Record(ctx, t, task.EventNote,
			"The project's mirror was deleted or damaged, so it is made again and the stage is repeated.")
	})
}

// restoreMirror brings back what the task builds on, if the mirror that had it is lost.
func (s *Stage) restoreMirror(ctx context.Context) error {
	isLost, err := s.hasLostMirror(ctx)
	if err != nil || !isLost {
		return err
	}
	s.Log.Printf("Bringing what this task builds on into the project's mirror.\n")
	err = s.fetchBasesAgain(ctx)
	if err == nil && s.hasWorktreeHere() {
		err = s.Worktree.Reattach(ctx)
	}
	if !errors.Is(err, mirror.ErrBaseLost) || ctx.Err() != nil {
		return err
	}
	files := "It has no files left"
	if s.Worktree.HasFiles() {
		files = "Its files are still in " + s.Worktree.Dir
	}
	return flow.NeedsPerson(task.ReasonRepository, "The project's mirror was lost, and neither the checkout nor its "+
		"origin has all that this task builds on. %s. Put the mirror back and resume the task, or take what you need, "+
		"cancel it and add it again.", files)
}

func (s *Stage) hasWorktreeHere() bool { return engine.HasWorktree(&s.Task) && s.Worktree.IsComplete() }

func (s *Stage) hasLostMirror(ctx context.Context) (bool, error) {
	project := s.Worktree.Mirror()
	switch {
	case !s.hasWorktreeHere():
		return s.lacksSharedBranch(ctx)
	case s.Worktree.HasLostMirror():
		return true, nil
	case s.run.recovered:
		return false, nil
	}
	// The task has been waiting. Damage that is found now costs no agent's turn.
	base, err := s.Worktree.Base()
	if err != nil || project.Has(ctx, base.Commit, base.Tree) {
		return false, err
	}
	_, err = project.SetAsideIfDamaged(ctx, true)
	return true, err
}

// lacksSharedBranch reports whether the task is a subtask whose parent's branch is not in the mirror. Among several
// machines that is usual, and [Stage.ImportSubtasks] sees to it.
func (s *Stage) lacksSharedBranch(ctx context.Context) (bool, error) {
	if s.Task.Parent == "" || s.Member.HasPeers() {
		return false, nil
	}
	parent, err := s.Engine.Store.Task(ctx, s.Task.Parent)
	if err != nil {
		return false, err
	}
	return !s.Worktree.Mirror().Has(ctx, cmp.Or(parent.Split.Commit, parent.Progress.BaseCommit)), nil
}

// fetchBasesAgain fetches the base of the task or of its parent, and builds the branch of their subtasks on it.
func (s *Stage) fetchBasesAgain(ctx context.Context) (err error) {
	top, base := s.Task, BaseOf(&s.Task)
	if s.Task.Parent == "" {
		base, err = s.Worktree.Base() // after a kill, that is ahead of the task's
	} else {
		top, err = s.Engine.Store.Task(ctx, s.Task.Parent)
		base = BaseOf(&top)
	}
	if err != nil {
		return err
	}
	checkout, err := s.Machine.Workspaces.Inspect(ctx, s.Task.Path)
	if err != nil {
		return err
	}
	start := mirror.Start{Checkout: checkout, Branch: s.Project.BaseBranch, Token: s.Hosts.Token(checkout.Origin...)}
	if top.Source == task.FromRun {
		start.Commit = base.Commit
	}
	if err := s.Worktree.Mirror().FetchAgain(ctx, start, base.Commit); err != nil {
		return err
	}
	return s.shareSubtasksAgain(ctx, top.ID)
}

// shareSubtasksAgain rebuilds the branch that a task's subtasks share, from the snapshots of each.
func (s *Stage) shareSubtasksAgain(ctx context.Context, parentID string) error {
	subtasks, err := s.Engine.Store.Subtasks(ctx, parentID)
	if err != nil || len(subtasks) == 0 {
		return err
	}
	if err := s.ImportSubtasks(ctx, parentID); err != nil {
		return err
	}
	joined := slices.DeleteFunc(subtasks, func(t store.Task) bool { return t.Status != task.Succeeded })
	slices.SortFunc(joined, func(a, b store.Task) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
	for i := range joined {
		// A parent that has combined the work has it in its own files, and can do without.
		if err := s.Machine.Env(&joined[i]).Worktree.ShareAgain(ctx); err != nil {
			s.Log.Printf("The work of %s cannot be brought back: %v.\n", joined[i].ID, err)
		}
	}
	return nil
}
