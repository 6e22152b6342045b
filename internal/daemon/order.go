package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/github"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

// Order is one task to do now, in this process.
type Order struct {
	Text task.Text
	// Path is the resolved root of the repository.
	Path        string
	Choice      config.Choice
	PullRequest bool

	// Warn is told what the person should know before the work starts, and Watch
	// each of the task's events.
	Warn  func(string)
	Watch func(task.Event)
	// Log takes errors that belong to no task.
	Log io.Writer
}

// Check returns an error if the order cannot be carried out under cfg.
func (o Order) Check(cfg *config.Config) error {
	if err := cmp.Or(control.CheckText(o.Text), engine.CheckSandbox(cfg)); err != nil {
		return err
	}
	for _, adapter := range cfg.Cast(cfg.ProjectAt(o.Path), o.Choice).Adapters() {
		if err := cfg.CheckAdapter(adapter); err != nil {
			return err
		}
	}
	return nil
}

// Carry makes one attempt at an order, and returns its task's id once that has
// ended or needs input. If ctx ends first, the task is cancelled.
func (a *App) Carry(ctx context.Context, order Order) (id string, err error) {
	// Asking for a pull request is also asking to use a token that is at hand.
	opts, err := a.nodeOptions(newLogger(io.Discard, order.Log, a.secrets), func(cfg *config.Config) string {
		return cmp.Or(cfg.GitHub.Token, cfg.Env["GITHUB_TOKEN"], cfg.Env["GH_TOKEN"])
	})
	if err != nil {
		return "", err
	}
	node, err := a.Engine.Join(opts)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, node.Leave()) }()

	if warning := engine.Confinement(a.config).Warning; warning != "" {
		order.Warn(warning)
	}
	commit, err := startingPoint(ctx, node.Workspaces(), opts.GitHub, order)
	if err != nil {
		return "", err
	}
	t, err := node.Attend(ctx, a.config.ProjectAt(order.Path), order.Text,
		store.Order{Adapter: order.Choice.Adapter, Model: order.Choice.Model, Commit: commit, PullRequest: order.PullRequest})
	if err != nil {
		return "", err
	}
	if err := a.attend(ctx, node, t.ID, order.Watch); err != nil {
		return t.ID, err
	}
	return t.ID, a.tidy(ctx, node, order.Warn)
}

// tidy does what a daemon would, since there may never be one.
func (a *App) tidy(ctx context.Context, node *engine.Node, warn func(string)) error {
	lasting := context.WithoutCancel(ctx)
	before, err := a.store.LastEventID(lasting)
	if err != nil {
		return err
	}
	if _, err := node.Tidy(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	events, err := a.store.EventsAfter(lasting, before)
	for _, event := range events {
		if event.Kind == task.EventAlert {
			warn(event.Text)
		}
	}
	return err
}

func (a *App) attend(ctx context.Context, node *engine.Node, id string, watch func(task.Event)) error {
	// The node outlives ctx, so that a cancel is stored before its agents are stopped.
	lasting, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	stopped := make(chan error, 1)
	go func() {
		err := node.Run(lasting)
		stop(err)
		stopped <- err
	}()
	defer context.AfterFunc(ctx, func() {
		_, err := a.Engine.Cancel(lasting, id, "an interrupt")
		if _, alreadyEnded := errors.AsType[*engine.RefusalError](err); err != nil && !alreadyEnded {
			stop(err)
		}
	})()

	err := a.Engine.Follow(lasting, id, 0, func(event task.Event) bool {
		watch(event)
		return !control.Settles(event)
	})
	stop(nil)
	return cmp.Or(<-stopped, err)
}

// startingPoint returns the checkout's HEAD, and warns of what may surprise.
func startingPoint(ctx context.Context, git *workspace.Manager, host *github.Client, order Order) (string, error) {
	head, err := git.Head(ctx, order.Path)
	if refused, ok := errors.AsType[*workspace.RefusedError](err); ok {
		return "", &control.InvalidError{Text: refused.Reason}
	} else if err != nil {
		return "", err
	}
	if head.Dirty {
		order.Warn(order.Path + " has uncommitted changes; the task starts from HEAD, without them")
	}
	if !order.PullRequest {
		return head.Commit, nil
	}

	checkout, err := git.Inspect(ctx, order.Path)
	if err != nil {
		return "", err
	}
	if _, onGitHub := host.Repository(checkout.Origin...); !onGitHub {
		order.Warn("--pr needs an origin on GitHub and a token in github.token or GITHUB_TOKEN; the result will be a branch in the checkout")
		return head.Commit, nil
	}
	unpushed, err := git.Unpushed(ctx, order.Path)
	if unpushed > 0 {
		order.Warn(fmt.Sprintf("the pull request will include your commits that origin lacks (%d)", unpushed))
	}
	return head.Commit, err
}
