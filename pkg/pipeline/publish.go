package pipeline

import (
	"cmp"
	"context"
	"strings"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

func (s *step) publish(ctx context.Context) (flow.Outcome, error) {
	if stage := s.nextStage(); stage != stagePublish {
		return next(stage, "not yet: the "+stage+" has to pass it first"), nil
	}
	publication := flow.Publication{
		Tree: s.state.Run.Work.Tree, LeftOut: s.state.LeftOut.Files,
		Summary: cmp.Or(s.state.Summary, s.run.Text.Title), Checks: s.checks(), Replies: s.state.Run.Replies,
		Title: s.state.Title, IsFix: s.isBugFix(), Edits: s.state.Run.Edits,
	}
	if s.run.Repair != nil {
		publication.Summary = s.state.Summary
		s.state.endRepair()
	}
	if noted := strings.TrimSpace(describe(publication.LeftOut) + "\n" + s.state.Run.Work.Noted); noted != "" {
		s.report(task.EventNote, "Look closely:\n"+flow.Clip(noted, maxDetailBytes))
	}
	done := flow.Outcome{Kind: flow.Done, Summary: flow.Clip(publication.Summary, maxSummaryBytes)}
	return done, s.run.Publish(ctx, publication)
}

// checks says how the latest work stands with each gate, also one that is off.
func (s *step) checks() []task.Check {
	work := s.state.Run.Work
	review := task.Check{Gate: flow.GateReview, Passed: work.Review.approves(), Detail: "no verdict"}
	switch {
	case work.Review.approves():
		review.Detail = strings.TrimSuffix(approve+". "+flow.Clip(work.Review.Feedback, maxReasonBytes), ". ") +
			work.limitsOfReview()
	case work.Review != nil:
		review.Detail = work.Review.Verdict
	case work.CleanMerge:
		review.Detail = "not needed (git merged the base by itself)"
	case !s.Reviewer.Enabled:
		review.Detail = "not reviewed (the Reviewer is off)"
	}

	checks := append([]task.Check{review}, work.TestLines...)
	if len(work.TestLines) == 0 {
		checks = append(checks, task.Check{Gate: flow.GateTests, Detail: cmp.Or(s.run.Tests.WhyNot(), "not reached")})
	}
	if work.Proof != nil {
		checks = append(checks, work.Proof.Check())
	}
	return flow.JoinLines(checks, work.CheckLines, work.FormatLines)
}

// limitsOfReview says, on lines of their own, what the Reviewer was not shown.
func (c candidate) limitsOfReview() (limits string) {
	if c.LargeDiff {
		limits += "\nThe diff was too large to show the Reviewer whole. It got the rest as a file to read."
	}
	if c.DocsUnreviewed {
		limits += "\nThe Documenter's edits came after the review."
	}
	return limits
}
