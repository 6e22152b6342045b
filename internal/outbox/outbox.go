package outbox

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/cluster"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/queue"
	"github.com/openswarm/openswarm/internal/store"
)

const (
	// maxRunHooks is how many runs' notify URLs are posted to at once.
	maxRunHooks = 16
	// lostJobGrace is how long a job of another living node is left alone after its lease has ended.
	lostJobGrace = cluster.RecheckInterval
)

// Options are what an [Outbox] works with.
type Options struct {
	Engine *engine.Engine
	Member *cluster.Member
	Config func() *config.Config
	Logger *zap.Logger
}

// Outbox is one node's means to deliver effects.
//
// Effects are rows of their own table, which gives them their order and lets a sender recognise its own writes.
// For each task and destination with unsettled effects there is one River job, which delivers them one by one.
// River wakes the node for the job, and runs it again after a failure.
type Outbox struct {
	Options
	// jobEnded fires when a job's worker returns.
	jobEnded cluster.Signal

	mu           sync.Mutex
	destinations map[store.Destination]*destination
	// working has the ids of the jobs that this node's workers have in hand.
	working map[int64]bool
}

// New returns an outbox that delivers nothing until [Outbox.Deliver] is called, and adds its worker to workers.
func New(opts Options, workers *river.Workers) *Outbox {
	o := &Outbox{Options: opts, destinations: map[store.Destination]*destination{}, working: map[int64]bool{}}
	river.AddWorker(workers, &worker{outbox: o})
	return o
}

// Deliver hands the effects of each destination to its sender, until ctx ends.
// Several nodes may deliver to one destination at once: each job is still worked by only one.
func (o *Outbox) Deliver(ctx context.Context, consumer *queue.Consumer, senders map[store.Destination]Sender) {
	opened := map[store.Destination]*destination{}
	for to, send := range senders {
		opened[to] = newDestination(ctx, to, send)
	}
	o.setDestinations(opened)
	defer o.setDestinations(nil)

	var queues sync.WaitGroup
	defer queues.Wait()
	for to, destination := range opened {
		queues.Go(func() { consumer.Work(ctx, queue.ForDestination(to), destination.concurrency) })
	}
	for ctx.Err() == nil {
		pause := cluster.RecheckInterval
		if err := o.RecoverJobs(ctx); err != nil && ctx.Err() == nil {
			o.Logger.Error("cannot keep track of effects; trying again", zap.Error(err))
			pause = cluster.WatchInterval
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (o *Outbox) setDestinations(destinations map[store.Destination]*destination) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.destinations = destinations
}

// destination returns the named destination, or nil if this node does not deliver there now.
func (o *Outbox) destination(to store.Destination) *destination {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.destinations[to]
}

// nextEffects returns each task's oldest unsettled effect at each destination to which this node delivers.
func (o *Outbox) nextEffects(ctx context.Context, db store.Queries) ([]store.Effect, error) {
	effects, err := db.NextEffects(ctx)
	return slices.DeleteFunc(effects, func(effect store.Effect) bool {
		return o.destination(effect.Destination) == nil
	}), err
}

// RecoverJobs sees that each task's next effect has a job that will deliver it. The job may be missing, as in a
// database that was copied or upgraded; its node may have died; or it may be waiting for a time that no longer applies.
func (o *Outbox) RecoverJobs(ctx context.Context) error {
	if effects, err := o.nextEffects(ctx, o.Engine.Store.Queries); err != nil || len(effects) == 0 {
		return err
	}
	return o.Engine.UpdateQuietly(ctx, func(tx *engine.Txn) error {
		view, err := o.Member.View(ctx, tx.Tx)
		if err != nil || !view.Active {
			return err
		}
		tx.Quiet = !tx.Changed // dropping a dead node frees its runs
		effects, err := o.nextEffects(ctx, tx.Queries)
		if err != nil {
			return err
		}
		jobs := map[store.Destination]map[string]*rivertype.JobRow{}
		for _, effect := range effects {
			to := effect.Destination
			if jobs[to] == nil {
				jobs[to], err = tx.Jobs.Deliveries(ctx, to)
				if err != nil {
					return err
				}
			}
			if err := o.recoverJob(ctx, tx, view, effect, jobs[to][effect.TaskID]); err != nil {
				return err
			}
		}
		return nil
	})
}

// recoverJob makes sure that a job will deliver effect. job is the effect's present job, or nil if it has none.
func (o *Outbox) recoverJob(
	ctx context.Context, tx *engine.Txn, view cluster.View, effect store.Effect, job *rivertype.JobRow,
) error {
	args := queue.DeliverArgs{Task: effect.TaskID, Destination: effect.Destination}
	switch {
	case job == nil:
		return tx.Jobs.Insert(ctx, args)
	case job.State != rivertype.JobStateRunning:
		// Only River's leader makes a scheduled job available, and there is none for a while after a crash.
		postponed := job.State != rivertype.JobStateAvailable || job.ScheduledAt.After(tx.Now)
		if postponed && !effect.DueAt.After(tx.Now) {
			return tx.Jobs.Hurry(ctx, job)
		}
		return nil
	case !o.isLost(job, effect, view, tx.Now):
		return nil
	}
	if err := tx.Jobs.Abandon(ctx, job.ID); err != nil {
		return err
	}
	effect.DueAt = time.Time{} // which ends the lease of a try that was cut short
	if err := tx.SaveEffect(ctx, effect); err != nil {
		return err
	}
	return tx.Jobs.Insert(ctx, args)
}

// isLost reports whether nobody is working on a job that River considers running. A living node may be frozen,
// or may have failed to store the job's end, so it keeps the job only for as long as one try can take.
func (o *Outbox) isLost(job *rivertype.JobRow, effect store.Effect, view cluster.View, now time.Time) bool {
	o.mu.Lock()
	inHand := o.working[job.ID]
	o.mu.Unlock()
	if inHand {
		return false
	}
	cutoff := now.Add(-lostJobGrace)
	return !view.Alive(queue.Owner(job)) || (job.AttemptedAt.Before(cutoff) && effect.DueAt.Before(cutoff))
}

// Drain returns once this node has delivered every effect that is due, or ctx has ended.
// A process that is about to exit calls it while [Outbox.Deliver] still runs.
func (o *Outbox) Drain(ctx context.Context) {
	for {
		committed, jobEnded := o.Engine.Cluster.Commits.Wait(), o.jobEnded.Wait()
		effects, err := o.nextEffects(ctx, o.Engine.Store.Queries)
		now := o.Engine.Now()
		anyDue := slices.ContainsFunc(effects, func(effect store.Effect) bool { return !effect.DueAt.After(now) })
		if err != nil || (!anyDue && !o.isWorking()) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-committed:
		case <-jobEnded:
		case <-time.After(cluster.WatchInterval): // another process may have delivered it
		}
	}
}

func (o *Outbox) isWorking() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.working) > 0
}

// take marks a job as in hand, until release is called.
func (o *Outbox) take(jobID int64) (release func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.working[jobID] = true
	return func() {
		o.mu.Lock()
		delete(o.working, jobID)
		o.mu.Unlock()
		o.jobEnded.Fire()
	}
}
