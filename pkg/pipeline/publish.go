package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

func (s *step) publish(ctx context.Context) (flow.Outcome, error) {
	if stage := s.nextStage(); stage != stagePublish {
		return next(stage, "not yet: the "+stage+" has been turned on"), nil
	}
	publication := flow.Publication{
		Tree: s.state.Run.Work.Tree, TestCommand: s.testCommand(),
		Summary: cmp.Or(s.state.Summary, s.run.Text.Title), Checks: s.checks(), Replies: s.state.Run.Replies,
	}
	if s.run.Repair != nil {
		publication.Summary = s.state.Summary
		s.state.endRepair()
	}
	if s.needsReview() {
		publication.Gates = append(publication.Gates, gateReview)
	}
	if s.whyNotTested() == "" {
		publication.Gates = append(publication.Gates, gateTests)
	}
	if noted := s.state.Run.Work.Noted; noted != "" {
		s.report(task.EventNote, "Look closely:\n"+flow.Clip(noted, maxDetailBytes))
	}
	return flow.Outcome{Kind: flow.Done, Summary: publication.Summary}, s.run.Publish(ctx, publication)
}

// checks says how the latest work stands with each gate, also one that is off.
func (s *step) checks() []task.Check {
	work := s.state.Run.Work
	review := task.Check{Gate: gateReview, Passed: work.Review.approves(), Detail: "no verdict"}
	switch {
	case work.Review.approves():
		review.Detail = strings.TrimSuffix(approve+". "+flow.Clip(work.Review.Feedback, maxReasonBytes), ". ")
	case work.Review != nil:
		review.Detail = work.Review.Verdict
	case work.CleanMerge:
		review.Detail = "not needed (git merged the base by itself)"
	case !s.Reviewer.Enabled:
		review.Detail = "not reviewed (the Reviewer is off)"
	}

	tests := task.Check{Gate: gateTests, Passed: work.TestsPassed, Detail: cmp.Or(s.whyNotTested(), "not reached")}
	switch {
	case work.TestsPassed:
		tests.Detail = fmt.Sprintf("`%s` passed", s.testCommand())
	case work.TestFailure != nil:
		tests.Detail = work.TestFailure.Headline
	}
	checks := []task.Check{review, tests}
	if work.Proof != nil {
		checks = append(checks, task.Check{Gate: checkProof, Passed: work.Proof.Shown, Detail: work.Proof.String()})
	}
	return checks
}
