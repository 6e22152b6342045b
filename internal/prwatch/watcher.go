// Package prwatch stays with a pull request until it is merged. Each look works out what is needed from how the
// pull request stands now, so nothing is lost to a restart or a missed webhook.
// The repairs themselves are runs of the engine.
package prwatch

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/kind/repair"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/prwatch/fate"
	"github.com/openswarm/openswarm/internal/prwatch/learner"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
)

// afterFailure is the wait before another look at a pull request that could not be read.
// It is also the longest that the watcher sleeps.
const afterFailure = time.Minute

// Options are what a [Watcher] works with.
type Options struct {
	Engine *engine.Engine
	// Machine has the config that is in force, and the projects' checkouts.
	Machine *execenv.Machine
	Store   *store.Store
	Hosts   codehost.Hosts
	Logger  *zap.Logger
}

// Watcher reads pull requests and CI: all of them on a schedule, and single ones when there is cause.
type Watcher struct {
	Options

	// looking is held for one pull request at a time, so that a hint never waits for a whole pass.
	looking sync.Mutex

	mu     sync.Mutex
	hints  []codehost.Hint
	hinted chan struct{}
}

// New returns a watcher, which does nothing until it is run.
func New(opts Options) *Watcher { return &Watcher{Options: opts, hinted: make(chan struct{}, 1)} }

// Run watches until ctx ends. It also records what becomes of our pull requests, and learns from them.
func (w *Watcher) Run(ctx context.Context) {
	var parts sync.WaitGroup
	parts.Go(func() { runner.Heartbeat{Pace: w.pace, Beat: w.pass}.Run(ctx) })
	parts.Go(func() { w.followHints(ctx) })
	parts.Go(func() {
		fate.Recorder{Engine: w.Engine, Machine: w.Machine, Hosts: w.Hosts, Logger: w.Logger, Pace: w.pace}.Run(ctx)
	})
	parts.Go(func() { learner.Learner{Engine: w.Engine, Machine: w.Machine, Logger: w.Logger}.Run(ctx) })
	w.lookWhenDue(ctx)
	parts.Wait()
}

func (w *Watcher) pace(context.Context) (runner.Pace, <-chan struct{}) {
	changed := w.Engine.Changed()
	schedule, err := runner.ParseSchedule(w.Machine.Config().PRProcessor.Schedule)
	return runner.Pace{Enabled: err == nil, Schedule: schedule}, changed
}

// lookWhenDue reads each pull request at its LookAt.
func (w *Watcher) lookWhenDue(ctx context.Context) {
	for ctx.Err() == nil {
		changed, wait := w.Engine.Changed(), afterFailure
		next, err := w.Store.NextPull(ctx)
		switch {
		case err != nil, next.LookAt.IsZero():
		case next.LookAt.After(time.Now()):
			wait = min(wait, time.Until(next.LookAt))
		default:
			err = w.lookOrPutOff(ctx, next)
			if err == nil {
				continue
			}
		}
		w.log(ctx, err)
		if err != nil {
			changed = nil
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(wait):
		}
	}
}

// lookOrPutOff reads a pull request that is due.
// If that fails, it puts the next look off, so that the other pull requests are not held up.
func (w *Watcher) lookOrPutOff(ctx context.Context, due prstate.Pull) error {
	err := w.look(ctx, due.ID)
	if err == nil {
		return nil
	}
	w.log(ctx, err)
	again := time.Now().Add(afterFailure)
	if failure, ok := errors.AsType[*codehost.Error](err); ok && failure.RetryAt.After(again) {
		again = failure.RetryAt
	} else if codehost.IsKind(err, codehost.NotFound, codehost.BadCredentials) && due.OrderedBy == "" {
		again = time.Time{} // each try would cost a request, so it is left to the schedule
	}
	return repair.EditPull(ctx, w.Engine, due.ID, func(p *prstate.Pull) {
		if p.Version == due.Version { // or there is a new cause to look
			p.LookAt = again
		}
	})
}

// log logs an error, unless the error comes of shutting down or mends itself.
func (w *Watcher) log(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && !errors.Is(err, repair.ErrPullChanged) {
		w.Logger.Warn("cannot read pull requests", zap.Error(err))
	}
}
