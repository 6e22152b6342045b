package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// hookTimeout bounds one post to a run's notify URL, and hookPatience the tries at one event.
	hookTimeout  = 5 * time.Second
	hookPatience = time.Hour
	// hookLease keeps other nodes from an event that is being posted.
	hookLease = 2 * hookTimeout

	maxHookDetail = 1500
)

// runEvents names, for a notify URL, the events of a task that concern its whole run.
var runEvents = map[task.EventKind]string{
	task.EventStarted: "run.started", task.EventSucceeded: "run.completed", task.EventNeedsInput: "run.needs_input",
	task.EventFailed: "run.failed", task.EventCancelled: "run.failed",
}

func (c *change) recordAtRunHook(ctx context.Context, t *store.Task, event task.Event) error {
	name := runEvents[event.Kind]
	if name == "" {
		return nil
	}
	detail := t.Text
	if event.Kind == task.EventSucceeded {
		detail = cmp.Or(t.PullRequestURL, t.Branch)
	}
	return c.queueRunEvents(ctx, t, definition.Event{Name: name, Detail: markdown.Line(detail, maxHookDetail)})
}

// queueRunEvents does nothing for a task without a notify URL.
func (c *change) queueRunEvents(ctx context.Context, t *store.Task, events ...definition.Event) error {
	if t.Order.Workflow.URL() == "" || len(events) == 0 {
		return nil
	}
	cause, err := c.LastEventID(ctx)
	for _, event := range events {
		event.Time, event.RunID, event.WorkflowID, event.TaskID = c.now.UTC(), t.Order.Workflow.RunID, t.Workflow, t.ID
		event.Detail, event.StoryID, event.StoryTitle = c.secrets.Clean(event.Detail), c.secrets.Clean(event.StoryID), c.secrets.Clean(event.StoryTitle)
		body, encodeErr := json.Marshal(event)
		if err = errors.Join(err, encodeErr); err != nil {
			return err
		}
		err = c.AddEffect(ctx, store.Effect{EventID: cause, TaskID: t.ID, Destination: store.RunHook, Action: store.Post, UUID: uuid.NewString(), Body: string(body)})
	}
	return err
}

// PostRunEvents hands the events of workflows' runs to courier, each run's in order, until ctx ends.
// Unlike [Node.Deliver], any node may call it, and a receiver that is down holds up only its own runs.
func (n *Node) PostRunEvents(ctx context.Context, courier Courier) {
	for ctx.Err() == nil {
		queued := n.engine.events.wait()
		sleep := n.PostDueRunEvents(ctx, courier)
		select {
		case <-ctx.Done():
		case <-queued:
		case <-time.After(sleep):
		}
	}
}

// PostDueRunEvents tries each event that is due, and returns how long it is until the next.
func (n *Node) PostDueRunEvents(ctx context.Context, courier Courier) time.Duration {
	for {
		effect, err := n.engine.store.NextEffect(ctx, store.RunHook)
		if wait := effect.DueAt.Sub(n.engine.now()); err == nil && wait > 0 {
			return min(wait, safetyNet)
		} else if err == nil {
			err = n.postRunEvent(ctx, courier)
		}
		if errors.Is(err, store.ErrNotFound) || ctx.Err() != nil {
			return safetyNet
		} else if err != nil {
			n.opts.Logger.Error("cannot keep track of a workflow's events; trying again", zap.Error(err))
			return deathWatch
		}
	}
}

// postRunEvent makes one try at the next event, unless another node has just taken it.
func (n *Node) postRunEvent(ctx context.Context, courier Courier) error {
	var delivery Delivery
	err := n.engine.update(ctx, func(c *change) (err error) {
		c.quiet = true
		if delivery.Effect, err = c.NextEffect(ctx, store.RunHook); err != nil || delivery.DueAt.After(c.now) {
			return err
		}
		delivery.Tries, delivery.FirstTriedAt, delivery.DueAt = delivery.Tries+1, cmp.Or(delivery.FirstTriedAt, c.now), c.now.Add(hookLease)
		var eventErr error
		delivery.Event, eventErr = c.Event(ctx, delivery.EventID)
		delivery.Task, err = c.Task(ctx, delivery.TaskID)
		return errors.Join(err, eventErr, c.SaveEffect(ctx, delivery.Effect))
	})
	if err != nil || delivery.Task.ID == "" {
		return err
	}
	// A post that has begun is seen through, so that a shutdown does not have it sent twice.
	lasting := context.WithoutCancel(ctx)
	sending, cancel := context.WithTimeout(lasting, hookTimeout)
	defer cancel()
	sendErr := courier(sending, delivery)
	return n.engine.update(lasting, func(c *change) error {
		return c.endRunEvent(lasting, delivery, sendErr, n.retryBackoff(time.Second, time.Minute).Delay(delivery.Tries, jitter()))
	})
}

func (c *change) endRunEvent(ctx context.Context, delivery Delivery, sendErr error, rest time.Duration) error {
	c.quiet = true
	effect := delivery.Effect
	failure, classified := errors.AsType[*DeliveryError](sendErr)
	if sendErr == nil || (classified && failure.Final) || c.now.Sub(delivery.Event.Time) > hookPatience {
		effect.SettledAt = c.now
	} else if effect.DueAt = c.now.Add(rest); classified && failure.Reason.Until.After(effect.DueAt) {
		effect.DueAt = failure.Reason.Until
	}
	if err := c.SaveEffect(ctx, effect); err != nil || sendErr == nil {
		return err
	}
	t, err := c.Task(ctx, effect.TaskID)
	if err != nil || t.Progress.HookNoted {
		return err
	}
	t.Progress.HookNoted = true
	return errors.Join(c.SaveTask(ctx, &t), c.record(ctx, &t, task.EventNote,
		fmt.Sprintf("An event was not delivered: %v\nThe run goes on. Events that may yet be taken are tried for an hour.", sendErr)))
}
