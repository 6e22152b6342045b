package pipeline

import (
	"cmp"
	"context"
	"fmt"

	"github.com/openswarm/openswarm/pkg/flow"
)

func (s *step) testCommand() string { return cmp.Or(s.Test, s.state.Run.DetectedTest) }

// whyNotTested returns "" if the tests are a gate.
func (s *step) whyNotTested() string {
	switch {
	case !s.Tester.Enabled:
		return "not tested (the Tester is off)"
	case s.testCommand() == "":
		return "not tested (the project has no test command)"
	}
	return ""
}

func (s *step) runTests(ctx context.Context, tree string) (flow.CommandResult, error) {
	return s.run.RunCommand(ctx, flow.Command{Script: s.testCommand(), Tree: tree, Timeout: s.Tester.Timeout, Silence: s.Tester.Silence})
}

func (s *step) test(ctx context.Context) (flow.Outcome, error) {
	run := &s.state.Run
	if failure, err := s.catchUpOnSetup(ctx); err != nil {
		return flow.Outcome{}, err
	} else if run.Work.TestFailure = failure; failure != nil {
		return s.failIteration(*failure), nil
	}
	result, err := s.runTests(ctx, run.Work.Tree)
	if err != nil {
		return flow.Outcome{}, err
	}
	if result.Failure == "" {
		run.Work.TestsPassed = true
		s.passed = append(s.passed, flow.Gate{Name: gateTests, Tree: run.Work.Tree})
		return next(s.nextStage(), "passed: "+s.testCommand()), nil
	}

	failure := problem{Kind: problemTests, Headline: fmt.Sprintf("`%s` failed (%s)", s.testCommand(), result.Failure), Detail: flow.Excerpt(result.Output, maxDetailBytes)}
	run.Work.TestFailure = &failure
	if !run.BaseTested && s.run.Repair == nil {
		return next(stageBaseline, failure.Headline), nil
	}
	return s.failIteration(failure), nil
}

// testBase follows a run's first red tests, to learn whether the change is to blame.
func (s *step) testBase(ctx context.Context) (flow.Outcome, error) {
	if err := s.learnOfBase(ctx); err != nil {
		return flow.Outcome{}, err
	}
	run := &s.state.Run
	outcome := s.failIteration(*run.Work.TestFailure)
	if outcome.Summary = "the tests pass on the base"; run.RedBase != "" {
		outcome.Summary = "the tests also fail on the base"
	}
	return outcome, nil
}

// learnOfBase runs the tests on the base, once in a run.
func (s *step) learnOfBase(ctx context.Context) error {
	run := &s.state.Run
	if run.BaseTested {
		return nil
	}
	result, err := s.runTests(ctx, s.run.BaseTree)
	if run.BaseTested = true; result.Failure != "" {
		run.RedBase = result.Failure + "\n" + flow.Excerpt(result.Output, maxDetailBytes/2)
	}
	return err
}
