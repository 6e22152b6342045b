package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

// removeStrays removes the files that runs have left here when they moved on.
func (n *Node) removeStrays(ctx context.Context) error {
	if n.seat == nil {
		return nil
	}
	var err error
	for _, id := range workspace.TasksIn(n.engine.home) {
		if n.workspaces.Worktree(id, "").HasFiles() {
			err = errors.Join(err, n.removeIfStray(ctx, id))
		}
	}
	return err
}

func (n *Node) removeIfStray(ctx context.Context, id string) error {
	db := n.engine.store
	lock, free := n.tryLockWorktree(ctx, id)
	if !free {
		return nil
	}
	defer lock.Close()
	t, err := db.Task(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil // it is from another database
	}
	files, filesErr := db.Whereabouts(ctx, id)
	if err = errors.Join(err, filesErr); err != nil || files.Site == db.Site() || (files.Site == "" && t.Progress.BaseCommit != "") {
		return err
	}
	// These may be the only copy: a data directory becomes another site when it or its host is renamed.
	if files.Pinned && t.Status != task.Succeeded {
		return nil
	}
	p := premises{node: n, task: &t, worktree: n.workspaces.Worktree(t.ID, t.Path)}
	failure := p.tearDown(ctx)
	if ctx.Err() != nil || errors.Is(failure, proc.ErrLapsed) {
		return failure
	}
	if failure != nil {
		failure = n.engine.Alert(ctx, fmt.Sprintf("Cleaning up after %s on %s, which it has left: %v. Stop by hand what its setup started there.", id, n.name(), failure))
	}
	return errors.Join(failure, p.worktree.Discard(), workspace.RemoveAll(p.private()))
}
