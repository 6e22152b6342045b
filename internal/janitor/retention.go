package janitor

import (
	"context"
	"errors"
	"time"

	"github.com/openswarm/openswarm/internal/cluster"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// pruningPause lets other processes have the write lock between two batches.
	pruningPause = 20 * time.Millisecond
	// contentGrace spares an attachment's content that was stored ahead of the task which is to have it.
	contentGrace = 24 * time.Hour
)

// Prune removes the logs, snapshots, attachments and events that are past their retention. Each node does so in its
// own data directory, and the leader in the database.
func (j *Janitor) Prune(ctx context.Context) error {
	retention, now := j.Machine.Config().Retention, j.Engine.Now()
	logsBefore := now.Add(-retention.LogDays.Days())
	var failures []error
	for _, id := range workspace.TasksIn(j.Engine.Home) {
		err := j.pruneFiles(ctx, id, logsBefore)
		if ctx.Err() != nil || engine.IsTransient(err) {
			return err
		}
		failures = append(failures, err)
	}
	err := j.pruneStoredLogs(ctx, logsBefore)
	if err == nil {
		err = j.pruneAttachments(ctx, logsBefore)
	}
	if err == nil {
		err = j.pruneEvents(ctx, now.Add(-retention.EventDays.Days()))
	}
	if !errors.Is(err, cluster.ErrNotLeader) {
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// expiry says which of a task's remains may go.
type expiry struct {
	log, snapshots bool
	// isFolder says that the task's snapshot in the database is its own folder, which stays.
	isFolder bool
}

// expiryOf lets snapshots go only if all of their work is on a branch.
func (j *Janitor) expiryOf(ctx context.Context, db store.Queries, id string, before time.Time) (expiry, error) {
	t, err := db.Outlived(ctx, id, before)
	if errors.Is(err, store.ErrNotFound) {
		return expiry{}, nil
	}
	if err == nil && t.Status == task.Succeeded && t.Parent != "" {
		t, err = db.Task(ctx, t.Parent) // the parent is what publishes a subtask's work
	}
	if err != nil {
		return expiry{}, err
	}
	changedNothing := t.Progress.Tree == "" || t.Progress.Tree == t.Progress.BaseTree
	published := t.IsReplay() || (t.Status == task.Succeeded && (t.Branch != "" || changedNothing))
	return expiry{log: true, snapshots: published, isFolder: j.Engine.KindOf(&t).NoRepository}, nil
}

func (j *Janitor) pruneFiles(ctx context.Context, id string, before time.Time) error {
	db := j.Engine.Store.Queries
	if _, err := db.Outlived(ctx, id, before); errors.Is(err, store.ErrNotFound) {
		return nil
	}
	lock, locked := j.Machine.TryLockTask(ctx, id)
	if !locked {
		return nil
	}
	defer lock.Close()
	expired, err := j.expiryOf(ctx, db, id, before) // the task may have been retried before it was locked
	switch {
	case expired.snapshots:
		return safefs.RemoveAll(workspace.TaskDir(j.Engine.Home, id))
	case expired.log:
		return j.Engine.Logs.RemoveFiles(id)
	}
	return err
}

// pruneStoredLogs finds nothing on SQLite, where logs and snapshots are files.
func (j *Janitor) pruneStoredLogs(ctx context.Context, before time.Time) error {
	ids, err := j.Engine.Store.OutlivedInDatabase(ctx, before)
	for i := 0; err == nil && i < len(ids); i++ {
		err = j.updateAsLeader(ctx, func(tx *engine.Txn) error { return j.pruneStoredLog(ctx, tx, ids[i], before) })
	}
	return err
}

func (j *Janitor) pruneStoredLog(ctx context.Context, tx *engine.Txn, id string, before time.Time) error {
	expired, err := j.expiryOf(ctx, tx.Queries, id, before)
	if err != nil || !expired.log {
		return err
	}
	if expired.snapshots && !expired.isFolder {
		if err := tx.DropSnapshot(ctx, id); err != nil {
			return err
		}
	}
	if err := tx.DropLog(ctx, id); err != nil {
		return err
	}
	return tx.DropUploads(ctx, id)
}

func (j *Janitor) pruneAttachments(ctx context.Context, before time.Time) error {
	for {
		var hasPruned bool
		err := j.updateAsLeader(ctx, func(tx *engine.Txn) error {
			err := tx.PruneAttachments(ctx, before, tx.Now.Add(-contentGrace))
			hasPruned = tx.Changed
			return err
		})
		if err != nil || !hasPruned {
			return err
		}
		time.Sleep(pruningPause)
	}
}

func (j *Janitor) pruneEvents(ctx context.Context, before time.Time) error {
	var after int64
	for {
		err := j.updateAsLeader(ctx, func(tx *engine.Txn) (err error) {
			after, err = tx.PruneEvents(ctx, after, before)
			return err
		})
		if err != nil || after == 0 {
			return err
		}
		time.Sleep(pruningPause)
	}
}

// updateAsLeader fails with [cluster.ErrNotLeader] on a daemon that does not lead. A stand-in may prune, since it
// works only while no daemon runs.
func (j *Janitor) updateAsLeader(ctx context.Context, apply func(*engine.Txn) error) error {
	return j.Engine.UpdateQuietly(ctx, func(tx *engine.Txn) error {
		leads, err := j.Member.Leads(ctx, tx.Tx)
		if err != nil {
			return err
		}
		if !leads && j.Member.Describe().Daemon {
			return cluster.ErrNotLeader
		}
		return apply(tx)
	})
}
