// Package dbcopy copies an installation from SQLite to PostgreSQL: the database, and the logs, records and snapshots
// that are files beside it.
package dbcopy

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/kind/operation"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

// Copied says what [Copy] has copied.
type Copied struct {
	Tasks     int `json:"tasks"`
	Rows      int `json:"rows"`
	Logs      int `json:"logs"`
	Snapshots int `json:"snapshots"`
}

// Copy copies the SQLite installation of source into target, which must be unused. It is all or nothing.
// No node may be running.
func Copy(
	ctx context.Context, source *engine.Engine, target *store.Store, workspaces *workspace.Manager,
) (Copied, error) {
	if source.Cluster.HasLocalNodes() {
		return Copied{}, engine.Refuse(
			"OpenSwarm is running on %s; end each `run` and `mcp`, and stop the daemon with `openswarm stop`", source.Home)
	}
	before, err := source.Store.LastEventID(ctx)
	if err != nil {
		return Copied{}, err
	}
	c := &copier{source: source, workspaces: workspaces, site: target.Site()}
	rows, err := source.Store.CopyTo(ctx, target, func(tx *store.Tx) error {
		if err := c.copyAllFiles(ctx, tx); err != nil {
			return err
		}
		after, err := source.Store.LastEventID(ctx)
		if err == nil && after != before {
			return engine.Refuse("a task has changed meanwhile, so nothing was copied; try again")
		}
		return err
	})
	c.copied.Rows = rows
	return c.copied, err
}

type copier struct {
	source     *engine.Engine
	workspaces *workspace.Manager
	// site stands for this data directory in the target.
	site   string
	copied Copied
}

func (c *copier) copyAllFiles(ctx context.Context, tx *store.Tx) error {
	tasks, err := c.source.Store.Tasks(ctx)
	if err != nil {
		return err
	}
	c.copied.Tasks = len(tasks)
	for i := range tasks {
		if err := c.copyFiles(ctx, tx, &tasks[i]); err != nil {
			return fmt.Errorf("copy the files of %s: %w", tasks[i].ID, err)
		}
	}
	return nil
}

func (c *copier) copyFiles(ctx context.Context, tx *store.Tx, t *store.Task) error {
	if t.Origin() == task.FromRun || t.IsReplay() { // only this machine has its checkout
		t.Options.Site = c.site
		if err := tx.SaveTask(ctx, t); err != nil {
			return err
		}
	}
	hasLog, err := c.source.Logs.CopyFilesTo(ctx, tx, t.ID)
	if err != nil {
		return err
	}
	if hasLog {
		c.copied.Logs++
	}
	snapshot, err := c.pack(ctx, t)
	if snapshot == nil || err != nil {
		return err
	}
	c.copied.Snapshots++
	if err := tx.Upload(ctx, t.ID, t.JobID, *snapshot); err != nil {
		return err
	}
	return tx.KeepUpload(ctx, t.ID, t.JobID)
}

// pack returns nil for a task that has no work here.
func (c *copier) pack(ctx context.Context, t *store.Task) (*store.Snapshot, error) {
	if _, err := os.Stat(squad.OperationDir(c.source.Home, t.ID)); err == nil {
		return operation.PackFolder(ctx, c.source, t.ID, c.site)
	}
	worktree := c.workspaces.WorktreeUntil(t.ID, t.Path, t.Options.Replay.Base)
	if !engine.HasWorktree(t) || !worktree.Exists() {
		return nil, nil //nolint:nilnil // See above.
	}
	return repowork.Pack(ctx, worktree, t, cmp.Or(t.Progress.Tree, t.Progress.BaseTree), c.site, c.source.Secrets)
}
