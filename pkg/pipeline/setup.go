package pipeline

import (
	"cmp"
	"context"

	"github.com/openswarm/openswarm/pkg/flow"
)

// setup begins a run.
func (s *step) setup(ctx context.Context) (flow.Outcome, error) {
	s.state.Run = runState{}
	summary := cmp.Or(s.run.Tests.WhyNot(), "tests: "+s.run.Tests.Command)
	switch {
	case s.run.Repair != nil:
		return s.beginRepair(summary), nil
	case s.run.Submission != nil:
		s.takeSubmission()
		return s.handInAgain(ctx)
	case s.awaitsCombining():
		return next(stageCombined, summary), nil
	case s.run.Moved && s.run.Conflict == nil:
		return s.handInAgain(ctx)
	}

	if err := s.run.SetUp(ctx); err != nil {
		return flow.Outcome{}, err
	}
	if s.state.DraftedFor == s.textDigest() {
		return next(s.afterDraft(), summary), nil
	}
	s.state.Draft = nil
	if s.Draft.Enabled {
		return next(stageDraft, summary), nil
	}
	return next(stageWorker, summary), nil
}

// handInAgain sends the files through the gates as they are, with no Worker turn.
// They are a person's, or finished work that has moved onto another base.
func (s *step) handInAgain(ctx context.Context) (flow.Outcome, error) {
	tree, err := s.run.Snapshot(ctx)
	if err != nil {
		return flow.Outcome{}, err
	}
	s.state.Run.Work = candidate{Tree: tree}
	return s.handIn(ctx)
}
