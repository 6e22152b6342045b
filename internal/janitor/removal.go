package janitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// A teardown that has failed needs the worktree for another try, which it gets after removalPause.
	maxRemovalTries = 3
	removalPause    = 24 * time.Hour
)

// RemoveDue removes the worktrees that are due, and returns when the next one is, or the zero time.
func (j *Janitor) RemoveDue(ctx context.Context) (next time.Time, err error) {
	db, retention := j.Engine.Store, j.Machine.Config().Retention.WorktreeDays.Days()
	for {
		removal, err := db.NextRemoval(ctx, db.Site(), retention)
		due := removal.DueAt(retention)
		if err != nil || removal.TaskID == "" || due.After(j.Engine.Now()) {
			return due, err
		}
		if err := j.remove(ctx, removal); err != nil {
			return time.Time{}, err
		}
	}
}

// remove saves a worktree's unpublished work, tears it down and removes it. A failure of those is stored and
// reported. The error is for what has to be tried again at once.
func (j *Janitor) remove(ctx context.Context, removal store.Removal) error {
	lock, err := j.Machine.LockTask(ctx, removal.TaskID)
	if err != nil {
		return err
	}
	defer lock.Close()
	// Meanwhile the task may have been retried, or another node may have been quicker.
	if current, err := j.Engine.Store.Removal(ctx, removal.TaskID); err != nil || current != removal {
		return err
	}
	t, err := j.Engine.Store.Task(ctx, removal.TaskID)
	if err != nil {
		return err
	}
	env := j.Machine.Env(&t)
	salvageErr := j.salvager().saveAll(ctx, &t, env.Worktree)
	teardownErr := env.TearDownAll(ctx, j.Engine.Logs)
	var removeErr error
	isLastTry := removal.Failures+1 >= maxRemovalTries
	if ctx.Err() == nil && salvageErr == nil && (teardownErr == nil || isLastTry) {
		removeErr = removeFiles(ctx, env)
	}
	failure := errors.Join(salvageErr, teardownErr, removeErr)
	if ctx.Err() != nil || engine.IsTransient(failure) {
		return cmp.Or(context.Cause(ctx), failure)
	}
	return j.Engine.UpdateQuietly(ctx, func(tx *engine.Txn) error {
		return concludeRemoval(ctx, tx, removal, failure, env.Worktree.HasFiles())
	})
}

func removeFiles(ctx context.Context, env execenv.Env) error {
	if !engine.HasWorktree(env.Task) { // it is half made, so there is nothing in it to store
		if err := safefs.RemoveAll(env.Worktree.Dir); err != nil {
			return err
		}
	}
	filesErr := env.Worktree.RemoveFiles(ctx)
	scratchErr := env.RemoveScratchFolders()
	return errors.Join(filesErr, scratchErr)
}

func concludeRemoval(ctx context.Context, tx *engine.Txn, removal store.Removal, failure error, filesLeft bool) error {
	current, err := tx.Removal(ctx, removal.TaskID)
	if err != nil || current != removal {
		return err
	}
	if failure == nil {
		return tx.DropRemoval(ctx, removal.TaskID)
	}
	removal.Failures++
	removal.Failure = tx.Secrets.Clean(failure.Error())
	var next string
	switch {
	case removal.Failures < maxRemovalTries:
		removal.From, removal.Retained = tx.Now.Add(removalPause), false
		next = "Its worktree stays, for another try in a day."
		err = tx.SaveRemoval(ctx, removal)
	case filesLeft:
		next = "That was the last try; remove its worktree by hand."
		err = tx.DropRemoval(ctx, removal.TaskID)
	default:
		next = "That was the last try, and its worktree is gone; stop by hand what its setup started."
		err = tx.DropRemoval(ctx, removal.TaskID)
	}
	if err != nil {
		return err
	}
	return tx.Broadcast(ctx, task.EventAlert, fmt.Sprintf("Cleaning up after %s: %v. %s", removal.TaskID, failure, next))
}
