// Package proof shows that a bug fix's tests fail without the fix. Every flow that makes new work proves it this way.
package proof

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// A proof names up to maxNamedTests failing tests, with up to maxNameBytes of each name.
const maxNamedTests, maxNameBytes = 5, 160

// Advice tells the agent whose fix was not proved what to do.
const Advice = "The change has passed its other checks. To prove a fix, the pipeline runs the change's tests on the " +
	"code as it was, where they must build, use nothing that the fix adds, and fail because of the bug. " +
	"Add or correct a test so that it does, in a file of the tests that the test command runs. " +
	"If no test can show this bug, leave the files as they are and say why."

// Change is a fix that has passed the tests. Its lists are as in [flow.Findings].
type Change struct {
	Tree                               string
	TestFiles, GoneTestFiles, NewTests []string
}

// Result is what came of running a change's tests without the rest of it. Flows store it.
type Result struct {
	Shown  bool   `json:"shown,omitempty"`
	Detail string `json:"detail"`
	// Mendable says that the change's author could do better with other tests,
	// and Hollow says that its tests passed without the fix.
	Mendable bool `json:"mendable,omitempty"`
	Hollow   bool `json:"hollow,omitempty"`
	// Asked says that a person has been asked whether to go on without proof.
	Asked bool `json:"asked,omitempty"`
	// Settled says that the run has moved on past the proof.
	Settled bool `json:"settled,omitempty"`
}

func (r *Result) String() string {
	if r.Shown {
		return "fails before, passes after: " + r.Detail
	}
	return "could not be shown: " + r.Detail
}

// Check returns what reports say of the result.
func (r *Result) Check() task.Check {
	return task.Check{Gate: "proof", Passed: r.Shown, Detail: r.String()}
}

// WorthAnotherTry reports whether the change should go back to its author, who gets one such try in a task.
func (r *Result) WorthAnotherTry(required bool) bool { return r.Hollow || required && r.Mendable }

// NeedsConsent reports whether a person has yet to be asked before the change is published.
func (r *Result) NeedsConsent(required bool) bool { return required && !r.Shown && !r.Asked }

// Reason is what a task says while it waits for that consent.
func (r *Result) Reason() task.Reason {
	return task.Reasonf(task.ReasonNoProof, "The project requires proof of a bug fix, and that %s.", r)
}

// WithoutTests returns the result for a change that leaves nothing to run, and nil for any other.
func WithoutTests(tests flow.Tests, change Change) *Result {
	switch {
	case tests.WhyNot() != "":
		return &Result{Detail: "the change is " + tests.WhyNot()}
	case len(change.TestFiles) == len(change.GoneTestFiles):
		return &Result{Detail: "the change adds or changes no file of the tests", Mendable: true}
	}
	return nil
}

// Try runs the change's tests on the base of the run.
func Try(ctx context.Context, run flow.Run, change Change) (*Result, error) {
	if result := WithoutTests(run.Tests, change); result != nil {
		return result, nil
	}
	testsAlone, err := run.Graft(ctx, change.Tree, change.TestFiles)
	if err != nil || testsAlone == change.Tree {
		return &Result{Detail: "the change has nothing but tests"}, err
	}
	result, err := run.RunTests(ctx, testsAlone, change.TestFiles)
	if err != nil || result.Failure == "" {
		return &Result{Detail: "its tests also pass without the rest of the change", Mendable: true, Hollow: true}, err
	}
	if result.InSetup {
		return &Result{Detail: "the setup fails without the rest of the change, so the tests could not run"}, nil
	}
	tests, testsErr := run.Diff(ctx, run.BaseTree, testsAlone)
	fix, fixErr := run.Diff(ctx, testsAlone, change.Tree)
	if err := errors.Join(testsErr, fixErr); err != nil {
		return nil, err
	}
	withoutFix := trial{output: flow.Excerpt(result.Output, math.MaxInt), testsPatch: tests.Patch, fixPatch: fix.Patch}
	if failed := withoutFix.failedAmong(change.NewTests); len(failed) > 0 {
		failed = failed[:min(len(failed), maxNamedTests)]
		for i, name := range failed {
			failed[i] = flow.Clip(name, maxNameBytes)
		}
		return &Result{Shown: true, Detail: strings.Join(failed, ", ")}, nil
	}
	if withoutFix.lacksCode() {
		return &Result{
			Detail:   "its tests do not build or run without code that the change adds, which says nothing of the bug",
			Mendable: true,
		}, nil
	}
	return byCommand(ctx, run, change, result.Script)
}

// byCommand judges a failed test command whose output names no new test.
// The failure counts as proof only if nothing else explains it.
func byCommand(ctx context.Context, run flow.Run, change Change, command string) (*Result, error) {
	onBase, err := run.RunTests(ctx, run.BaseTree, change.TestFiles)
	if err != nil || onBase.Failure != "" {
		return &Result{Detail: "the tests fail on the base even without the new ones"}, err
	}
	if len(change.GoneTestFiles) > 0 {
		without, err := run.Graft(ctx, change.Tree, change.GoneTestFiles)
		if err != nil {
			return nil, err
		}
		if result, err := run.RunTests(ctx, without, change.TestFiles); err != nil || result.Failure != "" {
			return &Result{Detail: "the base's tests fail for want of the test files that the change moves or deletes"}, err
		}
	}
	return &Result{Shown: true, Detail: fmt.Sprintf("`%s`, with the change's tests on the base", command)}, nil
}
