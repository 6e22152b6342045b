package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	maxNotifications = 10
	maxNoticeLength  = 1000
)

// Notify queues a message of a running operation's agent. One that it has sent already is not sent again.
func (e *Engine) Notify(ctx context.Context, id, message string) error {
	_, err := e.order(ctx, id, func(c *change, t *store.Task) error {
		sent, err := c.notifications(ctx, t)
		switch {
		case err != nil, slices.Contains(sent, c.secrets.Clean(message)):
			return err
		case t.Status != task.Running:
			return refuse("too late to notify: %s", standing(t))
		case len(sent) >= maxNotifications:
			return refuse("this operation has sent %d notifications, which is the limit; put the rest in the report", maxNotifications)
		}
		return c.record(ctx, t, task.EventNotified, message)
	})
	return err
}

// notifications returns what an operation's agent has sent since it was dispatched or retried.
func (c *change) notifications(ctx context.Context, t *store.Task) (sent []string, err error) {
	events, err := c.EventsOf(ctx, t.ID, 0)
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

// followUpOperation queues the notification that an event of an operation calls for, and has a cancel reach its hand-offs.
func (c *change) followUpOperation(ctx context.Context, t *store.Task, event task.Event) error {
	if event.Kind == task.EventCancelled {
		return c.cancelHandOffs(ctx, t)
	}
	to := cmp.Or(t.Order.Notify, c.settings.Configured.Notify, store.Desktop)
	if to == store.Discord && c.settings.Configured.Discord && isReported(t, event.Kind) {
		return nil // the report says it all
	}
	message, err := c.noticeOf(ctx, t, event)
	if message == "" || err != nil {
		return err
	}
	return c.AddEffect(ctx, store.Effect{EventID: event.ID, TaskID: t.ID, Destination: to, Action: store.Post, UUID: uuid.NewString(), Body: message})
}

// noticeOf returns what the user is to be told of an event, if anything. However an
// operation ends or stalls, they hear of it, if not from its agent then from here.
func (c *change) noticeOf(ctx context.Context, t *store.Task, event task.Event) (string, error) {
	say := func(what, text string) string {
		return fmt.Sprintf("Operation %s %s: %s", t.ID, what, markdown.Line(text, maxNoticeLength))
	}
	switch kind := event.Kind; {
	case kind == task.EventNotified:
		return event.Text, nil
	case kind == task.EventFailed:
		return say("failed", t.Text), nil
	case kind == task.EventNeedsInput,
		kind == task.EventWaiting && t.Progress.Stalls == 1 && (t.Code == task.ReasonCredentials || t.Code == task.ReasonMissingAgent):
		return say("needs you", t.Text), nil
	case kind != task.EventSucceeded:
		return "", nil
	}
	o, err := c.Operation(ctx, t.ID)
	if err != nil {
		return "", err
	}
	sent, err := c.notifications(ctx, t)
	if len(sent) > 0 || err != nil {
		return "", err
	}
	if made, err := c.HandOffs(ctx, o); len(made) > 0 || err != nil {
		return "", err
	}
	return say("completed", cmp.Or(o.Summary, t.Title)), nil
}
