package repowork

import (
	"context"

	"github.com/openswarm/openswarm/internal/gate"
	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
)

// What a stage does differently for a replay, and what the kind that grades one needs of a stage.

// memory returns what the task may know of its project. Of what came later, a replay has only the adopted recipe.
func (s *Stage) memory(ctx context.Context) (store.ProjectMemory, error) {
	memory, err := s.Engine.Store.ProjectMemory(ctx, s.Task.Scope())
	if err != nil || !s.Task.IsReplay() {
		return memory, err
	}
	present, err := s.Engine.Store.ProjectMemory(ctx, s.Task.Path)
	memory.Adopted = present.Adopted
	return memory, err
}

// unseal gives the stage's commands their project's network, until the function that it returns is called.
func (s *Stage) unseal() (seal func()) {
	was := s.runner.Env.Unsealed
	s.runner.Env.Unsealed = true
	return func() { s.runner.Env.Unsealed = was }
}

// provisionReplay gives a replay's agents what its base has downloaded, since they can download nothing themselves.
func (s *Stage) provisionReplay(ctx context.Context) error {
	if !s.Task.IsReplay() {
		return nil
	}
	if !s.Keeper.Terms.Gates.Tester && !s.buildsOnAgentsWork() { // so the preflight has run no test
		if err := s.WarmCaches(ctx); err != nil {
			return err
		}
	}
	return s.runner.LendSeed(ctx)
}

// withEveryTest calls use with the stage's recipe as it is with the Tester on.
func (s *Stage) withEveryTest(ctx context.Context, use func() error) error {
	settled := s.Keeper.Terms
	defer s.useTerms(settled)
	gates := settled.Gates
	gates.Tester = true
	terms, err := s.run.terms.Load(ctx, s.termsRequest(settled.Memory), gates)
	if err != nil {
		return err
	}
	s.useTerms(terms)
	return use()
}

// WarmCaches runs the recipe on the base, unless the caches of clean checkouts have been filled for it.
func (s *Stage) WarmCaches(ctx context.Context) error {
	return s.withEveryTest(ctx, func() error {
		key, err := s.preflightKey(ctx)
		if err == nil && s.needsSeed(key) {
			_, _, err = s.tryOnBase(ctx)
		}
		return err
	})
}

// RunSuites runs the suites that a tree's change concerns, whether or not the Tester is on. choose returns that tree.
// No agent may have a turn afterwards. The error tells of a registry that is down.
func (s *Stage) RunSuites(ctx context.Context, choose func() (tree string, err error)) (results []gate.Result, err error) {
	defer s.unseal()()
	err = s.withEveryTest(ctx, func() error {
		tree, err := choose()
		if err != nil {
			return err
		}
		changed, err := s.Worktree.ChangedPaths(ctx, s.Task.Progress.BaseTree, tree)
		suites := s.runner.Recipe.Concerned(s.runner.Recipe.Suites, changed)
		if err == nil && len(suites) > 0 {
			results, err = s.runner.RunSteps(ctx, tree, suites)
		}
		return err
	})
	for _, result := range results {
		if err == nil && result.IsRed() && result.Network == flow.HostDown && result.IsUnreachable() {
			return nil, gatekeeper.RegistryOutage(result)
		}
	}
	return results, err
}
