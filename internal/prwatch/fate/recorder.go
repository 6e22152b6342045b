// Package fate completes the outcome of each pull request of ours that has ended. The watcher stores the end itself.
// This package then reads the pull request's commits and reviews once, and searches its base for a revert.
package fate

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/store/outcomestore"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/internal/workspace/pullhistory"
	"github.com/openswarm/openswarm/pkg/runner"
)

// longestSleep makes up for a machine that sleeps, whose timers are late.
const longestSleep = time.Minute

// Recorder keeps outcomes up to date. Only the leader runs it.
type Recorder struct {
	Engine  *engine.Engine
	Machine *execenv.Machine
	Hosts   codehost.Hosts
	Logger  *zap.Logger
	// Pace says when to search for reverts.
	Pace func(context.Context) (runner.Pace, <-chan struct{})
}

// Run works until ctx ends.
func (r Recorder) Run(ctx context.Context) {
	var searches sync.WaitGroup
	searches.Go(func() { runner.Heartbeat{Pace: r.Pace, Beat: r.searchForReverts}.Run(ctx) })
	r.examineWhenDue(ctx)
	searches.Wait()
}

func (r Recorder) examineWhenDue(ctx context.Context) {
	for ctx.Err() == nil {
		changed := r.Engine.Changed()
		next, err := outcomestore.NextToExamine(ctx, r.Engine.Store.Queries)
		if err == nil && !next.ExamineAt.IsZero() && !next.ExamineAt.After(r.Engine.Now()) {
			err = r.examine(ctx, next)
			if err == nil {
				continue
			}
		}
		wait := longestSleep
		if err != nil {
			r.warn(ctx, "cannot record what became of a pull request", err)
			changed = nil
		} else if !next.ExamineAt.IsZero() {
			wait = min(wait, next.ExamineAt.Sub(r.Engine.Now()))
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(wait):
		}
	}
}

func (r Recorder) warn(ctx context.Context, message string, err error) {
	if err != nil && ctx.Err() == nil {
		r.Logger.Warn(message, zap.Error(err))
	}
}

// history returns the reader of the git history of the project at path, whose origin is repository.
func (r Recorder) history(ctx context.Context, repository codehost.Repo, path string) (pullhistory.Reader, error) {
	workspaces := r.Machine.Workspaces
	checkout, err := workspaces.Inspect(ctx, path)
	start := mirror.Start{Checkout: checkout, Branch: r.Machine.Config().ProjectAt(path).BaseBranch, Token: repository.Token()}
	// The checkout may have been given another origin since, which must not get this host's token.
	if origin, hosted := r.Hosts.Repo(checkout.Origin...); !hosted || origin.Info() != repository.Info() {
		start.Token = ""
	}
	return pullhistory.Reader{Git: workspaces.Git, Mirror: workspaces.Mirror(path), Start: start}, err
}

// edit changes a record in one transaction. It does nothing if the pull request has been reopened since it was read.
func (r Recorder) edit(
	ctx context.Context, read outcomestore.Record, change func(*engine.Txn, *outcomestore.Record) error,
) error {
	return r.Engine.Update(ctx, func(tx *engine.Txn) error {
		current, err := outcomestore.Find(ctx, tx.Queries, read.ID)
		if err != nil || !current.EndedAt.Equal(read.EndedAt) {
			return err
		}
		if err := change(tx, &current); err != nil {
			return err
		}
		return outcomestore.Save(ctx, tx.Tx, current)
	})
}
