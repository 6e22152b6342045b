package outbox

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/cluster"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/queue"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// turnLength is how long a job may keep its destination's worker before it goes to the back of the queue.
const turnLength = 30 * time.Second

// errJobLost means that another job has taken this one's place, since its node was thought to be gone.
var errJobLost = errors.New("the job has been replaced")

// worker delivers the effects of one task to one destination.
type worker struct {
	river.WorkerDefaults[queue.DeliverArgs]
	outbox *Outbox
}

// Timeout is longer than a turn plus the try that ends the turn.
func (*worker) Timeout(*river.Job[queue.DeliverArgs]) time.Duration {
	return turnLength + 2*serviceTimeout
}

// Work never fails a job. It snoozes the job instead, which River does not count as an attempt,
// since an outage may last longer than any number of attempts.
func (w *worker) Work(ctx context.Context, job *river.Job[queue.DeliverArgs]) error {
	to := w.outbox.destination(job.Args.Destination)
	if to == nil {
		return river.JobSnooze(0)
	}
	release := w.outbox.take(job.ID)
	defer release()

	t := &turn{Outbox: w.outbox, job: job, to: to, endsAt: time.Now().Add(turnLength)}
	done, retryAt, err := t.deliverAll(ctx)
	switch {
	case done, errors.Is(err, errJobLost):
		return nil
	case err != nil:
		w.outbox.Logger.Error("cannot keep track of effects; trying again",
			zap.String("destination", string(job.Args.Destination)), zap.Error(err))
		return river.JobSnooze(cluster.WatchInterval)
	}
	return river.JobSnooze(max(time.Until(retryAt), 0))
}

// turn is one run of a job.
type turn struct {
	*Outbox
	job    *river.Job[queue.DeliverArgs]
	to     *destination
	endsAt time.Time
}

// deliverAll tries the job's effects in order. Unless the job is done, retryAt says when it is to go on.
func (t *turn) deliverAll(ctx context.Context) (done bool, retryAt time.Time, err error) {
	if !t.awaitEndOfRest() {
		return false, time.Time{}, nil
	}
	var next claim
	err = t.update(ctx, func(tx *engine.Txn) (err error) {
		next, err = t.claimNext(ctx, tx)
		return err
	})
	for err == nil && next.delivery != nil {
		next, err = t.try(ctx, *next.delivery)
	}
	return next.done && err == nil, next.retryAt, err
}

// awaitEndOfRest waits until the destination may be tried again. It reports false if the turn ends first,
// or the node stops delivering. The wait occupies the destination's only worker,
// and so keeps the other tasks' jobs away from a service that is down.
func (t *turn) awaitEndOfRest() bool {
	if t.to.lifetime.Err() != nil {
		return false
	}
	rest := time.Until(t.to.restsUntil())
	if rest <= 0 {
		return true
	}
	select {
	case <-t.to.lifetime.Done():
		return false
	case <-time.After(min(rest, turnLength)):
		return rest <= turnLength
	}
}

// update is a transaction that only the job's current attempt can commit.
func (t *turn) update(ctx context.Context, apply func(*engine.Txn) error) error {
	return t.Engine.UpdateQuietly(ctx, func(tx *engine.Txn) error {
		current, err := tx.Jobs.IsCurrent(ctx, t.job.JobRow)
		if err != nil {
			return err
		}
		if !current {
			return errJobLost
		}
		return apply(tx)
	})
}

// claim is what a job is to do next: make a delivery, be done, or else go on at retryAt.
type claim struct {
	delivery *Delivery
	done     bool
	retryAt  time.Time
}

// claimNext counts a try at the job's next effect before it is made, so that a sender can tell that the write may
// already have landed. With no effect left it completes the job, in the same transaction: an effect that is queued
// a moment later then gets a new job.
func (t *turn) claimNext(ctx context.Context, tx *engine.Txn) (claim, error) {
	effect, err := tx.NextEffect(ctx, t.job.Args.Task, t.job.Args.Destination)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return claim{done: true}, queue.Complete(ctx, tx.Jobs, t.job)
	case err != nil:
		return claim{}, err
	case effect.DueAt.After(tx.Now):
		return claim{retryAt: effect.DueAt}, nil
	case t.to.lifetime.Err() != nil, time.Now().After(t.endsAt):
		return claim{}, nil //nolint:nilerr // The turn is over, which is no failure.
	}
	effect.Tries++
	effect.FirstTriedAt = cmp.Or(effect.FirstTriedAt, tx.Now)
	effect.DueAt = tx.Now.Add(t.to.timeout) // the lease of this try
	delivery := &Delivery{Effect: effect}
	delivery.Event, err = tx.Event(ctx, effect.EventID)
	if err != nil {
		return claim{}, err
	}
	if effect.TaskID != "" {
		delivery.Task, err = tx.Task(ctx, effect.TaskID)
		if err != nil {
			return claim{}, err
		}
	}
	return claim{delivery: delivery}, tx.SaveEffect(ctx, effect)
}

// try makes one delivery. One transaction then stores the result and claims the next effect.
func (t *turn) try(ctx context.Context, delivery Delivery) (next claim, err error) {
	sendErr := t.send(delivery)
	settle := func(tx *engine.Txn) error { // a try that the node's own stop has cut short says nothing of the service
		delivery.DueAt = time.Time{}
		return tx.SaveEffect(ctx, delivery.Effect)
	}
	if sendErr == nil || t.to.lifetime.Err() == nil || !t.to.shared {
		failure := classify(sendErr, delivery.Destination)
		retryAt := t.to.noteTry(t.Config(), delivery.Effect, failure, t.Engine.Now())
		if !retryAt.IsZero() && t.to.shared {
			t.Logger.Warn("delivery delayed", zap.String("destination", string(delivery.Destination)),
				zap.Duration("retryIn", time.Until(retryAt)), zap.Error(failure))
		}
		settle = func(tx *engine.Txn) error { return t.to.settle(ctx, tx, delivery, failure, retryAt) }
	}
	err = engine.RetryWhileUnavailable(t.to.lifetime.Done(), func() error {
		return t.update(ctx, func(tx *engine.Txn) (err error) {
			if err := settle(tx); err != nil {
				return err
			}
			next, err = t.claimNext(ctx, tx)
			return err
		})
	})
	return next, err
}

// send makes the write. A write to a service is cut short when the node stops, since its sender can recognise a
// repeat. A post to a notify URL runs to its end, so that a shutdown does not cause it to be sent twice.
func (t *turn) send(delivery Delivery) error {
	lifetime := t.to.lifetime
	if !t.to.shared {
		lifetime = context.WithoutCancel(lifetime)
	}
	ctx, cancel := context.WithTimeout(lifetime, t.to.timeout)
	defer cancel()
	return t.to.send(ctx, delivery)
}

// classify returns nil for a nil error. An error that the sender has not classified is an outage.
func classify(err error, to store.Destination) *Error {
	if err == nil {
		return nil
	}
	if failure, classified := errors.AsType[*Error](err); classified {
		return failure
	}
	return &Error{Reason: task.Reasonf(task.ReasonOutage, "Writes to %s are delayed: %v", to, err), cause: err}
}
