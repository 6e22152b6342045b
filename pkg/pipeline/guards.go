package pipeline

import (
	"context"
	"fmt"

	"github.com/openswarm/openswarm/pkg/flow"
)

// guard is a stage of its own only after the task has waited for a person.
// Otherwise the guards end the Worker's stage.
func (s *step) guard(ctx context.Context) (flow.Outcome, error) {
	findings, err := s.run.Guard(ctx, s.state.Run.Work.Tree)
	if err != nil {
		return flow.Outcome{}, err
	}
	return s.heed(findings), nil
}

// heed acts on the guards' findings: it sends the work back to the Worker, to a person, or on to the gates.
func (s *step) heed(findings flow.Findings) flow.Outcome {
	switch {
	case len(findings.Refused) > 0:
		return s.failIteration(problem{
			Kind: problemRefused, Headline: "the change held what cannot be published", Detail: describe(findings.Refused),
		})
	case findings.Hold.Code != "":
		return flow.Outcome{Kind: flow.Ask, Stage: stageGuards, Summary: "changed a protected path", Reason: findings.Hold}
	}
	work := &s.state.Run.Work
	work.Noted = describe(findings.Noted)
	work.TestFiles, work.GoneTestFiles, work.NewTests = findings.TestFiles, findings.GoneTestFiles, findings.NewTests
	return next(s.nextStage(), fmt.Sprintf("iteration %d: %s", s.state.Iteration, firstLine(s.state.Summary)))
}

func describe(findings []flow.Finding) string {
	var all []string
	for _, finding := range findings {
		all = append(all, finding.String())
	}
	return lines(all)
}
