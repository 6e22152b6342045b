package repowork

import (
	"context"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/gate"
	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/toolcache"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// stagePreflight runs the recipe on the base, so that no agent is paid for work that could never be tested.
const stagePreflight = "preflight"

const (
	maxSummaryLength = 200

	adviceOnRecipe = "Install what is missing, or correct the project's setup, test or services, in the config or in " +
		config.RecipeFile + "."
	adviceOnLimit = "Raise that limit in the config, or have the project's command use less."
)

// preflightKey stands for a recipe together with the manifests and lock files of the base.
type preflightKey struct {
	digest       string
	hasManifests bool
}

func (s *Stage) preflightKey(ctx context.Context) (preflightKey, error) {
	manifests, err := s.Worktree.DigestOf(ctx, s.Task.Progress.BaseTree, toolcache.IsManifest)
	return preflightKey{digest: s.Keeper.Terms.Digest + manifests, hasManifests: manifests != ""}, err
}

func (s *Stage) needsSeed(key preflightKey) bool {
	return key.hasManifests && s.runner.NeedsSeed(key.digest)
}

// needsPreflight reports whether the preflight is due, as it is when the recipe or the lock files are new.
// While the base is red, it is due for each new base, so that a Worker is told what fails now.
func (s *Stage) needsPreflight(ctx context.Context) (bool, error) {
	progress, terms := s.Task.Progress, s.Keeper.Terms
	commands := len(terms.Recipe.SuitesWithTests()) + len(terms.Recipe.Checks) + len(terms.Recipe.SetupsFor(nil))
	if commands == 0 || s.buildsOnAgentsWork() || progress.StartAnyway || progress.Moved {
		return false, nil
	}
	key, err := s.preflightKey(ctx)
	last := terms.Memory.Preflight
	wasRed := last.Failing != "" && last.BaseTree != progress.BaseTree
	return last.Key != key.digest || wasRed || s.needsSeed(key), err
}

// tryOnBase runs the stage's recipe on the base. If the recipe can run, the caches of later gates are filled from it.
func (s *Stage) tryOnBase(ctx context.Context) (found gate.Preflight, key preflightKey, err error) {
	key, err = s.preflightKey(ctx)
	if err != nil {
		return found, key, err
	}
	defer s.unseal()()
	judge := s.Keeper.Judge()
	judge.Run = func(ctx context.Context, _ string, steps []recipe.Step) ([]gate.Result, error) {
		return s.runner.RunStepsHere(ctx, steps)
	}
	base := flow.CleanCheckout{Tree: s.Task.Progress.BaseTree, SetUp: true}
	err = s.runner.UseCleanCheckout(ctx, base, func(workspace.CleanCheckout) (err error) {
		found, err = judge.Preflight(ctx, s.runner.Recipe.Steps)
		if err == nil && len(found.Obstacles) == 0 && s.needsSeed(key) {
			s.runner.FillSeed(ctx, key.digest)
		}
		return err
	})
	return found, key, err
}

// preflight does the stage [stagePreflight]. If the recipe can run, the run goes on at the flow's first stage.
func (s *Stage) preflight(ctx context.Context) (executor.Conclusion, error) {
	found, key, err := s.tryOnBase(ctx)
	if err != nil {
		return nil, err
	}
	if len(found.Obstacles) > 0 {
		if found.IsOutage() || found.IsOverLimit() || !s.runner.Recipe.IsGuessed() || s.Task.IsReplay() {
			return nil, cannotTest(found)
		}
		return s.beginScouting(found, key), nil
	}
	failing := found.Failing(s.runner.Recipe.Steps)
	summary := "the recipe runs on the base"
	if failing != "" {
		summary += ", where " + failing
	}
	next := s.work.Flow().First()
	return func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
		err := tx.EditProjectMemory(ctx, t.Scope(), func(memory *store.ProjectMemory) {
			memory.Preflight = store.Preflight{
				Key: key.digest, BaseTree: t.Progress.BaseTree,
				MainSuite: found.MainSuite.Name, Failing: tx.Secrets.Clean(failing),
			}
		})
		if err != nil {
			return err
		}
		return executor.FinishStage(ctx, tx, t, markdown.Line(summary, maxSummaryLength), next)
	}, nil
}

// cannotTest returns the error of a recipe that cannot run on the base.
func cannotTest(found gate.Preflight) *flow.StageError {
	if found.IsOutage() {
		return gatekeeper.RegistryOutage(found.Obstacles[0])
	}
	advice := adviceOnRecipe
	if found.IsOverLimit() {
		advice = adviceOnLimit
	}
	return &flow.StageError{Recovery: flow.AskPersonAndEndRun, Reason: reasonCannotTest(found.Obstacle(), advice)}
}

func reasonCannotTest(obstacle, advice string) task.Reason {
	return task.Reasonf(task.ReasonCannotTest,
		"The project cannot be tested, even without a change: %s\n%s", obstacle, advice)
}
