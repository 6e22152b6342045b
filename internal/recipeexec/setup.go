package recipeexec

import (
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/gate"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/tasklog"
)

// SetUpWorktree runs the project's setups in the worktree, unless what they made for this base is still there.
// It returns the setup that has stopped the rest, if one has.
func (r *Runner) SetUpWorktree(ctx context.Context) (failed gate.Result, stopped bool, err error) {
	if len(r.Recipe.Setups) == 0 || r.Env.Worktree.IsSetUp(r.setupKey()) {
		return gate.Result{}, false, nil
	}
	if err := r.tearDownWorktree(ctx); err != nil {
		return gate.Result{}, false, err
	}
	return r.setUp(ctx, true)
}

// SetUpCleanCheckout runs the project's setups in the clean checkout that is in use. Unless the checkout is for an
// agent, what they do to tracked files stands, as it would in a clone.
func (r *Runner) SetUpCleanCheckout(ctx context.Context, forAgent bool) (failed gate.Result, stopped bool, err error) {
	return r.setUp(ctx, forAgent && len(r.Recipe.Setups) > 0)
}

// setUp runs every setup. With leaveNoTrace, nothing that they write gets into a snapshot.
func (r *Runner) setUp(ctx context.Context, leaveNoTrace bool) (failed gate.Result, stopped bool, err error) {
	var runErr error
	run := func() (succeeded bool) {
		var results []gate.Result
		results, runErr = r.runSetups(ctx, r.Recipe.Setups)
		failed, stopped = StoppingSetup(results)
		return runErr == nil && !stopped
	}
	if leaveNoTrace {
		err = r.Here().Worktree.SetUp(ctx, r.setupKey(), run)
	} else {
		run()
	}
	if stopped {
		r.Log.Keep(ctx, tasklog.Output, failed.Output)
	}
	return failed, stopped, errors.Join(err, runErr)
}

func (r *Runner) setupKey() string { return Digest(r.Env.Secrets, recipe.Lines(r.Recipe.Setups)) }

// runSetups runs setups in order, up to one that stops the rest.
func (r *Runner) runSetups(ctx context.Context, setups []recipe.Step) (results []gate.Result, err error) {
	for _, setup := range setups {
		script := r.scriptOf(setup)
		script.Online = true // a setup has things to download
		result, err := r.runStep(ctx, setup, script)
		result.InSetup = true
		results = append(results, result)
		if _, stopped := StoppingSetup(results); stopped || err != nil {
			return results, err
		}
	}
	return results, nil
}

// StoppingSetup returns a setup among results that has failed, and that a person has asked for. After one that was
// only detected, the rest is tried anyway: the machine may have all that is needed.
func StoppingSetup(results []gate.Result) (gate.Result, bool) {
	for _, result := range results {
		if result.InSetup && result.IsRed() && result.Step.Origin != recipe.Detected {
			return result, true
		}
	}
	return gate.Result{}, false
}

// tearDownWorktree ends the worktree's setup to make way for another. If the teardown fails, the run goes on: the
// teardown stays owed, and the worktree's removal tries it again and alerts people.
func (r *Runner) tearDownWorktree(ctx context.Context) error {
	if !r.Env.Worktree.OwesTeardown() {
		return nil
	}
	err := r.Env.TearDown(ctx, r.Log)
	if errors.Is(err, execenv.ErrTeardown) {
		return nil
	}
	return err
}
