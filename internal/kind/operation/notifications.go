package operation

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	maxNotifications = 10
	maxQuotedLength  = 1000
)

// Notify queues a message from a running operation's agent. It drops a message that the agent has already sent.
func Notify(ctx context.Context, e *engine.Engine, id, message string) error {
	_, err := e.UpdateTask(ctx, id, func(tx *engine.Txn, t *store.Task) error {
		sent, err := sentByAgent(ctx, tx, t)
		switch {
		case err != nil, slices.Contains(sent, tx.Secrets.Clean(message)):
			return err
		case t.Status != task.Running:
			return engine.RefuseAsItStands("too late to notify", t)
		case len(sent) >= maxNotifications:
			return engine.Refuse(
				"this operation has sent %d notifications, which is the limit; put the rest in the report", maxNotifications)
		}
		return tx.Record(ctx, t, task.EventNotified, message)
	})
	return err
}

// sentByAgent returns what an operation's agent has sent since the operation was dispatched or retried.
func sentByAgent(ctx context.Context, tx *engine.Txn, t *store.Task) (sent []string, err error) {
	events, err := tx.EventsOf(ctx, t.ID, 0)
	for _, event := range events {
		if event.Kind == task.EventRetried {
			sent = nil
		}
		if event.Kind == task.EventNotified {
			sent = append(sent, event.Text)
		}
	}
	return sent, err
}

// afterEvent queues the notification that an event calls for, and passes a cancel on to the operation's hand-offs.
func afterEvent(ctx context.Context, tx *engine.Txn, t *store.Task, event task.Event) error {
	if event.Kind == task.EventCancelled {
		return cancelHandOffs(ctx, tx, t)
	}
	configured := tx.Settings.Configured
	to := cmp.Or(t.Options.Notify, configured.Notify)
	if slices.Contains(configured.Reports, to) && tx.IsReported(t, event.Kind) {
		return nil // the report says it all
	}
	message, err := notificationOf(ctx, tx, t, event)
	if message == "" || err != nil {
		return err
	}
	return tx.QueueEffect(ctx, store.Effect{
		EventID: event.ID, TaskID: t.ID, Destination: to, Action: store.Post, Body: message,
	})
}

// notificationOf returns what the user is to be told of an event, if anything.
// However an operation ends or stalls, the user hears of it: if not from its agent, then from here.
func notificationOf(ctx context.Context, tx *engine.Txn, t *store.Task, event task.Event) (string, error) {
	say := func(what, text string) string {
		return fmt.Sprintf("Operation %s %s: %s", t.ID, what, markdown.Line(text, maxQuotedLength))
	}
	lacksAgent := t.Code == task.ReasonCredentials || t.Code == task.ReasonMissingAgent
	switch {
	case event.Kind == task.EventNotified:
		return event.Text, nil
	case event.Kind == task.EventFailed:
		return task.WithAdvice(say("failed", t.Text), t.Actions), nil
	case event.Kind == task.EventNeedsInput, event.Kind == task.EventWaiting && t.Progress.Stalls == 1 && lacksAgent:
		return task.WithAdvice(say("needs you", t.Text), t.Actions), nil
	case event.Kind != task.EventSucceeded:
		return "", nil
	}
	o, err := tx.Operation(ctx, t.ID)
	if err != nil {
		return "", err
	}
	if sent, err := sentByAgent(ctx, tx, t); len(sent) > 0 || err != nil {
		return "", err
	}
	if made, err := tx.HandOffs(ctx, o); len(made) > 0 || err != nil {
		return "", err
	}
	return say("completed", cmp.Or(o.Summary, t.Title)), nil
}
