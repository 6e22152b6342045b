package pipeline

import (
	"context"

	"github.com/openswarm/openswarm/pkg/flow"
)

// check runs the project's checks. They come before the Reviewer, so that no model is paid to find what a command can.
func (s *step) check(ctx context.Context) (flow.Outcome, error) {
	work := &s.state.Run.Work
	result, err := s.run.CheckGate(ctx, work.Tree)
	if err != nil {
		return flow.Outcome{}, err
	}
	work.ChecksPassed, work.CheckLines = result.Passed(), result.Lines
	if !result.Passed() {
		return s.failGate(result.Failure), nil
	}
	s.state.Run.RedBase = ""
	return next(s.nextStage(), "passed"), nil
}

func (s *step) test(ctx context.Context) (flow.Outcome, error) {
	work := &s.state.Run.Work
	result, err := s.run.TestGate(ctx, work.Tree)
	if err != nil {
		return flow.Outcome{}, err
	}
	if result.Hold.Code != "" {
		return flow.Outcome{
			Kind: flow.Ask, Stage: stageTester, Summary: "changed how the tests are run", Reason: result.Hold,
		}, nil
	}
	work.TestsPassed, work.TestLines = result.Passed(), result.Lines
	if !result.Passed() {
		return s.failGate(result.Failure), nil
	}
	s.state.Run.RedBase = ""
	return next(s.nextStage(), result.Lines[0].Detail), nil
}

func (s *step) failGate(failure flow.GateFailure) flow.Outcome {
	if s.run.Repair == nil { // its base is known to be broken
		s.state.Run.RedBase = flow.Clip(failure.RedBase, maxDetailBytes/2)
	}
	return s.failIteration(problem{Kind: problemTests, Headline: failure.Headline, Detail: failure.Detail})
}
