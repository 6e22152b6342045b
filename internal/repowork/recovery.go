package repowork

import (
	"cmp"
	"context"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/janitor"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// recoverOnce readies the files of a task that has run before, at the first stage of a job. They may be on another
// machine, or half way through a change that a kill has cut short.
func (s *Stage) recoverOnce(ctx context.Context) error {
	if !s.run.recovered && engine.HasWorktree(&s.Task) {
		if err := s.Salvager().SaveRefs(ctx, &s.Task, s.Worktree, false); err != nil {
			return err
		}
		if err := s.restoreSnapshot(ctx); err != nil {
			return err
		}
		if err := s.recoverFiles(ctx); err != nil {
			return err
		}
	}
	s.run.recovered = true
	return nil
}

// Salvager returns what saves the task's unpublished work before its worktree is replaced.
func (s *Stage) Salvager() janitor.Salvager {
	return janitor.Salvager{Engine: s.Engine, Member: s.Member}
}

// recoverFiles undoes what a kill has left half done. A run that has begun may also have lost its worktree, as after
// a restore from a backup.
func (s *Stage) recoverFiles(ctx context.Context) error {
	if err := s.runner.DiscardLeftovers(ctx); err != nil {
		return err
	}
	lost := !s.Worktree.HasFiles() && s.Task.Stage != engine.StagePrepare
	if err := s.Worktree.Recover(ctx); err != nil || !lost {
		return err
	}
	return s.runner.Env.CopyFromCheckout(ctx, s.Project)
}

// restoreSnapshot brings the worktree to the task's last snapshot, unless the snapshot was taken on this machine.
func (s *Stage) restoreSnapshot(ctx context.Context) error {
	db, env := s.Engine.Store, s.runner.Env
	files, err := db.SnapshotLocation(ctx, s.Task.ID)
	if err != nil || files.Site == "" || files.Pinned || (files.Site == db.Site() && s.Worktree.IsComplete()) {
		return err
	}
	packed, start, err := s.readSnapshot(ctx, s.Task.ID)
	if err != nil {
		return err
	}
	if s.Task.Parent != "" {
		if err := s.ImportSubtasks(ctx, s.Task.Parent); err != nil {
			return err
		}
	}
	// Leftovers from the task's earlier stay on this machine would make agents resume conversations
	// that have since gone on elsewhere.
	err = env.TearDownAll(ctx, s.Engine.Logs)
	if ctx.Err() != nil || engine.IsTransient(err) {
		return cmp.Or(context.Cause(ctx), err)
	}
	if err != nil {
		s.Log.Printf("Cleaning up after an earlier stay on this machine: %v.\n", err)
	}
	if err := env.RemoveScratchFolders(); err != nil {
		return err
	}
	s.Log.Printf("Going on from the last snapshot, on %s.\n", s.Member.Describe().Name)
	if err := s.Worktree.Unpack(ctx, packed, start); err != nil {
		return err
	}
	return s.Worktree.Copy(ctx, start.Checkout, s.Project.Copy)
}

// readSnapshot returns the bundle of a task, and the way to the origin that has the commits on which it builds.
func (s *Stage) readSnapshot(ctx context.Context, taskID string) ([]byte, mirror.Start, error) {
	checkout, err := s.Machine.Workspaces.Inspect(ctx, s.Task.Path)
	if err != nil {
		return nil, mirror.Start{}, err
	}
	packed, err := s.Engine.Store.Bundle(ctx, taskID)
	return packed, mirror.Start{Checkout: checkout, Token: s.Hosts.Token(checkout.Origin...)}, err
}

// ImportSubtasks fetches the work that other machines have added to the branch that a task's subtasks share.
// It covers only the work that was recorded before the call.
func (s *Stage) ImportSubtasks(ctx context.Context, parentID string) error {
	subtasks, err := s.Engine.Store.Subtasks(ctx, parentID)
	if err != nil {
		return err
	}
	authors := []string{parentID}
	for i := range subtasks {
		if subtasks[i].Status == task.Succeeded {
			authors = append(authors, subtasks[i].ID)
		}
	}
	for _, id := range authors {
		if err := s.importWork(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stage) importWork(ctx context.Context, taskID string) error {
	files, err := s.Engine.Store.SnapshotLocation(ctx, taskID)
	switch {
	case err != nil, files.Site == "", files.Site == s.Engine.Store.Site():
		return err
	case files.Pinned:
		return flow.NeedsPerson(task.ReasonOtherMachine,
			"It builds on %s, whose work is too large to leave its machine. Stop the daemons on all others.", taskID)
	}
	packed, start, err := s.readSnapshot(ctx, taskID)
	if err != nil {
		return err
	}
	return s.Worktree.ImportBundle(ctx, packed, start)
}
