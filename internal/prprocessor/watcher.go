// Package prprocessor stays with a pull request until it is merged. Each look
// works out what is needed from how it stands now, so nothing is lost to a restart
// or a missed webhook. The repairs themselves are runs of the engine.
package prprocessor

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/github"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
)

// afterFailure is how long a pull request that could not be read waits, and the longest sleep.
const afterFailure = time.Minute

// Options are what a [Watcher] works with.
type Options struct {
	Engine *engine.Engine
	Node   *engine.Node
	Store  *store.Store
	GitHub *github.Client
	Logger *zap.Logger
}

// Watcher reads pull requests and CI: all of them on a schedule, and single ones when there is cause.
type Watcher struct {
	Options

	// looking is held for one pull request at a time, so that a hint never waits for a whole pass.
	looking sync.Mutex

	mu     sync.Mutex
	hints  []Hint
	hinted chan struct{}
}

// New returns a watcher, which does nothing until it is run.
func New(opts Options) *Watcher { return &Watcher{Options: opts, hinted: make(chan struct{}, 1)} }

// Run watches until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	var parts sync.WaitGroup
	parts.Go(func() { runner.Heartbeat{Pace: w.pace, Beat: w.pass}.Run(ctx) })
	parts.Go(func() { w.followHints(ctx) })
	w.lookWhenDue(ctx)
	parts.Wait()
}

func (w *Watcher) pace(context.Context) (runner.Pace, <-chan struct{}) {
	changed := w.Engine.Changed()
	schedule, err := runner.ParseSchedule(w.Node.Config().PRProcessor.Schedule)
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
			if err = w.lookOrPutOff(ctx, next); err == nil {
				continue
			}
		}
		if w.log(ctx, err); err != nil {
			changed = nil
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(wait):
		}
	}
}

// lookOrPutOff keeps one that cannot be read from holding the others up.
func (w *Watcher) lookOrPutOff(ctx context.Context, due store.Pull) error {
	err := w.look(ctx, due.PullID)
	if err == nil {
		return nil
	}
	w.log(ctx, err)
	again := time.Now().Add(afterFailure)
	if failure, ok := errors.AsType[*github.Error](err); ok && failure.RetryAt.After(again) {
		again = failure.RetryAt
	} else if isKind(err, github.NotFound, github.BadCredentials) && due.OrderedBy == "" {
		again = time.Time{} // each try would cost a request, so it is left to the schedule
	}
	return w.Engine.EditPull(ctx, due.PullID, func(p *store.Pull) {
		if p.Version == due.Version { // or there is a new cause to look
			p.LookAt = again
		}
	})
}

// log leaves out what comes of shutting down, or mends itself.
func (w *Watcher) log(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && !errors.Is(err, engine.ErrPullChanged) {
		w.Logger.Warn("cannot read pull requests", zap.Error(err))
	}
}

// repository is found anew for each use, so that a replaced token takes effect.
func (w *Watcher) repository(name string) (github.Repository, error) {
	repository, ok := w.GitHub.Named(name)
	if !ok {
		return repository, &github.Error{Kind: github.BadCredentials, Message: "Pull requests cannot be watched without github.token."}
	}
	return repository, nil
}
