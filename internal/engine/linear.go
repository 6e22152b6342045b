package engine

import (
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// recordAtLinear queues the writes to Linear that an event about t causes.
func (c *change) recordAtLinear(ctx context.Context, t *store.Task, event task.Event) error {
	switch {
	case t.Origin() != task.FromLinear:
		return nil
	case t.Parent != "":
		return c.queue(ctx, event, store.Linear, subIssueActions(t, event.Kind)...)
	}
	// Sub-issues close only with their parent, since Linear can be set to close that after the last of them.
	action, concernsSubtasks := map[task.EventKind]store.Action{task.EventSucceeded: store.MoveToReview, task.EventMerged: store.MoveToDone}[event.Kind]
	if err := c.queue(ctx, event, store.Linear, linearActions(t, event.Kind)...); err != nil || !concernsSubtasks || !t.Split.Combined {
		return err
	}
	subtasks, err := c.Subtasks(ctx, t.ID)
	for i := range subtasks {
		event.TaskID = subtasks[i].ID
		err = errors.Join(err, c.queue(ctx, event, store.Linear, action))
	}
	return err
}

func subIssueActions(t *store.Task, kind task.EventKind) []store.Action {
	switch {
	case kind == task.EventCreated:
		return []store.Action{store.CreateSubIssue}
	case kind == task.EventStarted:
		return []store.Action{store.MoveToStarted}
	case kind == task.EventSucceeded:
		return []store.Action{store.MoveToJoined, store.Post}
	case (kind == task.EventFailed || kind == task.EventCancelled) && t.Progress.Started:
		return []store.Action{store.MoveBack, store.Post}
	}
	return nil
}

// linearActions lists an event's writes to Linear, in order. Progress causes
// none, so a task costs the same few requests however long it runs.
func linearActions(t *store.Task, kind task.EventKind) []store.Action {
	givenUp := kind == task.EventFailed || kind == task.EventCancelled
	switch {
	case kind == task.EventStarted:
		return []store.Action{store.MoveToStarted, store.Post}
	case kind == task.EventMerged:
		return []store.Action{store.MoveToDone}
	case kind == task.EventRetried:
		return []store.Action{store.RemoveStuck}
	case kind == task.EventSucceeded && t.PullRequestURL != "":
		return []store.Action{store.AttachPR, store.MoveToReview, store.Post}
	case kind == task.EventSucceeded:
		return []store.Action{store.MoveToReview, store.Post}
	case givenUp && t.Progress.Started && t.Code == task.ReasonIssueClosed:
		return []store.Action{store.Post}
	case givenUp && t.Progress.Started:
		return []store.Action{store.AddStuck, store.MoveBack, store.Post}
	case (givenUp || kind == task.EventRejected) && t.Code != task.ReasonIssueClosed:
		return []store.Action{store.Look}
	}
	return nil
}
