package workflow

import (
	"context"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/flow/proof"
)

// isBugFix goes by the task's title and by the workflow's id, such as bug-fix, since a workflow has no Draft to say.
func (s *stage) isBugFix() bool {
	return flow.SoundsLikeBug(s.run.Text.Title) || flow.SoundsLikeBug(s.ID)
}

func (s *stage) needsProof() bool { return s.Prove && s.isBugFix() }

// currentProof returns the proof of the work as it now is, or nil if it has none.
func (g *gates) currentProof(tree string) *proof.Result {
	if g.ProofTree != tree {
		return nil
	}
	return g.Proof
}

// proofIsSettled reports whether the proof lets the work be published.
func (s *stage) proofIsSettled() bool {
	result := s.state.currentProof(s.state.tree())
	return !s.needsProof() || (result != nil && !result.NeedsConsent(s.RequireProof))
}

// askAgainAboutProof keeps a request for consent from passing for the consent, once a person has done something else.
func (g *gates) askAgainAboutProof() {
	if g.Proof != nil {
		g.Proof.Asked = false
	}
}

// prove runs a bug fix's tests without the fix. If the work has to go back or wait, the stage ends with the outcome.
func (s *stage) prove(ctx context.Context, findings flow.Findings) (outcome flow.Outcome, stopped bool, err error) {
	tree := s.state.tree()
	result := s.state.currentProof(tree)
	if result == nil {
		result, err = proof.Try(ctx, s.run, proof.Change{
			Tree: tree, TestFiles: findings.TestFiles, GoneTestFiles: findings.GoneTestFiles, NewTests: findings.NewTests,
		})
		if err != nil {
			return outcome, false, err
		}
		s.state.Proof, s.state.ProofTree = result, tree
	}
	switch {
	case result.WorthAnotherTry(s.RequireProof) && !s.state.ProofSentBack && s.editor() >= 0:
		// The work has passed its gates, so this costs no retry.
		s.state.ProofSentBack = true
		s.returnToEditor("Prove the fix with a test", "The fix was not proved: "+result.Detail+".\n"+proof.Advice)
		return s.next("back to " + s.current().ID + ", since the proof " + result.String()), true, nil
	case result.NeedsConsent(s.RequireProof):
		result.Asked = true
		return s.ask("the proof "+result.String(), result.Reason()), true, nil
	}
	return outcome, false, nil
}
