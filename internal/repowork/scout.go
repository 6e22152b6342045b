package repowork

import (
	"context"
	"fmt"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/gate"
	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/recipe/scout"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

const (
	// stageScout asks an agent for another recipe, and tries it.
	// The result is kept for the project, so that the project's other tasks pay for no second search.
	stageScout = scout.Role
	// maxProposals is how many proposals are tried for one recipe and its lock files.
	maxProposals = 3
)

// beginScouting starts the search for another recipe, after a preflight in which a guessed recipe could not run.
func (s *Stage) beginScouting(found gate.Preflight, key preflightKey) executor.Conclusion {
	secrets, guessed := s.Engine.Secrets, s.runner.Recipe
	guess := scout.Attempt{
		Proposal: scout.Proposal{
			Setup: gatekeeper.Describe(secrets, guessed.Setups), Test: gatekeeper.Describe(secrets, guessed.SuitesWithTests()),
		},
		Failure: secrets.Clean(found.Obstacle()),
	}
	return goOnScouting("the recipe cannot run on the base", func(scouting *store.Scouting) {
		if scouting.Key != key.digest {
			*scouting = store.Scouting{Key: key.digest, Failed: []scout.Attempt{guess}}
		}
		scouting.Failed[0] = guess
	})
}

// goOnScouting ends a stage with what it has learnt. Once the search is over, the task waits for a person.
func goOnScouting(summary string, learn func(*store.Scouting)) executor.Conclusion {
	return func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
		var scouting store.Scouting
		err := tx.EditProjectMemory(ctx, t.Path, func(memory *store.ProjectMemory) {
			learn(&memory.Scouting)
			scouting = memory.Scouting
		})
		if err != nil {
			return err
		}
		if err := executor.FinishStage(ctx, tx, t, summary, stageScout); err != nil {
			return err
		}
		offer, advice := scouting.Offer, adviceOnRecipe
		switch {
		case offer.Test != "":
			t.Progress.Offered = config.Recipe{Setup: offer.Setup, Test: offer.Test}
			advice = fmt.Sprintf("An agent proposes this recipe, which does run there. It says: %s\n  setup: %s\n  test: %s",
				offer.Reason, offer.Setup, offer.Test)
		case !scouting.GaveUp && len(scouting.Failed) <= maxProposals:
			return nil
		}
		return tx.ParkAndForgetRun(ctx, t, reasonCannotTest(scouting.Failed[0].Failure, advice))
	}
}

// scout does the stage [stageScout].
func (s *Stage) scout(ctx context.Context) (executor.Conclusion, error) {
	proposal, failure, err := s.askScout(ctx)
	if err == nil && failure == "" && proposal.Test != "" {
		failure, err = s.tryProposal(ctx, proposal)
	}
	switch {
	case err != nil:
		return nil, err
	case failure != "":
		attempt := scout.Attempt{Proposal: proposal, Failure: s.Engine.Secrets.Clean(failure)}
		return goOnScouting("proposed nothing that runs", func(search *store.Scouting) {
			search.Failed = append(search.Failed, attempt)
		}), nil
	case proposal.Test == "":
		summary := "sees no way: " + markdown.Line(proposal.Reason, maxSummaryLength)
		return goOnScouting(summary, func(search *store.Scouting) { search.GaveUp = true }), nil
	}
	return goOnScouting("proposed a recipe that runs", func(search *store.Scouting) { search.Offer = proposal }), nil
}

// askScout returns a proposal, or else what was wrong with the agent's turn. The Draft's runtime plays the scout.
func (s *Stage) askScout(ctx context.Context) (proposal scout.Proposal, flaw string, err error) {
	request, err := scout.Request(s.Keeper.Terms.Memory.Scouting.Failed)
	if err != nil {
		return proposal, "", err
	}
	role := s.Roles.Draft
	request.Model, request.Timeout, request.Silence = role.Model, role.Timeout, role.Silence
	tools := &tools{Stage: s}
	var reply agent.Result
	base := flow.CleanCheckout{Tree: s.Task.Progress.BaseTree, ForAgent: true}
	_, err = tools.inCleanCheckout(ctx, base, func() (err error) {
		reply, err = tools.callAgent(ctx, flow.AgentCall{Adapter: role.Adapter, Request: request})
		return err
	})
	if message, failed := flow.FailedAs(err, agent.FailedWork); failed {
		return proposal, "The agent's turn failed: " + markdown.Line(message, maxSummaryLength), nil
	}
	proposal, flaw = scout.Read(reply)
	return proposal, flaw, err
}

// tryProposal runs a proposal on the base, as it would run once adopted. It returns why it does not work, or "".
func (s *Stage) tryProposal(ctx context.Context, proposal scout.Proposal) (failure string, err error) {
	settled := s.Keeper.Terms
	defer s.useTerms(settled)
	gates := settled.Gates
	gates.Adopted = config.Recipe{Setup: proposal.Setup, Test: proposal.Test}
	proposed, err := s.run.terms.Load(ctx, s.termsRequest(settled.Memory), gates)
	if err != nil {
		return "", err
	}
	s.useTerms(proposed)
	found, _, err := s.tryOnBase(ctx)
	if err != nil {
		return "", err
	}
	if len(found.Obstacles) > 0 {
		return found.Obstacle(), nil
	}
	// A command that is red and names no test has not shown that it runs any.
	if tests := found.Results[len(found.Results)-1]; tests.IsRed() && len(tests.Report.Failed) == 0 {
		return gate.Summary(tests), nil
	}
	return "", nil
}
