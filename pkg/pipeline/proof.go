package pipeline

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/flow/proof"
)

func (s *step) needsProof() bool {
	return s.Prove && s.run.Repair == nil && s.state.Run.Work.Tree != s.run.BaseTree && s.isBugFix()
}

func (s *step) isBugFix() bool {
	if draft := s.state.Draft; draft != nil && draft.BugFix != nil {
		return *draft.BugFix
	}
	return flow.SoundsLikeBug(s.run.Text.Title)
}

// settleProof reports whether the proof stage can be skipped, because nothing has to be run or asked.
func (s *step) settleProof() (settled bool) {
	work := &s.state.Run.Work
	if work.Proof == nil {
		work.Proof = proof.WithoutTests(s.run.Tests, work.change())
	}
	return work.Proof != nil && (work.Proof.Settled || !s.RequireProof && !s.sendsBack(work.Proof))
}

// change returns the candidate as the proof takes it.
func (c candidate) change() proof.Change {
	return proof.Change{Tree: c.Tree, TestFiles: c.TestFiles, GoneTestFiles: c.GoneTestFiles, NewTests: c.NewTests}
}

func (s *step) sendsBack(p *proof.Result) bool {
	return !s.state.ProofSentBack && p.WorthAnotherTry(s.RequireProof)
}

func (s *step) prove(ctx context.Context) (_ flow.Outcome, err error) {
	work := &s.state.Run.Work
	if work.Proof == nil {
		work.Proof, err = proof.Try(ctx, s.run, work.change())
		if err != nil {
			return flow.Outcome{}, err
		}
	}
	p := work.Proof
	switch {
	case s.sendsBack(p):
		// The work has passed its gates, so this is no failed iteration, and the same files may come back.
		s.state.ProofSentBack = true
		s.state.Run.Trees = slices.DeleteFunc(s.state.Run.Trees, func(tree string) bool { return tree == work.Tree })
		s.remember(problem{Kind: problemProof, Headline: "the fix was not proved: " + p.Detail})
		return next(stageWorker, p.String()), nil
	case p.NeedsConsent(s.RequireProof):
		p.Asked = true
		return flow.Outcome{Kind: flow.Ask, Stage: stageProof, Summary: p.String(), Reason: p.Reason()}, nil
	}
	p.Settled = true
	return next(s.nextStage(), p.String()), nil
}
