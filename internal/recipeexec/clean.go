package recipeexec

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/toolcache"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
)

// UseCleanCheckout makes a clean checkout of wanted.Tree, calls use with the stage in it, and discards it.
// With wanted.SetUp, the checkout is ready for a setup, which use has to run.
func (r *Runner) UseCleanCheckout(
	ctx context.Context, wanted flow.CleanCheckout, use func(workspace.CleanCheckout) error,
) error {
	if wanted.SetUp {
		if err := r.tearDownWorktree(ctx); err != nil {
			return err
		}
	}
	clone := r.Env.Worktree.CloneForCommands
	if wanted.ForAgent {
		clone = r.Env.Worktree.CloneForAgent
	}
	clean, err := clone(ctx, wanted.Tree)
	if err != nil {
		return err
	}
	r.Log.Printf("In a clean checkout of the tree %.12s.\n", wanted.Tree)
	r.enter(&clean)
	err = r.furnish(ctx, wanted.SetUp)
	if err == nil {
		err = use(clean)
	}
	r.enter(nil)
	discardErr := r.discard(ctx, clean)
	return cmp.Or(err, discardErr)
}

// enter has the stage's agents and commands work in a clean checkout, or with nil in the worktree again.
func (r *Runner) enter(clean *workspace.CleanCheckout) {
	r.clean = clean
	if r.Env.Fixture != nil {
		r.Env.Fixture.MoveTo(r.Here().Worktree)
	}
}

// furnish gives the clean checkout in use its temporary folder and, for a setup, the project's copy and its caches.
func (r *Runner) furnish(ctx context.Context, forSetup bool) error {
	here := r.Here()
	if err := os.MkdirAll(here.Private("tmp"), 0o700); err != nil || !forSetup {
		return err
	}
	if err := here.CopyFromCheckout(ctx, r.Project); err != nil {
		return err
	}
	if err := r.copySeed(ctx); err != nil {
		return err
	}
	return r.clean.NoteSetupBegun()
}

// DiscardLeftovers discards the clean checkouts that a run which was killed has left.
func (r *Runner) DiscardLeftovers(ctx context.Context) error {
	for _, clean := range r.Env.Worktree.CleanCheckouts() {
		if err := r.discard(ctx, clean); err != nil {
			return err
		}
	}
	return nil
}

// discard tears a clean checkout down and removes it. If ctx ends before a teardown that is owed, the checkout stays
// for the task's next run or its removal. A failed teardown changes no gate's result.
func (r *Runner) discard(ctx context.Context, clean workspace.CleanCheckout) error {
	env := r.Env.In(clean)
	env.Fixture = nil // it has moved back to the worktree
	err := env.TearDown(ctx, r.Log)
	if errors.Is(err, execenv.ErrTeardown) {
		err = r.OnTeardownFailed(ctx, err)
	}
	if err != nil {
		return err
	}
	return clean.Remove()
}

// seed returns the caches with which the project's clean checkouts start. No agent can reach them.
func (r *Runner) seed() toolcache.Seed {
	return toolcache.At(workspace.CacheDir(r.Env.Home, r.Env.Task.Scope()) + "-seed")
}

// hasOwnCaches is false without a sandbox, where all processes use the user's caches.
func (r *Runner) hasOwnCaches() bool { return r.Env.Config().Sandbox.Mode != config.SandboxOff }

// copySeed gives the clean checkout in use its caches. They only save time, so it can do without.
func (r *Runner) copySeed(ctx context.Context) error {
	if !r.hasOwnCaches() {
		return nil
	}
	cache := r.Here().Private("cache")
	err := r.seed().CopyTo(ctx, cache, r.Now())
	if err == nil || ctx.Err() != nil || engine.IsTransient(err) {
		return err
	}
	r.Log.Printf("Going on with empty caches: %v.\n", err)
	return safefs.RemoveAll(cache)
}

// NeedsSeed reports whether the project's caches have yet to be filled for the recipe and lock files that key names.
func (r *Runner) NeedsSeed(key string) bool {
	return r.hasOwnCaches() && !r.seed().IsFilledFor(key, r.Now())
}

// FillSeed keeps the caches of the clean checkout in use, in which only the base's code may have run.
func (r *Runner) FillSeed(ctx context.Context, key string) {
	err := r.seed().FillFrom(ctx, r.Here().Private("cache"), key, r.Now())
	if err != nil && ctx.Err() == nil {
		r.Log.Printf("The caches cannot be kept: %v.\n", err)
	}
}

// LendSeed gives the task's agents a copy of the project's caches as their own, unless they have caches.
func (r *Runner) LendSeed(ctx context.Context) error {
	cache := r.Env.SharedCache()
	if _, err := os.Stat(cache); err == nil || !r.hasOwnCaches() {
		return nil
	}
	draft := cache + ".new" // so that a kill leaves no half of a cache
	if err := errors.Join(safefs.RemoveAll(draft), os.MkdirAll(draft, 0o700)); err != nil {
		return err
	}
	if err := r.seed().CopyTo(ctx, draft, r.Now()); err != nil {
		return err
	}
	return os.Rename(draft, cache)
}
