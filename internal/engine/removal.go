package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	teardownTimeout = 10 * time.Minute
	// A failed teardown needs the worktree for another try, which it gets after removalPause.
	maxRemovalTries = 3
	removalPause    = 24 * time.Hour

	lockInterval = 20 * time.Millisecond
	// strayInterval is how often a daemon looks for the files of runs that have moved to other machines.
	strayInterval = 10 * time.Minute
	pruneInterval = time.Hour
)

// planRemoval sets the time at which the worktree of a task that ends is removed.
func (c *change) planRemoval(ctx context.Context, t *store.Task, status task.Status) error {
	if t.Progress.BaseCommit == "" && t.Node == "" {
		return nil // it has none, and none is being made
	}
	// That of a task that was given up stays a while, for people to look at.
	return c.SaveRemoval(ctx, store.Removal{TaskID: t.ID, From: c.now, Retained: status != task.Succeeded})
}

// RemoveWorktree has that of an ended task removed now, as it would be in time: after its teardown, and with its work kept.
func (e *Engine) RemoveWorktree(ctx context.Context, id string) (store.Task, error) {
	return e.order(ctx, id, func(c *change, t *store.Task) error {
		if !t.Status.Ended() {
			return refuse("%s still needs its worktree: it is %s. Give it up first, with `cancel %[1]s`.", t.ID, t.Status)
		}
		return c.SaveRemoval(ctx, store.Removal{TaskID: t.ID, From: c.now})
	})
}

// lockWorktree keeps a task's driver and the removal of its worktree apart, across processes.
func (n *Node) lockWorktree(ctx context.Context, taskID string) (*flock.Flock, error) {
	dir := workspace.TaskDir(n.engine.home, taskID)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if _, err := lock.TryLockContext(ctx, lockInterval); err != nil {
		return nil, err
	}
	return lock, nil
}

// tryLockWorktree does not wait for a driver.
func (n *Node) tryLockWorktree(ctx context.Context, taskID string) (lock *flock.Flock, free bool) {
	brief, cancel := context.WithTimeout(ctx, lockInterval)
	defer cancel()
	lock, err := n.lockWorktree(brief, taskID)
	return lock, err == nil
}

// KeepTidy removes each worktree when it falls due, and all else that is past its retention, until ctx ends.
func (n *Node) KeepTidy(ctx context.Context) {
	var swept, pruned time.Time
	var prunedBy config.Retention
	for ctx.Err() == nil {
		changed := n.engine.Changed()
		wait := strayInterval // which also makes up for a machine that sleeps, whose timers are late
		if time.Since(swept) >= strayInterval {
			if err := n.removeStrays(ctx); err != nil && ctx.Err() == nil {
				n.opts.Logger.Error("cannot remove the files of runs that have moved to other machines", zap.Error(err))
			}
			swept = time.Now()
		}
		if next, err := n.Tidy(ctx); err != nil && ctx.Err() == nil {
			n.opts.Logger.Error("cannot remove worktrees; trying again", zap.Error(err))
			changed, wait = nil, safetyNet
		} else if !next.IsZero() {
			wait = min(wait, next.Sub(n.engine.now()))
		}
		if retention := n.Config().Retention; time.Since(pruned) >= pruneInterval || retention != prunedBy {
			if err := n.prune(ctx); err != nil && ctx.Err() == nil {
				n.opts.Logger.Error("cannot remove old logs and events; trying again in an hour", zap.Error(err))
			}
			pruned, prunedBy = time.Now(), retention
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(wait):
		}
	}
}

// Tidy removes the worktrees that are due, and returns when the next one is, if any.
func (n *Node) Tidy(ctx context.Context) (next time.Time, err error) {
	for retention := n.Config().Retention.WorktreeDays.Days(); ; {
		removal, err := n.engine.store.NextRemoval(ctx, n.engine.store.Site(), retention)
		if due := removal.DueAt(retention); err != nil || removal.TaskID == "" || due.After(n.engine.now()) {
			return due, err
		}
		if err := n.remove(ctx, removal); err != nil {
			return next, err
		}
	}
}

