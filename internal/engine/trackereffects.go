package engine

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// queueTrackerEffects queues the writes to its tracker that an event about t causes. A tracker's name is both the
// source of its tasks and the destination of their effects.
func (tx *Txn) queueTrackerEffects(ctx context.Context, t *store.Task, event task.Event) error {
	if !t.Origin().IsTracker() {
		return nil
	}
	tracker := store.Destination(t.Origin())
	var err error
	switch {
	case t.Parent != "" && event.Kind == task.EventNeedsInput: // people answer on the parent's issue
		event.TaskID = t.Parent
		return tx.queueActions(ctx, event, tracker, store.Post)
	case t.Parent != "":
		return tx.queueActions(ctx, event, tracker, subIssueActions(t, event.Kind)...)
	case t.Conversation.IssueKey != "":
		err = tx.queueClosingOfSentBack(ctx, t, event)
	default:
		err = tx.queueActions(ctx, event, tracker, issueActions(t, event.Kind)...)
	}
	if err != nil {
		return err
	}
	move, movesSubIssues := movesWithParent[event.Kind]
	if !movesSubIssues || !t.Split.Combined {
		return nil
	}
	return tx.forEachSubtask(ctx, t.ID, func(sub *store.Task) error {
		event.TaskID = sub.ID
		return tx.queueActions(ctx, event, tracker, move)
	})
}

// movesWithParent lists the moves that sub-issues make with their parent.
// They close only then, since a tracker can be set to close a parent after the last of its sub-issues.
var movesWithParent = map[task.EventKind]store.Action{
	task.EventSucceeded: store.MoveToReview, task.EventMerged: store.MoveToDone,
}

// onlyPosted are the kinds of event that are said on an issue, and change nothing else there.
var onlyPosted = []task.EventKind{
	task.EventNeedsInput, task.EventLeftOut, task.EventReplied, task.EventPublicationChecked,
}

// issueActions lists an event's writes to the task's issue, in order. Progress causes none, so a task costs the
// same few requests however long it runs.
func issueActions(t *store.Task, kind task.EventKind) []store.Action {
	givenUp := kind == task.EventFailed || kind == task.EventCancelled
	switch {
	case kind == task.EventStarted:
		return []store.Action{store.MoveToStarted, store.Post}
	case kind == task.EventMerged:
		return []store.Action{store.MoveToDone}
	case kind == task.EventPublicationChecked && t.PullRequestURL != "":
		return []store.Action{store.AttachPR, store.Post}
	case slices.Contains(onlyPosted, kind):
		return []store.Action{store.Post}
	case kind == task.EventRetried:
		return []store.Action{store.RemoveStuck}
	case kind == task.EventSucceeded && t.PullRequestURL != "":
		return []store.Action{store.AttachPR, store.MoveToReview, store.Post}
	case kind == task.EventSucceeded:
		return []store.Action{store.MoveToReview, store.Post}
	case givenUp && t.Code == task.ReasonWithdrawn:
		return []store.Action{store.Look, store.Post}
	case givenUp && t.Progress.Started && t.Code == task.ReasonIssueClosed:
		return []store.Action{store.Post}
	case givenUp && t.Progress.Started:
		return []store.Action{store.AddStuck, store.MoveBack, store.Post}
	case (givenUp || kind == task.EventRejected) && t.Code != task.ReasonIssueClosed:
		return []store.Action{store.Look}
	}
	return nil
}

// subIssueActions is [issueActions] for a subtask.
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
