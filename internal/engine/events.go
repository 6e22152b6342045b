package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/queue"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// reportedEvents are the kinds of event about a task that go to chats and notifiers.
var reportedEvents = []task.EventKind{
	task.EventApprovalRequested, task.EventStarted, task.EventFeedback, task.EventStuck, task.EventNeedsInput,
	task.EventAttemptFailed, task.EventSucceeded, task.EventFailed, task.EventCancelled, task.EventBudgetWarning,
	task.EventCIFailed, task.EventCIRecovered, task.EventRepaired, task.EventMerged, task.EventClosed,
	task.EventReverted, task.EventSplit, task.EventSubtaskDone, task.EventCommentHeld,
}

// tellOfReason are the kinds of event that tell of their task's new reason, and so have its actions.
var tellOfReason = []task.EventKind{
	task.EventApprovalRequested, task.EventWaiting, task.EventNeedsInput,
	task.EventFailed, task.EventRejected, task.EventCancelled,
}

// Record stores an event about t, and queues its effects. It does not save t.
func (tx *Txn) Record(
	ctx context.Context, t *store.Task, kind task.EventKind, text string, actions ...task.Action,
) error {
	text = tx.Secrets.Clean(strings.TrimSpace(text))
	event := task.Event{TaskID: t.ID, Kind: kind, Time: tx.Now, Stage: t.Stage, Text: text, Actions: actions}
	if slices.Contains(tellOfReason, kind) {
		event.Actions = t.Actions
	}
	if err := tx.AddEvent(ctx, &event); err != nil {
		return err
	}
	// A person who runs a task in the foreground sees its events in their terminal.
	if t.ForegroundNode == "" && tx.IsReported(t, kind) {
		if err := tx.report(ctx, event, ""); err != nil {
			return err
		}
	}
	if err := tx.queueTrackerEffects(ctx, t, event); err != nil {
		return err
	}
	if afterEvent := tx.engine.KindOf(t).AfterEvent; afterEvent != nil {
		return afterEvent(ctx, tx, t, event)
	}
	return nil
}

// IsReported reports whether an event of the given kind about t goes to chats and notifiers.
func (tx *Txn) IsReported(t *store.Task, kind task.EventKind) bool {
	switch {
	case t.IsReplay():
		return false
	case kind == task.EventPublicationChecked:
		return true
	case t.Parent != "" && (t.Status.Ended() || kind == task.EventStarted): // that is its parent's news
		return false
	case t.Status.Ended() && tx.engine.KindOf(t).EndIsNoNews:
		return false
	}
	return slices.Contains(reportedEvents, kind)
}

// Broadcast stores and reports an event about OpenSwarm as a whole.
func (tx *Txn) Broadcast(ctx context.Context, kind task.EventKind, text string, actions ...task.Action) error {
	return tx.broadcastExcept(ctx, task.Event{Kind: kind, Text: text, Actions: actions}, "")
}

// Alert tells people of something that needs their attention, and is no lasting problem of a service.
func (e *Engine) Alert(ctx context.Context, text string) error {
	return e.Update(ctx, func(tx *Txn) error { return tx.Broadcast(ctx, task.EventAlert, text) })
}

func (tx *Txn) broadcastExcept(ctx context.Context, event task.Event, except store.Destination) error {
	event.Time, event.Text = tx.Now, tx.Secrets.Clean(event.Text)
	if err := tx.AddEvent(ctx, &event); err != nil {
		return err
	}
	return tx.report(ctx, event, except)
}

func (tx *Txn) report(ctx context.Context, event task.Event, except store.Destination) error {
	for _, to := range tx.Settings.Configured.Reports {
		if to == except {
			continue
		}
		if err := tx.queueActions(ctx, event, to, store.Post); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Txn) queueActions(
	ctx context.Context, event task.Event, to store.Destination, actions ...store.Action,
) error {
	for _, action := range actions {
		err := tx.QueueEffect(ctx, store.Effect{EventID: event.ID, TaskID: event.TaskID, Destination: to, Action: action})
		if err != nil {
			return err
		}
	}
	return nil
}

// QueueEffect stores an effect, and makes the transaction add the job that delivers it.
// Every effect refers to an event: an effect without an EventID gets the latest event's id.
func (tx *Txn) QueueEffect(ctx context.Context, effect store.Effect) error {
	if effect.EventID == 0 {
		latest, err := tx.LastEventID(ctx)
		if err != nil {
			return err
		}
		effect.EventID = latest
	}
	effect.UUID = uuid.NewString()
	delivery := queue.DeliverArgs{Task: effect.TaskID, Destination: effect.Destination}
	if !slices.Contains(tx.deliveries, delivery) {
		tx.deliveries = append(tx.deliveries, delivery)
	}
	return tx.AddEffect(ctx, effect)
}

// QueuePullComment queues a comment on the pull request of a task, which is at the code host named host.
// thread is the review thread that the comment answers, or 0.
func (tx *Txn) QueuePullComment(ctx context.Context, host, taskID string, thread int64, body string) error {
	event := task.Event{TaskID: taskID, Kind: task.EventCommented, Time: tx.Now, Text: guard.Mask(tx.Secrets.Clean(body))}
	if err := tx.AddEvent(ctx, &event); err != nil {
		return err
	}
	return tx.QueueEffect(ctx, store.Effect{
		EventID: event.ID, TaskID: taskID, Destination: store.Destination(host), Action: store.Post, Thread: thread,
	})
}
