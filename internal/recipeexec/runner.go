// Package recipeexec runs a project's recipe for one stage of a task: its setups, formatters, checks and tests, in the
// task's worktree or in a clean checkout. It reports how each command has ended, and judges nothing.
//
// A task has one setup in force at a time, in its worktree or in a clean checkout. Each is torn down before the next
// begins, since what a setup starts outside its folder often has a fixed name.
package recipeexec

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/gate"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/tasklog"
	"github.com/openswarm/openswarm/internal/testreport"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
)

// Runner is not safe for concurrent use.
type Runner struct {
	// Env is the execution environment of the task's worktree.
	Env     execenv.Env
	Log     *tasklog.Writer
	Project config.Project
	// Tester has the time limits of every command.
	Tester config.ResolvedRole
	Recipe recipe.Recipe
	Now    func() time.Time
	// OnTeardownFailed is told of a teardown that has failed in a clean checkout. Its error fails the stage.
	OnTeardownFailed func(ctx context.Context, failure error) error

	// clean is the clean checkout in use, if any.
	clean *workspace.CleanCheckout
}

// Here returns the environment in which the stage's agents and commands work just now.
func (r *Runner) Here() execenv.Env {
	if r.clean != nil {
		return r.Env.In(*r.clean)
	}
	return r.Env
}

// AsInWorktree rewrites the paths of the clean checkout in use, if any, to the same paths in the worktree.
// A Worker that reads the text knows only the worktree.
func (r *Runner) AsInWorktree(text string) string {
	if r.clean == nil {
		return text
	}
	return r.clean.AsInWorktree(text)
}

// RunCommand implements [flow.Tools.RunCommand].
func (r *Runner) RunCommand(ctx context.Context, command flow.Command) (flow.CommandResult, error) {
	result, err := r.Here().RunScriptAndUndo(ctx, execenv.Script{Command: command, Services: r.Recipe.Services}, r.Log)
	result = r.withWorktreePaths(result)
	r.Log.Keep(ctx, tasklog.Output, result.Output)
	return result, err
}

func (r *Runner) withWorktreePaths(result flow.CommandResult) flow.CommandResult {
	result.Output, result.Failure = r.AsInWorktree(result.Output), r.AsInWorktree(result.Failure)
	return result
}

// scriptOf returns a step of the recipe with the Tester's limits.
func (r *Runner) scriptOf(step recipe.Step) execenv.Script {
	command := flow.Command{Script: step.Script(), Timeout: r.Tester.Timeout, Silence: r.Tester.Silence}
	return execenv.Script{Command: command, Shown: step.Line()}
}

// runStep runs the script of a step, and reads its output if it fails.
func (r *Runner) runStep(ctx context.Context, step recipe.Step, script execenv.Script) (gate.Result, error) {
	ended, err := r.Here().RunScript(ctx, script, r.Log)
	result := gate.Result{Step: step, CommandResult: r.withWorktreePaths(ended)}
	if result.IsRed() && !result.OverLimit { // output that was cut short must not excuse it
		result.Report = testreport.Read(step.Run, result.Output, result.ExitStatus)
	}
	switch {
	case result.Network == flow.HostDown && script.Online: // whatever a package manager makes of the proxy's answer
		result.Report.Unreachable = true
	case result.Network == flow.HostClosed && result.Report.Unreachable: // no wait would open it
		result.Report.Unreachable, result.Report.CannotRun = false, true
	}
	return result, err
}

// RunSteps runs steps on a tree, in a clean checkout of its own. It implements [gate.Runner].
func (r *Runner) RunSteps(ctx context.Context, tree string, steps []recipe.Step) (results []gate.Result, err error) {
	err = r.UseCleanCheckout(ctx, flow.CleanCheckout{Tree: tree, SetUp: true}, func(workspace.CleanCheckout) (err error) {
		results, err = r.RunStepsHere(ctx, steps)
		return err
	})
	return results, err
}

// RunStepsHere runs steps, after the setups that they need, in the clean checkout that is in use.
func (r *Runner) RunStepsHere(ctx context.Context, steps []recipe.Step) ([]gate.Result, error) {
	results, err := r.runSetups(ctx, r.Recipe.SetupsFor(steps))
	if _, stopped := StoppingSetup(results); stopped {
		steps = nil
	}
	for i := 0; err == nil && i < len(steps); i++ {
		script := r.scriptOf(steps[i])
		if !r.Recipe.IsDetectedCheck(steps[i]) { // a linter needs no database
			script.Services = r.Recipe.Services
		}
		var result gate.Result
		result, err = r.runStep(ctx, steps[i], script)
		results = append(results, result)
	}
	if len(results) > 0 {
		r.Log.Keep(ctx, tasklog.Output, mostTelling(results).Output)
	}
	return results, err
}

// mostTelling returns the last result that is red, or else the last of all.
func mostTelling(results []gate.Result) gate.Result {
	for _, result := range slices.Backward(results) {
		if result.IsRed() {
			return result
		}
	}
	return results[len(results)-1]
}

// Digest returns a short hash that stands for text, whatever secrets it holds.
func Digest(secrets *redact.Secrets, text string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(secrets.Clean(text))))
}
