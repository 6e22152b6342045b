// Package executor drives the runs that the scheduler has admitted. Each run is one River job, which goes through
// stages until the run ends or has to wait. Each stage ends in one commit, which is refused if the task's epoch has
// risen meanwhile. What a stage does is up to the task's [Kind].
package executor

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/attachment"
	"github.com/openswarm/openswarm/internal/cluster"
	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/queue"
	"github.com/openswarm/openswarm/internal/registry"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

var (
	// ErrDisowned means that the task was cancelled or taken over, so its run may change nothing more.
	ErrDisowned = errors.New("the task was cancelled")
	errShutdown = errors.New("OpenSwarm is shutting down")
)

// Deps are what every stage of a node works with.
type Deps struct {
	Engine  *engine.Engine
	Machine *execenv.Machine
	Member  *cluster.Member
	Hosts   codehost.Hosts
	Code    *registry.Registry
	Logger  *zap.Logger
	// Reread, if set, fetches a tracker's issue as it is now.
	Reread func(ctx context.Context, source task.Source, key string) (runner.Candidate, error)
	// Download, if set, opens an upload at a tracker.
	Download attachment.Download
	// ServeChannel answers a task's agent over its channel to the node, until the connection or ctx ends.
	ServeChannel func(ctx context.Context, taskID string, conn io.ReadWriter)
}

// Executor holds the runs of one node, from their admission until they have let go of their tasks.
type Executor struct {
	deps Deps
	// lifetime ends with [Executor.Shutdown].
	lifetime context.Context //nolint:containedctx // It is a lifetime, and no call's.
	shutdown context.CancelCauseFunc

	mu   sync.Mutex
	runs map[int64]admitted
	// lastEnded is when a run last let go of its task.
	lastEnded time.Time
}

// admitted is the context of a run. It is made at admission, so that a cancel cannot fall before the job's start.
type admitted struct {
	ctx  context.Context //nolint:containedctx // See above.
	stop context.CancelCauseFunc
}

// New returns an executor, and adds its worker to workers.
func New(deps Deps, workers *river.Workers) *Executor {
	e := &Executor{deps: deps, runs: map[int64]admitted{}}
	e.lifetime, e.shutdown = context.WithCancelCause(context.Background())
	river.AddWorker(workers, &worker{executor: e})
	return e
}

// Add registers the job of a run that is being admitted, before the job starts.
func (e *Executor) Add(jobID int64) {
	ctx, stop := context.WithCancelCause(e.lifetime)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.runs[jobID] = admitted{ctx: ctx, stop: stop}
}

// Drop forgets a job.
func (e *Executor) Drop(jobID int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if run, found := e.runs[jobID]; found {
		run.stop(nil)
		delete(e.runs, jobID)
	}
	e.lastEnded = time.Now()
}

// Has reports whether a job is yet to start or to return.
func (e *Executor) Has(jobID int64) bool {
	_, found := e.find(jobID)
	return found
}

// Cancel stops the run of a task that was cancelled.
func (e *Executor) Cancel(jobID int64) {
	if run, found := e.find(jobID); found {
		run.stop(ErrDisowned)
	}
}

// StopAll stops every run that has been admitted so far. Each goes back to the queue, at no cost in attempts.
func (e *Executor) StopAll(cause error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, run := range e.runs {
		run.stop(cause)
	}
}

// Shutdown is [Executor.StopAll], and also stops every run that is admitted later.
func (e *Executor) Shutdown() { e.shutdown(errShutdown) }

// LastEnded returns when a run last ended, or the zero time.
func (e *Executor) LastEnded() time.Time {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.lastEnded
}

func (e *Executor) find(jobID int64) (admitted, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	run, found := e.runs[jobID]
	return run, found
}

type worker struct {
	river.WorkerDefaults[queue.RunArgs]
	executor *Executor
}

// Timeout sets no limit on the job: each process of a stage has its own timeout.
func (*worker) Timeout(*river.Job[queue.RunArgs]) time.Duration { return -1 }

// Work returns an error only if the database fails. The task is then left with a run that is gone, and the
// scheduler's reaper takes it back.
func (w *worker) Work(ctx context.Context, job *river.Job[queue.RunArgs]) error {
	run, found := w.executor.find(job.ID)
	if !found {
		return nil
	}
	defer w.executor.Drop(job.ID)
	unlink := context.AfterFunc(ctx, func() { run.stop(ErrDisowned) }) // River ends ctx when any node cancels the job
	defer unlink()

	d := &driver{Deps: &w.executor.deps, job: job, stopping: w.executor.lifetime.Done()}
	err := d.drive(context.WithoutCancel(ctx), run.ctx)
	if err != nil {
		d.Logger.Error("cannot store a stage; it will run again", zap.String("task", job.Args.Task), zap.Error(err))
	}
	return err
}
