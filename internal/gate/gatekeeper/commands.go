package gatekeeper

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/gate"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/recipeexec"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// maxHoldOutput bounds the output of the base's tests in a reason.
	maxHoldOutput = 1500
	// maxFlakes is how many flaky tests are remembered for a project.
	maxFlakes = 100
)

// Judge returns the judge of the stage's checks and tests, which runs each in a clean checkout of its own.
func (k *Keeper) Judge() *gate.Judge {
	judge, suites, memory := k.Terms.judge, k.Terms.Recipe.Suites, k.Terms.Memory
	judge.Run, judge.KnownFlakes = k.Runner.RunSteps, memory.Flakes
	if len(suites) > 0 {
		main := slices.IndexFunc(suites, func(suite recipe.Step) bool { return suite.Name == memory.Preflight.MainSuite })
		judge.MainSuite = suites[max(main, 0)]
	}
	return judge
}

// CheckGate implements [flow.Tools.CheckGate].
func (k *Keeper) CheckGate(ctx context.Context, tree string) (flow.GateResult, error) {
	checks := k.Terms.Recipe.Checks
	verdict, _, err := k.judgeTree(ctx, tree, checks)
	result := flow.GateResult{Failure: verdict.Failure(), Lines: verdict.CheckLines()}
	if err == nil && result.Passed() {
		k.passed = append(k.passed, k.commandGate(flow.GateChecks, tree, checks))
	}
	return result, err
}

// TestGate implements [flow.Tools.TestGate].
func (k *Keeper) TestGate(ctx context.Context, tree string) (flow.GateResult, error) {
	suites := k.Terms.Recipe.Suites
	verdict, changed, err := k.judgeTree(ctx, tree, suites)
	if err != nil {
		return flow.GateResult{}, err
	}
	counted := verdict.Counted()
	uncovered := k.Terms.Recipe.Uncovered(counted, changed)
	result := flow.GateResult{Failure: verdict.Failure(), Lines: verdict.TestLines(uncovered)}
	if result.Passed() {
		result.Hold, err = k.testAsTheBaseWould(ctx, tree, counted)
	}
	if err == nil && result.Passed() {
		k.passed = append(k.passed, k.commandGate(flow.GateTests, tree, suites))
	}
	return result, err
}

// RunTests implements [flow.Tools.RunTests].
func (k *Keeper) RunTests(ctx context.Context, tree string, paths []string) (flow.CommandResult, error) {
	concerned := k.Terms.Recipe.Concerned(k.Terms.Recipe.Suites, paths)
	results, err := k.Runner.RunSteps(ctx, tree, slices.DeleteFunc(slices.Clone(concerned), k.Judge().Skips))
	if failed, stopped := recipeexec.StoppingSetup(results); stopped {
		return failed.CommandResult, err
	}
	var firstFailure flow.CommandResult
	var output strings.Builder
	for _, result := range results {
		if result.InSetup {
			continue
		}
		if firstFailure.Failure == "" {
			firstFailure = result.CommandResult
		}
		output.WriteString(result.Output)
	}
	firstFailure.Output = output.String()
	return firstFailure, err
}

// judgeTree puts a tree through the given steps, as far as its change concerns them. It also returns the changed paths.
func (k *Keeper) judgeTree(
	ctx context.Context, tree string, steps []recipe.Step,
) (verdict gate.Verdict, changed []string, err error) {
	changed, err = k.worktree().ChangedPaths(ctx, k.task().Progress.BaseTree, tree)
	if err != nil {
		return nil, nil, err
	}
	if len(changed) > 0 && !k.Base.TestsAll {
		steps = k.Terms.Recipe.Concerned(steps, changed)
	}
	report, err := k.Inspect(ctx, tree)
	if err != nil {
		return nil, nil, err
	}
	verdict, err = k.Judge().Judge(ctx, gate.Change{Tree: tree, EditedTests: report.EditedTests}, steps)
	if err != nil {
		return nil, nil, err
	}
	if cause, isOutage := verdict.Outage(); isOutage {
		return nil, nil, RegistryOutage(cause.Result)
	}
	return verdict, changed, k.rememberFlakes(ctx, verdict.Flakes())
}

// RegistryOutage returns the error of a stage whose command could not download something, on the base too.
func RegistryOutage(cause gate.Result) *flow.StageError {
	return &flow.StageError{
		Reason: task.Reasonf(task.ReasonOutage, "A download has failed, on the base too: %s", gate.Summary(cause)),
	}
}

func (k *Keeper) rememberFlakes(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	return k.Engine.UpdateQuietly(ctx, func(tx *engine.Txn) error {
		return tx.EditProjectMemory(ctx, k.task().Scope(), func(memory *store.ProjectMemory) {
			for _, name := range names {
				name = tx.Secrets.Clean(name)
				memory.Flakes = slices.DeleteFunc(memory.Flakes, func(known string) bool { return known == name })
				memory.Flakes = append(memory.Flakes, name)
			}
			memory.Flakes = memory.Flakes[max(len(memory.Flakes)-maxFlakes, 0):]
		})
	})
}

// testAsTheBaseWould runs suites again if tree edits how they are run, with those edits undone.
// It returns the reason to ask a person, or the zero reason.
func (k *Keeper) testAsTheBaseWould(ctx context.Context, tree string, suites []recipe.Step) (task.Reason, error) {
	report, err := k.Inspect(ctx, tree)
	if err != nil || len(report.RunnerEdits) == 0 {
		return task.Reason{}, err
	}
	var edited, stamps []string
	var findings []flow.Finding
	var restored []guard.File
	for _, edit := range report.RunnerEdits {
		edited = append(edited, edit.Path)
		stamps = append(stamps, edit.Stamp)
		findings = append(findings, edit.Finding)
		if edit.Restored.Path != "" {
			restored = append(restored, edit.Restored)
		}
	}
	undone, err := k.worktree().Rewrite(ctx, tree, edited, restored)
	if err != nil {
		return task.Reason{}, err
	}
	k.Runner.Log.Printf("The change edits how the tests are run, so they run again in the base's way.\n")
	verdict, err := k.Judge().Judge(ctx, gate.Change{Tree: undone}, suites)
	failure := verdict.Failure()
	if err != nil || failure.Headline == "" {
		return task.Reason{}, err
	}
	lead := fmt.Sprintf(
		"The tests pass only by the change's own edits to how they are run. With those undone, %s.\n%s\nThe edits:",
		failure.Headline, flow.Excerpt(failure.Detail, maxHoldOutput))
	return k.askToAllow(ctx, lead, findings, stamps)
}