func (n *Node) remove(ctx context.Context, removal store.Removal) error {
	lock, err := n.lockWorktree(ctx, removal.TaskID)
	if err != nil {
		return err
	}
	defer lock.Close()
	// Meanwhile the task may have been retried, or another node may have been quicker.
	if now, err := n.engine.store.Removal(ctx, removal.TaskID); err != nil || now != removal {
		return err
	}
	t, err := n.engine.store.Task(ctx, removal.TaskID)
	if err != nil {
		return err
	}

	p := premises{node: n, task: &t, worktree: n.workspaces.Worktree(t.ID, t.Path)}
	failure, lastTry := p.tearDown(ctx), removal.Failures+1 >= maxRemovalTries
	if ctx.Err() == nil && (failure == nil || lastTry) {
		failure = errors.Join(failure, p.removeFiles(ctx))
	}
	if ctx.Err() != nil || isPassing(failure) {
		return cmp.Or(context.Cause(ctx), failure)
	}
	return n.engine.update(ctx, func(c *change) error {
		c.quiet = true
		return c.concludeRemoval(ctx, removal, failure, p.worktree.HasFiles())
	})
}

// tearDown runs the project's teardown, or the one that the task last knew if the
// project has since left the config.
func (p premises) tearDown(ctx context.Context) error {
	script := cmp.Or(p.node.Config().ProjectAt(p.task.Path).Teardown, p.task.Progress.Teardown)
	if script == "" || !p.worktree.HasFiles() || p.task.Progress.BaseCommit == "" {
		return nil
	}
	log, err := p.node.engine.openStageLog(p.task.ID, "teardown")
	if err != nil {
		return err
	}
	defer log.close()
	var result flow.CommandResult
	var runErr error
	err = p.worktree.Recover(ctx)
	if err == nil {
		// As a scratch, it cannot spoil the unpublished work that is stored afterwards.
		err = p.worktree.Scratch(ctx, workspace.ScratchOptions{}, func([]string) {
			result, runErr = p.runScript(ctx, flow.Command{Script: script, Timeout: teardownTimeout}, false, log)
		})
	}
	if result.Failure != "" {
		return fmt.Errorf("its teardown failed (%s); `logs %s` has the output", result.Failure, p.task.ID)
	}
	return errors.Join(err, runErr)
}

func (p premises) removeFiles(ctx context.Context) error {
	if p.task.Progress.BaseCommit == "" { // half made, so there is nothing to store
		if err := workspace.RemoveAll(p.worktree.Dir); err != nil {
			return err
		}
	}
	return errors.Join(p.worktree.RemoveFiles(ctx), workspace.RemoveAll(p.private()))
}

func (c *change) concludeRemoval(ctx context.Context, removal store.Removal, failure error, filesLeft bool) error {
	if now, err := c.Removal(ctx, removal.TaskID); err != nil || now != removal {
		return err
	}
	if failure == nil {
		return c.DropRemoval(ctx, removal.TaskID)
	}
	text := fmt.Sprintf("Cleaning up after %s: %v.", removal.TaskID, failure)
	if removal.Failures++; removal.Failures < maxRemovalTries {
		removal.From, removal.Retained = c.now.Add(removalPause), false
		return errors.Join(c.SaveRemoval(ctx, removal), c.tell(ctx, task.EventAlert, text+" Its worktree stays, for another try in a day."))
	}
	if filesLeft {
		text += " That was the last try; remove its worktree by hand."
	} else {
		text += " That was the last try, and its worktree is gone; stop by hand what its setup started."
	}
	return errors.Join(c.DropRemoval(ctx, removal.TaskID), c.tell(ctx, task.EventAlert, text))
}
