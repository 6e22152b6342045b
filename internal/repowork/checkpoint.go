package repowork

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/internal/workspace/bundle"
)

const (
	// partingSnapshotTimeout bounds the last snapshot of the worktree, taken when a run is being stopped.
	partingSnapshotTimeout = 2 * time.Second
	// maxStoredPatch bounds what `diff` shows on a machine that lacks the task's files.
	maxStoredPatch = 8 << 20
)

// Checkpoint implements [executor.Run]. Where the node has peers, each stage's commit holds a snapshot, from which
// a node that lacks the task's files makes them again.
func (r *run) Checkpoint(ctx context.Context, stage *executor.Stage, stageErr error) (executor.Checkpoint, error) {
	if !r.recovered {
		return executor.Checkpoint{}, nil
	}
	var snapshot *store.Snapshot
	var err error
	if stage.Member.HasPeers() {
		snapshot, err = r.takeSnapshot(ctx, stage, stageErr)
	}
	if stage.Stopped && cmp.Or(stageErr, err) != nil && engine.HasWorktree(&stage.Task) {
		r.noteWorkSoFar(ctx)
	}
	return executor.Checkpoint{Tree: r.worktree.LastTree(), Snapshot: snapshot}, err
}

// takeSnapshot returns nil if there is nothing new to store.
func (r *run) takeSnapshot(ctx context.Context, stage *executor.Stage, stageErr error) (*store.Snapshot, error) {
	t := &stage.Task
	// A stage that has failed to move the base may have left the worktree out of step with the task.
	failedToMove := stageErr != nil && (t.Stage == engine.StagePrepare || t.Stage == engine.StageCombine)
	if failedToMove || (!engine.HasWorktree(t) && r.worktree.LastTree() == "") {
		return nil, nil //nolint:nilnil // See above.
	}
	if stageErr != nil {
		if err := r.worktree.Recover(ctx); err != nil {
			return nil, err
		}
	}
	tree, err := r.worktree.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return Pack(ctx, r.worktree, t, tree, stage.Engine.Store.Site(), stage.Engine.Secrets)
}

// noteWorkSoFar lets `diff` show the work of a stage that was cut short. If it fails, the files are still there for
// the next run.
func (r *run) noteWorkSoFar(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, partingSnapshotTimeout)
	defer cancel()
	if r.worktree.Recover(ctx) == nil {
		_, _ = r.worktree.Snapshot(ctx)
	}
}

// Pack returns a snapshot of a task's work as of tree, taken at site.
// It returns nil if nothing has changed since the last snapshot.
func Pack(
	ctx context.Context, worktree *workspace.Worktree, t *store.Task, tree, site string, secrets *redact.Secrets,
) (*store.Snapshot, error) {
	packed, err := worktree.Pack(ctx, tree, t.Parent != "")
	pinned := errors.Is(err, bundle.ErrTooLarge)
	if packed == nil && !pinned {
		return nil, err
	}
	patch := proc.NewCapture(maxStoredPatch)
	err = worktree.WriteChange(ctx, patch, tree)
	return &store.Snapshot{
		SnapshotLocation: store.SnapshotLocation{Site: site, Pinned: pinned},
		Bundle:           packed, Patch: []byte(secrets.Hide(patch.String())),
	}, err
}
