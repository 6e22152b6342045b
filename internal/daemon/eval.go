package daemon

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control/evals"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	"github.com/openswarm/openswarm/internal/eval"
	"github.com/openswarm/openswarm/internal/eval/history"
	"github.com/openswarm/openswarm/internal/eval/mining"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/kind/replay"
	"github.com/openswarm/openswarm/internal/node"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/tracker"
)

// replayInterval is how often the replays of an eval are looked at, for the person who waits.
const replayInterval = 250 * time.Millisecond

// Miner returns a miner for a checkout, which writes the output of the project's commands to log.
// The caller sets its hooks.
func (a *App) Miner(ctx context.Context, checkout string, log io.Writer) (mining.Miner, error) {
	workspaces := a.Control.Workspaces()
	trial := node.NewTrial(a.Engine, a.config, a.hosts, a.config.ProjectAt(checkout), "trial-mining", log)
	miner := mining.Miner{
		History: history.Repository{Git: workspaces.Git, Path: checkout},
		OnBase: func(ctx context.Context, commit string, solution history.Solution, use func(mining.Grader) error) error {
			trial.Commit = commit
			return replay.OnBase(ctx, trial, solution, use)
		},
	}
	clone, err := workspaces.Inspect(ctx, checkout)
	if err != nil {
		return miner, err
	}
	hosts, err := integration.OpenHosts(a.config, func(spec integration.Spec) integration.Deps {
		return a.liveDeps(spec, zap.NewNop(), configuredToken)
	})
	if err != nil {
		return miner, err
	}
	if repository, isHosted := hosts.Repo(clone.Origin...); isHosted {
		miner.Issues.Host, _ = repository.(codehost.IssueReader)
	}
	for _, spec := range specsOn(a.config, config.KindTracker) {
		adapter, err := spec.OpenTracker(a.liveDeps(spec, zap.NewNop(), configuredToken))
		if err != nil {
			return miner, err
		}
		if finder, finds := adapter.(tracker.TextFinder); finds {
			miner.Issues.InTracker = finder.IssueText
		}
	}
	return miner, nil
}

// AwaitEval returns once every replay of an eval has ended. While no daemon runs, this process does the work.
// If ctx ends first, the rest are cancelled. watch gets the replays as they stand from time to time, and log takes errors.
func (a *App) AwaitEval(ctx context.Context, id string, watch func([]eval.Replay), log io.Writer) error {
	opts, err := a.nodeOptions(scheduler.Evaluator, newLogger(io.Discard, log, logStyle{}, a.secrets), configuredToken)
	if err != nil {
		return err
	}
	opts.Eval = id
	// The node outlives ctx, so that a cancel is stored before its agents are stopped.
	lasting, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	joined, err := node.Join(lasting, a.Engine, opts)
	if err != nil {
		return err
	}
	stopped := make(chan error, 1)
	go func() {
		err := joined.Run(lasting)
		stop(err)
		stopped <- err
	}()
	err = a.followEval(lasting, ctx.Done(), id, func(replays []eval.Replay) error {
		watch(replays)
		return a.removeReplaysFiles(lasting, joined)
	})
	stop(nil)
	err = cmp.Or(<-stopped, err, a.removeReplaysFiles(context.WithoutCancel(ctx), joined))
	if err == nil && ctx.Err() == nil && !a.Engine.Cluster.LocalDaemon().Running {
		err = joined.Janitor.Shrink(ctx) // each case has left a cache
	}
	return errors.Join(err, joined.Leave())
}

// removeReplaysFiles removes the worktrees that are due, unless a daemon does. An eval has too many to leave to its end.
func (a *App) removeReplaysFiles(ctx context.Context, joined *node.Node) (err error) {
	if !a.Engine.Cluster.LocalDaemon().Running {
		_, err = joined.Janitor.RemoveDue(ctx)
	}
	return err
}

func (a *App) followEval(ctx context.Context, interrupted <-chan struct{}, id string, watch func([]eval.Replay) error) error {
	service := evals.For(a.Control)
	for ticks := time.Tick(replayInterval); ; {
		replays, err := service.Replays(ctx, id)
		if err == nil {
			err = watch(replays)
		}
		isPending := func(replay eval.Replay) bool { return replay.Outcome == eval.Pending }
		if !errors.Is(err, store.ErrUnavailable) && (err != nil || !slices.ContainsFunc(replays, isPending)) {
			return err
		}
		select {
		case <-ticks:
		case <-interrupted:
			_, err := service.Cancel(ctx, id, "an interrupt")
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
