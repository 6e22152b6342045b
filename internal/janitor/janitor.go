// Package janitor removes what tasks leave behind: worktrees when they fall due, the files of runs that have moved to
// other machines, and logs and events past their retention. It saves any unpublished work first.
// It also keeps the caches and the mirrors small.
package janitor

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/cluster"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/queue"
)

// The chores, which are River's periodic jobs. Their names are stored in the jobs.
const (
	choreStrays = "strays"
	chorePrune  = "prune"
	choreShrink = "shrink"
)

const (
	strayInterval = 10 * time.Minute
	pruneInterval = time.Hour
	// choreTimeout leaves room for a few teardowns.
	choreTimeout = time.Hour
	// longestSleep makes up for a machine that sleeps, whose timers are late.
	longestSleep = 10 * time.Minute
)

// Options are what a [Janitor] works with.
type Options struct {
	Engine  *engine.Engine
	Machine *execenv.Machine
	Member  *cluster.Member
	Logger  *zap.Logger
}

// Janitor looks after one node's data directory and, while the node leads, the database.
type Janitor struct {
	Options
	// onDuty is the context of [Janitor.Run], and nil while that is not running.
	onDuty atomic.Pointer[context.Context]
}

// New returns a janitor that does nothing until it is run, and adds its workers to workers.
func New(opts Options, workers *river.Workers) *Janitor {
	j := &Janitor{Options: opts}
	river.AddWorker(workers, river.WorkFunc(j.handOutChore))
	river.AddWorker(workers, &choreWorker{janitor: j})
	return j
}

// PeriodicJobs returns the schedule of the chores, for whichever node River elects.
func PeriodicJobs() []*river.PeriodicJob {
	every := func(interval time.Duration, chore string) *river.PeriodicJob {
		return river.NewPeriodicJob(river.PeriodicInterval(interval),
			func() (river.JobArgs, *river.InsertOpts) { return queue.UpkeepArgs{Chore: chore}, nil }, nil)
	}
	return []*river.PeriodicJob{
		every(strayInterval, choreStrays), every(pruneInterval, chorePrune), every(pruneInterval, choreShrink),
	}
}

// Run removes each worktree when it falls due, and takes chores, until ctx ends. It begins with every chore, and
// prunes again whenever the retention changes.
func (j *Janitor) Run(ctx context.Context, consumer *queue.Consumer) {
	j.onDuty.Store(&ctx)
	defer j.onDuty.Store(nil)
	var upkeep sync.WaitGroup
	defer upkeep.Wait()
	upkeep.Go(func() { consumer.Work(ctx, queue.Upkeep, 1) })

	retention := j.Machine.Config().Retention
	owed := []string{choreStrays, chorePrune, choreShrink}
	for ctx.Err() == nil {
		changed := j.Engine.Changed()
		if current := j.Machine.Config().Retention; current != retention {
			retention = current
			owed = append(owed, chorePrune, choreShrink)
		}
		next, err := j.RemoveDue(ctx) // first, since a task's logs are pruned only once its worktree has gone
		if err == nil && len(owed) > 0 {
			err = j.queueChores(ctx, owed, []string{j.Member.ID})
		}
		sleep := longestSleep
		switch {
		case err == nil:
			owed = nil
			if !next.IsZero() {
				sleep = min(sleep, next.Sub(j.Engine.Now()))
			}
		case ctx.Err() == nil:
			j.Logger.Error("cannot remove worktrees; trying again", zap.Error(err))
			changed, sleep = nil, cluster.RecheckInterval
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(sleep):
		}
	}
}

// handOutChore gives a periodic chore to this node and to every other daemon, since each has files of its own.
func (j *Janitor) handOutChore(ctx context.Context, job *river.Job[queue.UpkeepArgs]) error {
	nodes, err := j.Engine.Cluster.Nodes(ctx)
	if err != nil {
		return err
	}
	ids := []string{j.Member.ID}
	for _, node := range nodes {
		if node.Daemon && node.ID != j.Member.ID {
			ids = append(ids, node.ID)
		}
	}
	return j.queueChores(ctx, []string{job.Args.Chore}, ids)
}

func (j *Janitor) queueChores(ctx context.Context, chores, nodes []string) error {
	return j.Engine.UpdateQuietly(ctx, func(tx *engine.Txn) error {
		for _, node := range nodes {
			for _, chore := range chores {
				if err := tx.Jobs.Insert(ctx, queue.ChoreArgs{Chore: chore, Node: node}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

type choreWorker struct {
	river.WorkerDefaults[queue.ChoreArgs]
	janitor *Janitor
}

func (*choreWorker) Timeout(*river.Job[queue.ChoreArgs]) time.Duration { return choreTimeout }

// Work logs a failure, and leaves the rest of the chore to the next period.
func (w *choreWorker) Work(ctx context.Context, job *river.Job[queue.ChoreArgs]) error {
	j := w.janitor
	onDuty := j.onDuty.Load()
	if onDuty == nil {
		return nil
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	unlink := context.AfterFunc(*onDuty, stop)
	defer unlink()

	do, failure := j.Prune, "cannot remove old logs and events; trying again in an hour"
	switch job.Args.Chore {
	case choreStrays:
		do, failure = j.RemoveStrays, "cannot remove the files of runs that have moved to other machines"
	case choreShrink:
		do, failure = j.Shrink, "cannot shrink the caches and mirrors; trying again in an hour"
	}
	if err := do(ctx); err != nil && ctx.Err() == nil {
		j.Logger.Error(failure, zap.Error(err))
	}
	return nil
}

// Shrink bounds the caches and repacks the mirrors of this node's data directory.
func (j *Janitor) Shrink(ctx context.Context) error {
	cachesErr := j.trimCaches(ctx)
	mirrorsErr := j.tidyMirrors(ctx)
	return errors.Join(cachesErr, mirrorsErr)
}

func (j *Janitor) salvager() Salvager { return Salvager{Engine: j.Engine, Member: j.Member} }
