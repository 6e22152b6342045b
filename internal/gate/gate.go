// Package gate decides whether a change passes a project's tests or checks. It tells the change's own
// failures from flakes, from those that the base has too, and from outages.
package gate

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/testreport"
	"github.com/openswarm/openswarm/pkg/flow"
)

// maxRuns is how often a step runs on one change, outages aside: twice if it is red, and once more if only flakes remain.
const maxRuns = 3

// Result is how one setup, suite or check has ended.
type Result struct {
	Step recipe.Step
	flow.CommandResult
	// Report is zero unless the step failed.
	Report testreport.Report
}

// IsRed reports whether the step failed.
func (r Result) IsRed() bool { return r.Failure != "" }

// id tells a step from all others of its recipe.
type id struct {
	inSetup    bool
	name, line string
}

func (r Result) id() id { return id{inSetup: r.InSetup, name: r.Step.Name, line: r.Step.Line()} }

// Runner runs steps on a tree, in a clean checkout of their own and after the setups that they need. It
// returns the result of each that ran, setups first. A failed setup ends the run, unless it was detected.
type Runner func(ctx context.Context, tree string, steps []recipe.Step) ([]Result, error)

// Judge judges changes to one base. It is not safe for concurrent use.
type Judge struct {
	Run      Runner
	BaseTree string
	// MainSuite is the one step that must pass even though it was detected.
	MainSuite recipe.Step
	// PublishOnRedBase lets a test fail that also fails, by name, on the base.
	PublishOnRedBase bool
	// BaseIsBroken says that the change is meant to mend the base, so nobody needs to be told that the base is red.
	BaseIsBroken bool
	// KnownFlakes are the names of tests that have both failed and passed on other changes.
	KnownFlakes []string

	onBase map[id]Result
}

// Change is a tree to judge.
type Change struct {
	Tree string
	// EditedTests are the declared names of the tests that the change adds or edits.
	EditedTests []string
}

// Standing is what a step's runs amount to.
type Standing int

// The standings.
const (
	Passed Standing = iota
	// Excused means that only tests failed which also fail on the base.
	Excused
	// Skipped means that the step was detected, and is red or cannot run on the base too.
	Skipped
	Failed
	// Unreachable means that the step could not download what it needs, on the base either.
	Unreachable
)

// Judgement is the standing of one step, with its last result on the change.
type Judgement struct {
	Result
	Standing Standing
	// Base is the step's result on the base, if that result was needed.
	Base Result
	// Flakes are the tests that failed in one run and not in another. Flaked is also set if they have no names.
	Flakes []testreport.Failure
	Flaked bool
	// OwnFlake says that one of the Flakes is a test that the change adds or edits.
	OwnFlake bool
}

// Judge runs steps on a change, and as often again as it takes to say whose fault a failure is.
func (j *Judge) Judge(ctx context.Context, change Change, steps []recipe.Step) (Verdict, error) {
	var verdict Verdict
	for run := 1; len(steps) > 0; run++ {
		results, err := j.Run(ctx, change.Tree, steps)
		if err != nil {
			return nil, err
		}
		verdict = verdict.with(results, change)
		if err := j.excuse(ctx, verdict, steps, j.mayBeExcused); err != nil {
			return nil, err
		}
		again := j.toRunAgain(verdict, steps, run)
		if len(again) == 0 {
			break
		}
		steps = again
	}
	isCompared := func(judged Judgement) bool { return !j.BaseIsBroken || judged.Report.Unreachable }
	if err := j.excuse(ctx, verdict, steps, isCompared); err != nil || !slices.ContainsFunc(verdict, mayHaveMetOutage) {
		return verdict, err
	}
	results, err := j.Run(ctx, change.Tree, steps)
	if err != nil {
		return nil, err
	}
	verdict = verdict.with(results, change)
	return verdict, j.excuse(ctx, verdict, steps, isCompared)
}

// mayHaveMetOutage reports whether a download has failed on the change alone.
// The registry may have come back just before the base was tried, so such a step gets a last run.
func mayHaveMetOutage(judged Judgement) bool {
	return judged.Standing == Failed && judged.IsRed() && judged.IsUnreachable() && !judged.Base.IsRed()
}

// isOptional reports whether a step counts only if it is green on the base.
func (j *Judge) isOptional(r Result) bool {
	isMain := !r.InSetup && r.Step.Is(j.MainSuite)
	return r.Step.Origin == recipe.Detected && !isMain
}

