package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// deliveryTimeout bounds one try at an effect.
const deliveryTimeout = time.Minute

// Delivery is an effect with what it is about.
type Delivery struct {
	store.Effect
	Event task.Event
	// Task is zero for an event about OpenSwarm as a whole.
	Task store.Task
}

// Courier makes an effect's write. It gets the same effect again until it
// returns nil or a [*DeliveryError] that is Final, so the write must land only
// once however often it is tried.
type Courier func(ctx context.Context, delivery Delivery) error

// DeliveryError is a failure that a [Courier] has classified. Any other error
// counts as an outage.
type DeliveryError struct {
	// Reason is the destination's problem. Its Until is the earliest next try.
	Reason task.Reason
	// Final says that this write can never land, and that those after it may go ahead.
	Final bool
}

func (e *DeliveryError) Error() string { return e.Reason.Text }

// Deliver hands a destination's effects to its courier, each task's in order,
// until ctx ends. Only the leader or a stand-in calls it, once for each destination.
//
// Effects have a table of their own, not River jobs: River keeps no order
// between jobs, and after a crash its retries wait for a new leader.
func (n *Node) Deliver(ctx context.Context, to store.Destination, courier Courier) {
	backoff := n.retryBackoff(time.Second, time.Minute)
	failures := 0
	for ctx.Err() == nil {
		queued := n.engine.events.wait()
		sleep := safetyNet
		effect, err := n.engine.store.NextEffect(ctx, to)
		switch {
		case errors.Is(err, store.ErrNotFound):
			err = nil
		case err == nil && effect.DueAt.After(n.engine.now()):
			sleep = min(sleep, effect.DueAt.Sub(n.engine.now()))
		case err == nil:
			sleep, err = n.try(ctx, effect, courier, backoff.Delay(failures+1, jitter()))
			if failures++; sleep == 0 {
				failures = 0
			}
			queued = nil // a destination that is down is not tried again for each new effect
		}
		if err != nil && ctx.Err() == nil {
			n.opts.Logger.Error("cannot keep track of effects; trying again", zap.String("destination", string(to)), zap.Error(err))
			sleep = deathWatch
		}
		select {
		case <-ctx.Done():
		case <-queued:
		case <-time.After(sleep):
		}
	}
}

// try makes one try at an effect, and returns how long to leave its destination
// alone: not at all, or at least rest if the try failed.
func (n *Node) try(ctx context.Context, effect store.Effect, courier Courier, rest time.Duration) (time.Duration, error) {
	delivery, err := n.beginDelivery(ctx, effect)
	if errors.Is(err, errTaken) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	sending, cancel := context.WithTimeout(ctx, deliveryTimeout)
	sendErr := courier(sending, delivery)
	cancel()
	if sendErr != nil && ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}

	failure, classified := errors.AsType[*DeliveryError](sendErr)
	if sendErr != nil && !classified {
		failure = &DeliveryError{Reason: because(task.ReasonOutage, "Writes to %s are delayed: %v", effect.Destination, sendErr)}
	}
	if failure == nil || failure.Final {
		rest = 0
	} else {
		rest = max(rest, failure.Reason.Until.Sub(n.engine.now()))
		n.opts.Logger.Warn("delivery delayed", zap.String("destination", string(effect.Destination)), zap.Duration("retryIn", rest), zap.Error(failure))
	}
	lasting := context.WithoutCancel(ctx)
	return rest, n.engine.update(lasting, func(c *change) error {
		if err := n.checkLeads(lasting, c); err != nil {
			return err
		}
		return c.endDelivery(lasting, delivery, failure, rest)
	})
}

func (n *Node) beginDelivery(ctx context.Context, effect store.Effect) (Delivery, error) {
	delivery := Delivery{Effect: effect}
	err := n.engine.update(ctx, func(c *change) error {
		c.quiet = true
		delivery.Tries++
		delivery.FirstTriedAt = cmp.Or(delivery.FirstTriedAt, c.now)
		err := cmp.Or(n.checkLeads(ctx, c), n.claim(ctx, c, effect, &delivery))
		if err != nil {
			return err
		}
		if delivery.Event, err = c.Event(ctx, effect.EventID); err != nil {
			return err
		}
		if effect.TaskID != "" {
			if delivery.Task, err = c.Task(ctx, effect.TaskID); err != nil {
				return err
			}
		}
		return c.SaveEffect(ctx, delivery.Effect)
	})
	return delivery, err
}

func (c *change) endDelivery(ctx context.Context, delivery Delivery, failure *DeliveryError, rest time.Duration) error {
	c.quiet = true
	effect, subject := delivery.Effect, string(delivery.Destination)
	if failure != nil && !failure.Final {
		effect.DueAt = c.now.Add(rest)
		return errors.Join(c.SaveEffect(ctx, effect), c.noteProblem(ctx, subject, failure.Reason))
	}
	effect.SettledAt = c.now
	if err := c.SaveEffect(ctx, effect); err != nil {
		return err
	}
	if failure == nil {
		return c.ClearCondition(ctx, subject)
	}
	text := fmt.Sprintf("A write to %s (%s) was given up: %v", subject, effect.Action, failure)
	return c.record(ctx, &delivery.Task, task.EventNote, text)
}
