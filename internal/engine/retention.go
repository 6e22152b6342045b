package engine

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

// pruningPause lets other processes have the write lock between two batches.
const pruningPause = 20 * time.Millisecond

// prune removes the logs, snapshots and events that are past their retention: each
// daemon those in its data directory, and the leader those in the database.
func (n *Node) prune(ctx context.Context) error {
	retention, now := n.Config().Retention, n.engine.now()
	logsBefore := now.Add(-retention.LogDays.Days())
	var err error
	for _, id := range workspace.TasksIn(n.engine.home) {
		if err = errors.Join(err, n.pruneFiles(ctx, id, logsBefore)); ctx.Err() != nil || isPassing(err) {
			return err
		}
	}
	databaseErr := errors.Join(n.pruneSharedLogs(ctx, logsBefore), n.pruneEvents(ctx, now.Add(-retention.EventDays.Days())))
	if errors.Is(databaseErr, errDeposed) {
		return err
	}
	return errors.Join(err, databaseErr)
}

// expiry says which of a task's remains may go.
type expiry struct {
	log, snapshots bool
	// operation says that its snapshot in a shared database is its folder, which stays.
	operation bool
}

// expiryOf lets snapshots go only if all of their work is on a branch.
func expiryOf(ctx context.Context, db store.Queries, id string, before time.Time) (expiry, error) {
	t, err := db.Outlived(ctx, id, before)
	if errors.Is(err, store.ErrNotFound) {
		return expiry{}, nil
	}
	if err == nil && t.Status == task.Succeeded && t.Parent != "" {
		t, err = db.Task(ctx, t.Parent) // which publishes a subtask's work
	}
	published := t.Status == task.Succeeded && (t.Branch != "" || t.Progress.Tree == "" || t.Progress.Tree == t.Progress.BaseTree)
	return expiry{log: err == nil, snapshots: err == nil && published, operation: isOperation(&t)}, err
}

func (n *Node) pruneFiles(ctx context.Context, id string, before time.Time) error {
	home, db := n.engine.home, n.engine.store.Queries
	if _, err := db.Outlived(ctx, id, before); errors.Is(err, store.ErrNotFound) {
		return nil
	}
	lock, free := n.tryLockWorktree(ctx, id)
	if !free {
		return nil
	}
	defer lock.Close()
	switch expired, err := expiryOf(ctx, db, id, before); { // it may have been retried before it was locked
	case expired.snapshots:
		return workspace.RemoveAll(workspace.TaskDir(home, id))
	case expired.log:
		return errors.Join(os.RemoveAll(logPath(home, id)), os.RemoveAll(recordsDir(home, id)))
	default:
		return err
	}
}

func (n *Node) pruneSharedLogs(ctx context.Context, before time.Time) error {
	if !n.engine.store.Shared() {
		return nil
	}
	ids, err := n.engine.store.OutlivedInDatabase(ctx, before)
	for i := 0; err == nil && i < len(ids); i++ {
		err = n.pruneAsLeader(ctx, func(c *change) error {
			expired, err := expiryOf(ctx, c.Queries, ids[i], before)
			if expired.snapshots && !expired.operation {
				err = c.DropSnapshot(ctx, ids[i])
			}
			if expired.log {
				err = errors.Join(err, c.DropLog(ctx, ids[i]), c.DropUploads(ctx, ids[i]))
			}
			return err
		})
	}
	return err
}

func (n *Node) pruneEvents(ctx context.Context, before time.Time) error {
	for after := int64(0); ; time.Sleep(pruningPause) {
		err := n.pruneAsLeader(ctx, func(c *change) (err error) {
			after, err = c.PruneEvents(ctx, after, before)
			return err
		})
		if err != nil || after == 0 {
			return err
		}
	}
}

func (n *Node) pruneAsLeader(ctx context.Context, prune func(*change) error) error {
	return n.engine.update(ctx, func(c *change) error {
		c.quiet = true
		if err := n.checkLeads(ctx, c); err != nil {
			return err
		}
		return prune(c)
	})
}
