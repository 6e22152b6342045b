package engine

import (
	"context"
	"strings"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// updateFamily brings the parent and the subtasks of t into line with a change in its status, which has been saved.
func (tx *Txn) updateFamily(ctx context.Context, t *store.Task) error {
	if t.Split.Pending() && t.Status.GivenUp() {
		return tx.cancelSubtasks(ctx, t)
	}
	if t.Parent == "" {
		return nil
	}
	parent, err := tx.Task(ctx, t.Parent)
	if err != nil || !awaitsSubtasks(&parent) {
		return err
	}
	return tx.alignFamily(ctx, &parent)
}

func (tx *Txn) cancelSubtasks(ctx context.Context, parent *store.Task) error {
	reason := task.Reasonf(task.ReasonCancelled, "It was cancelled with %s.", parent.ID).Offering(RetryAction(parent))
	return tx.forEachSubtask(ctx, parent.ID, func(sub *store.Task) error {
		if sub.Status.Ended() {
			return nil
		}
		return tx.GiveUp(ctx, sub, task.Cancelled, reason)
	})
}

// alignFamily updates the status of a waiting parent, and of each subtask that waits for other subtasks,
// to match the statuses of the rest of the family.
func (tx *Txn) alignFamily(ctx context.Context, parent *store.Task) error {
	inForeground := parent.ForegroundNode != ""
	var unfinished, stopped []string
	var onStopped []task.Action
	var anyActive bool
	err := tx.forEachSubtask(ctx, parent.ID, func(sub *store.Task) error {
		if sub.Code == task.ReasonBlocked {
			if err := tx.Enqueue(ctx, sub); err != nil {
				return err
			}
		}
		// A `run` that has nothing left to do does not wait for an answer.
		if sub.Status.GivenUp() || (sub.Status == task.NeedsInput && inForeground) {
			stopped = append(stopped, "Its subtask "+DescribeStatus(sub))
			onStopped = append(onStopped, sub.Actions...)
		}
		if sub.Status == task.NeedsInput {
			unfinished = append(unfinished, sub.ID+" (which needs input)")
		} else if sub.Status != task.Succeeded {
			unfinished = append(unfinished, sub.ID)
		}
		anyActive = anyActive || sub.Status == task.Running || sub.Status == task.Queued
		return nil
	})
	if err != nil {
		return err
	}
	waiting := task.Reasonf(task.ReasonSubtasks, "It waits for its subtasks: %s.", strings.Join(unfinished, ", "))
	switch {
	case len(unfinished) == 0:
		return tx.Enqueue(ctx, parent)
	case len(stopped) == 0:
		return tx.SetStatus(ctx, parent, task.Waiting, waiting)
	case anyActive && inForeground: // parking the parent would end the `run`, and the other subtasks with it
		waiting.Text += "\n" + strings.Join(stopped, "\n")
		return tx.Hold(ctx, parent, task.Waiting, waiting.Offering(onStopped...))
	}
	parked := task.Reasonf(task.ReasonSubtaskStopped, "%s\nFinished subtasks are kept.", strings.Join(stopped, "\n"))
	if parent.Code == parked.Code && parent.Text == parked.Text {
		return nil
	}
	return tx.Park(ctx, parent, parked.Offering(onStopped...))
}

// blockerOf returns why a subtask cannot start yet, or the zero reason.
func (tx *Txn) blockerOf(ctx context.Context, t *store.Task) (task.Reason, error) {
	var awaited []string
	for _, id := range t.Part.After {
		earlier, err := tx.Task(ctx, id)
		switch {
		case err != nil:
			return task.Reason{}, err
		case earlier.Status.GivenUp():
			reason := task.Reasonf(task.ReasonBlocked, "It builds on %s, which %s.", id, earlier.Status.Predicate())
			return reason.Offering(task.Retry.To("let both go on", id)), nil
		case earlier.Status != task.Succeeded:
			awaited = append(awaited, id)
		}
	}
	if len(awaited) == 0 {
		return task.Reason{}, nil
	}
	return task.Reasonf(task.ReasonBlocked, "It waits for %s.", strings.Join(awaited, ", ")), nil
}
