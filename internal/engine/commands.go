package engine

import (
	"context"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// AddToBacklog creates a task in the built-in backlog.
func (e *Engine) AddToBacklog(
	ctx context.Context, project config.Project, text task.Text, options store.RunOptions,
) (store.Task, error) {
	t := newTask(task.FromBacklog, project, RankLast, options)
	err := e.Update(ctx, func(tx *Txn) error { return tx.Create(ctx, &t, text) })
	return t, err
}

// AddOrder creates a task that a person has ordered, and so approved. It goes ahead of the queue, and otherwise
// runs as a task from the backlog would.
func (e *Engine) AddOrder(
	ctx context.Context, project config.Project, text task.Text, options store.RunOptions, by string,
) (store.Task, error) {
	t := newTask(task.FromOrder, project, RankFirst, options)
	err := e.Update(ctx, func(tx *Txn) error {
		t.Approval.OrderedAt = tx.Now
		if err := tx.Create(ctx, &t, text); err != nil {
			return err
		}
		return tx.Record(ctx, &t, task.EventApproved, "Ordered by "+by+".")
	})
	return t, err
}

// AddRun creates the task of a person's `run`, in their checkout. It goes ahead of the queue, and gets one attempt.
// With a foregroundNode, only that node starts the task, and the task needs input wherever another task would wait.
func (e *Engine) AddRun(
	ctx context.Context, project config.Project, text task.Text, options store.RunOptions, foregroundNode string,
) (store.Task, error) {
	options.Site = e.Store.Site()
	t := newTask(task.FromRun, project, RankFirst, options)
	t.ForegroundNode = foregroundNode
	err := e.Update(ctx, func(tx *Txn) error {
		t.Approval.OrderedAt = tx.Now
		return tx.Create(ctx, &t, text)
	})
	return t, err
}

func newTask(source task.Source, project config.Project, rank int, options store.RunOptions) store.Task {
	return store.Task{
		Task: task.Task{Source: source, Project: project.Name, Path: project.Path}, Rank: rank, Options: options,
	}
}

// Cancel gives up a task with its subtasks, and stops its agents. Its worktree is kept.
func (e *Engine) Cancel(ctx context.Context, id, by string) (store.Task, error) {
	return e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error {
		if t.Status.Ended() {
			return RefuseAsItStands("nothing to cancel", t)
		}
		reason := task.Reasonf(task.ReasonCancelled, "Cancelled by %s.", by)
		if !t.IsReplay() {
			reason = reason.Offering(RetryAction(t))
		}
		return tx.GiveUp(ctx, t, task.Cancelled, reason)
	})
}

// Retry starts a task that was given up again, from its kept worktree. Any text steers it.
func (e *Engine) Retry(ctx context.Context, id string, word GoAhead) (store.Task, error) {
	return e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error {
		return tx.applyFor(ctx, word.Foreground, t, func(tx *Txn, t *store.Task) error { return tx.retry(ctx, t, word) })
	})
}

func (tx *Txn) retry(ctx context.Context, t *store.Task, word GoAhead) error {
	if t.IsReplay() {
		return refuseForReplay(t)
	}
	if !t.Status.GivenUp() {
		return RefuseAsItStands("only a task that was given up can be retried", t)
	}
	if err := tx.checkParentWaits(ctx, t); err != nil {
		return err
	}
	t.Approval.OrderedAt = tx.Now
	if err := tx.Restart(ctx, t, "Retried by "+word.By+"."); err != nil {
		return err
	}
	steering := strings.TrimSpace(word.Text)
	if err := tx.updateFamily(ctx, t); err != nil || steering == "" {
		return err
	}
	return tx.steer(ctx, t, steering, word.By)
}

// Steer passes a person's words to the next stage of a task, and of its unfinished subtasks.
func (e *Engine) Steer(ctx context.Context, id, text, by string) (store.Task, error) {
	return e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error {
		switch {
		case t.IsReplay():
			return refuseForReplay(t)
		case t.Status.Ended():
			return RefuseAsItStands("too late to steer", t)
		case t.Progress.Publishing:
			return Refuse("too late to steer: %s is being published.", t.ID)
		case t.Progress.Takeover.Submitted != nil:
			return Refuse("no Worker would hear that: %s is taking a person's edits through the gates.", t.ID)
		}
		return tx.steer(ctx, t, text, by)
	})
}

// steer passes a person's words to t and its subtasks. That includes subtasks that were given up,
// since they have to be retried. For a subtask that is being published, the words are left to the parent's Worker.
func (tx *Txn) steer(ctx context.Context, t *store.Task, text, by string) error {
	t.Progress.Steering = append(t.Progress.Steering, tx.Secrets.Clean(text))
	if err := tx.SaveAndRecord(ctx, t, task.EventSteered, "Steered by "+by+": "+text); err != nil {
		return err
	}
	return tx.forEachSubtask(ctx, t.ID, func(sub *store.Task) error {
		if sub.Status == task.Succeeded || sub.Progress.Publishing {
			return nil
		}
		return tx.steer(ctx, sub, text, by)
	})
}

// RemoveWorktree schedules the removal of an ended task's worktree, without waiting for its retention to expire.
// Its teardown still runs first, and its work is kept.
func (e *Engine) RemoveWorktree(ctx context.Context, id string) (store.Task, error) {
	return e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error {
		if !t.Status.Ended() {
			return RefuseWith(GiveUpAction(t), "%s still needs its worktree: it %s.", t.ID, t.Status.Predicate())
		}
		return tx.SaveRemoval(ctx, store.Removal{TaskID: t.ID, From: tx.Now})
	})
}
