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
	parts.Go(func() {
		runner.Heartbeat{Pace: w.pace, Beat: func(ctx context.Context, _ bool) { w.pass(ctx) }}.Run(ctx)
	})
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
			if err = w.lookOrPutOff(ctx, next.PullID); err == nil {
				continue
			}
		}
		if w.report(ctx, err); err != nil {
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
func (w *Watcher) lookOrPutOff(ctx context.Context, id store.PullID) error {
	err := w.look(ctx, id)
	if err == nil {
		return w.Engine.ReportWorking(ctx, string(store.GitHub))
	}
	w.report(ctx, err)
	again := time.Now().Add(afterFailure)
	if failure, ok := errors.AsType[*github.Error](err); ok && failure.RetryAt.After(again) {
		again = failure.RetryAt
	} else if errors.Is(err, engine.ErrPullChanged) {
		again = time.Now().Add(soonest)
	}
	return w.Engine.EditPull(ctx, id, func(p *store.Pull) { p.LookAt = again })
}

// report makes a failure of GitHub's its condition, and logs any other.
func (w *Watcher) report(ctx context.Context, err error) {
	if failure, ok := errors.AsType[*github.Error](err); ok {
		err = w.Engine.ReportProblem(ctx, string(store.GitHub), engine.GitHubProblem(failure))
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, engine.ErrPullChanged) {
		w.Logger.Error("cannot watch pull requests", zap.Error(err))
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
