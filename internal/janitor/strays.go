package janitor

import (
	"context"
	"errors"
	"fmt"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

// RemoveStrays removes the files that runs have left here when they moved to other machines.
// It goes on after a failure, and returns them all.
func (j *Janitor) RemoveStrays(ctx context.Context) error {
	if !j.Member.HasPeers() {
		return nil
	}
	var failures []error
	for _, id := range workspace.TasksIn(j.Engine.Home) {
		if j.Machine.Workspaces.Worktree(id, "").HasFiles() {
			failures = append(failures, j.removeIfStray(ctx, id))
		}
	}
	return errors.Join(failures...)
}

func (j *Janitor) removeIfStray(ctx context.Context, id string) error {
	lock, locked := j.Machine.TryLockTask(ctx, id)
	if !locked {
		return nil
	}
	defer lock.Close()
	t, err := j.Engine.Store.Task(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil // the folder is from another database
	}
	if err != nil {
		return err
	}
	if stray, err := j.isStray(ctx, &t); err != nil || !stray {
		return err
	}
	env := j.Machine.Env(&t)
	if err := j.salvager().SaveRefs(ctx, &t, env.Worktree, true); err != nil {
		return err
	}
	failure := env.TearDownAll(ctx, j.Engine.Logs)
	if ctx.Err() != nil || engine.IsTransient(failure) { // the files stay, for the next period's try
		return failure
	}
	if failure != nil {
		err := j.Engine.Alert(ctx, fmt.Sprintf(
			"Cleaning up after %s on %s, which it has left: %v. Stop by hand what its setup started there.",
			id, j.Member.Describe().Name, failure))
		if err != nil {
			return err
		}
	}
	if err := env.Worktree.Discard(); err != nil {
		return err
	}
	return env.RemoveScratchFolders()
}

// isStray reports whether the files that t has here are no longer its own.
func (j *Janitor) isStray(ctx context.Context, t *store.Task) (bool, error) {
	files, err := j.Engine.Store.SnapshotLocation(ctx, t.ID)
	switch {
	case err != nil, files.Site == j.Engine.Store.Site():
		return false, err
	case files.Site == "":
		return !engine.HasWorktree(t), nil
	}
	// Pinned files may be the only copy: a data directory becomes another site when it or its host is renamed.
	return !files.Pinned || t.Status == task.Succeeded, nil
}