// mayBeExcused reports whether the base's result could spare a red step its second run.
func (j *Judge) mayBeExcused(judged Judgement) bool {
	return j.isOptional(judged.Result) || judged.Report.NoTests || (j.PublishOnRedBase && judged.Report.Complete)
}

// excuse compares the chosen failures with the base,
// and changes the standing of each failure that the change did not cause.
func (j *Judge) excuse(ctx context.Context, verdict Verdict, ran []recipe.Step, chosen func(Judgement) bool) error {
	var compared []*Judgement
	var unknown []recipe.Step
	for i := range verdict {
		judged := &verdict[i]
		if judged.Standing != Failed || !judged.IsRed() || !chosen(*judged) {
			continue
		}
		compared = append(compared, judged)
		switch base, known := j.onBase[judged.id()]; {
		case known && (base.IsRed() || !judged.IsUnreachable()): // else a registry may have gone down since
		case judged.InSetup: // a setup runs only for the sake of a step
			unknown = append(unknown, ran...)
		default:
			unknown = append(unknown, judged.Step)
		}
	}
	if len(unknown) > 0 {
		if _, err := j.RunOnBase(ctx, withoutRepeats(unknown)); err != nil {
			return err
		}
	}
	for _, judged := range compared {
		judged.Base = j.onBase[judged.id()]
		judged.Standing = j.standingBeside(judged.Result, judged.Base)
	}
	return nil
}

func withoutRepeats(steps []recipe.Step) (distinct []recipe.Step) {
	for _, step := range steps {
		if !slices.ContainsFunc(distinct, step.Is) {
			distinct = append(distinct, step)
		}
	}
	return distinct
}

// RunOnBase runs steps on the base, and remembers their results.
// A step that a failed setup kept from running gets that setup's result.
func (j *Judge) RunOnBase(ctx context.Context, steps []recipe.Step) ([]Result, error) {
	results, err := j.Run(ctx, j.BaseTree, steps)
	if err != nil {
		return nil, err
	}
	if j.onBase == nil {
		j.onBase = map[id]Result{}
	}
	for _, step := range steps {
		j.onBase[Result{Step: step}.id()] = results[len(results)-1]
	}
	for _, result := range results {
		j.onBase[result.id()] = result
	}
	return results, nil
}

// Skips reports whether a step is known to count for nothing on this base.
func (j *Judge) Skips(step recipe.Step) bool {
	result := Result{Step: step}
	base := j.onBase[result.id()]
	return j.isOptional(result) && base.IsRed() && !base.Report.NoTests
}

// standingBeside returns the standing of a red result, given the same step's result on the base.
func (j *Judge) standingBeside(red, base Result) Standing {
	switch {
	case !base.IsRed(), base.Report.NoTests && !red.Report.NoTests:
		return Failed
	case j.isOptional(red), red.Step.Origin == recipe.Detected && red.Report.NoTests && base.Report.NoTests:
		return Skipped
	case red.IsUnreachable() && base.IsUnreachable():
		return Unreachable
	case j.PublishOnRedBase && red.Report.Complete && len(red.Report.Failed) > 0 &&
		len(without(red.Report.Failed, base.Report.Failed)) == 0:
		return Excused
	}
	return Failed
}

// IsUnreachable reports whether a download failed, and not a test that uses the network.
func (r Result) IsUnreachable() bool { return r.Report.Unreachable && len(r.Report.Failed) == 0 }

// toRunAgain picks, from the steps that have just run, the ones that deserve another run.
func (j *Judge) toRunAgain(verdict Verdict, ran []recipe.Step, runs int) (again []recipe.Step) {
	for _, judged := range verdict {
		switch {
		case judged.Standing != Failed, !judged.IsRed(), judged.OwnFlake, runs == maxRuns:
		case judged.InSetup && runs == 1:
			return ran
		case runs == 1, j.failsOnlyByFlakes(judged):
			again = append(again, judged.Step)
		}
	}
	return again
}

func (j *Judge) failsOnlyByFlakes(judged Judgement) bool {
	suspects := without(judged.Report.Failed, judged.Flakes)
	if j.PublishOnRedBase {
		suspects = without(suspects, judged.Base.Report.Failed)
	}
	isSteady := func(test testreport.Failure) bool { return !slices.Contains(j.KnownFlakes, test.Name) }
	return judged.Report.Complete && len(judged.Report.Failed) > 0 && !slices.ContainsFunc(suspects, isSteady)
}

// without returns the tests that are not, by name, among others.
func without(tests, others []testreport.Failure) []testreport.Failure {
	names := map[string]bool{}
	for _, other := range others {
		names[other.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(tests), func(test testreport.Failure) bool { return names[test.Name] })
}
