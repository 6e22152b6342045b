package outbox

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// serviceTimeout bounds one try at a write to a service, and runHookTimeout one post to a run's notify URL.
	serviceTimeout = time.Minute
	runHookTimeout = 5 * time.Second
	// runHookPatience is how long after its event a post to a notify URL is still tried.
	runHookPatience = time.Hour
)

// destination is a place to which this node delivers.
type destination struct {
	send Sender
	// lifetime ends when the node stops delivering there.
	lifetime context.Context //nolint:containedctx // River's workers get no context of ours.
	policy

	// These fields pace the tries at a shared destination that is down.
	// Only the destination's one worker uses them, but not always in the same goroutine.
	mu        sync.Mutex
	failures  int
	restUntil time.Time
}

// policy is how a destination is treated.
type policy struct {
	concurrency int
	timeout     time.Duration
	// shared says that all tasks write to the same service.
	// While the service is down, it is not tried again for each task.
	shared bool
	// settle stores how a try has ended. failure is nil if the write has landed.
	settle func(ctx context.Context, tx *engine.Txn, delivery Delivery, failure *Error, retryAt time.Time) error
}

func newDestination(lifetime context.Context, to store.Destination, send Sender) *destination {
	chosen := policy{concurrency: 1, timeout: serviceTimeout, shared: true, settle: settleAtService}
	if to == store.RunHook { // each run names its own address, so one that is down holds up only that run
		chosen = policy{concurrency: maxRunHooks, timeout: runHookTimeout, settle: settleAtRunHook}
	}
	return &destination{send: send, lifetime: lifetime, policy: chosen}
}

// restsUntil returns the time before which the destination is not to be tried. It may have passed.
func (d *destination) restsUntil() time.Time {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.restUntil
}

// noteTry records how a try has ended, and returns when to try the effect again.
// It returns the zero time if the write has landed or has failed for good.
func (d *destination) noteTry(cfg *config.Config, effect store.Effect, failure *Error, now time.Time) time.Time {
	d.mu.Lock()
	defer d.mu.Unlock()
	if failure == nil || failure.Final {
		d.failures = 0
		return time.Time{}
	}
	failures := effect.Tries
	if d.shared {
		d.failures++
		failures = d.failures
	}
	retryAt := now.Add(engine.OutageBackoff(cfg, time.Second, time.Minute, failures))
	if failure.Reason.Until.After(retryAt) {
		retryAt = failure.Reason.Until
	}
	if d.shared {
		d.restUntil = retryAt
	}
	return retryAt
}

// settleAtService keeps the service's condition current. An effect is given up only if the service refuses it.
func settleAtService(ctx context.Context, tx *engine.Txn, delivery Delivery, failure *Error, retryAt time.Time) error {
	effect, service := delivery.Effect, string(delivery.Destination)
	effect.DueAt = retryAt
	if retryAt.IsZero() {
		effect.SettledAt = tx.Now
	}
	if err := tx.SaveEffect(ctx, effect); err != nil {
		return err
	}
	if failure != nil && !failure.Final {
		return tx.ReportProblem(ctx, service, failure.Reason)
	}
	if err := tx.ClearCondition(ctx, service); err != nil || failure == nil { // a refusal is an answer too
		return err
	}
	text := fmt.Sprintf("A write to %s (%s) was given up: %v", service, effect.Action, failure)
	return tx.Record(ctx, &delivery.Task, task.EventNote, text)
}

// settleAtRunHook gives an event up after a while, and notes the first failure on its task.
func settleAtRunHook(ctx context.Context, tx *engine.Txn, delivery Delivery, failure *Error, retryAt time.Time) error {
	effect := delivery.Effect
	effect.DueAt = retryAt
	if retryAt.IsZero() || tx.Now.Sub(delivery.Event.Time) > runHookPatience {
		effect.SettledAt = tx.Now
	}
	if err := tx.SaveEffect(ctx, effect); err != nil || failure == nil {
		return err
	}
	t, err := tx.Task(ctx, effect.TaskID)
	if err != nil || t.Progress.HookNoted {
		return err
	}
	t.Progress.HookNoted = true
	if err := tx.SaveTask(ctx, &t); err != nil {
		return err
	}
	return tx.Record(ctx, &t, task.EventNote, fmt.Sprintf(
		"An event was not delivered: %v\nThe run goes on. Events that may yet be taken are tried for an hour.",
		cmp.Or(failure.cause, error(failure))))
}
