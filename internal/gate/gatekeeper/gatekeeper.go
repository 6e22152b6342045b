// Package gatekeeper holds a task's work to its gates, for every kind of task alike. It settles which gates apply,
// puts trees through the guards, the checks and the tests when a flow asks, and has the last word on what may be
// published: [Keeper.Admit] goes by the stored record of passed gates, whatever the flow believes.
package gatekeeper

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/recipeexec"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// Base describes what a task's work builds on. The zero value is a commit of the project's own.
type Base struct {
	// Inherited says that the base holds an agent's work, as the base of a repair or a subtask does.
	Inherited bool
	// Broken says that the work is to mend the base.
	Broken bool
	// RecipeCommit, if set, is the commit from which the recipe is read,
	// since a merge may have left conflict markers in the base's recipe.
	RecipeCommit string
	// TestsAll says that the base has changes of its own that nothing has tested, so that every suite is concerned.
	TestsAll bool
	// Merge, if it has conflicts, has left their markers in the files. Ours is the merge's first parent.
	Merge mirror.Merge
	Ours  string
}

// Rule is a gate that only looks at a tree.
// It runs with the guards: whenever a flow asks for the guards, and again before anything is published.
type Rule struct {
	Name string
	// Refuse returns what keeps a tree from being published. The Worker is told to mend it.
	Refuse func(ctx context.Context, change Change) ([]flow.Finding, error)
}

// Declare implements [config.Integration], so that a rule is a line in the list of integrations.
func (Rule) Declare(*config.Catalog) {}

// Change is what a [Rule] looks at: the difference from BaseTree to Tree.
type Change struct {
	Worktree       *workspace.Worktree
	BaseTree, Tree string
	Base           Base
}

// Keeper holds the work of one stage to its gates. It is not safe for concurrent use.
type Keeper struct {
	Engine *engine.Engine
	Runner *recipeexec.Runner
	Terms  Terms
	Base   Base
	// Verdicts names the gates that an agent must have passed on a tree.
	Verdicts func(tree string) []string
	// Note stores an edit to the task in the middle of the stage.
	Note func(ctx context.Context, edit func(*store.Task) error) error

	// passed has the trees that have passed the checks or the tests in this stage.
	passed []flow.Gate
	// inspected is the guards' last report, which several steps of a stage ask for.
	inspected inspection
}

func (k *Keeper) task() *store.Task             { return k.Runner.Env.Task }
func (k *Keeper) worktree() *workspace.Worktree { return k.Runner.Env.Worktree }

// commandGate returns the checks or the tests as a gate that a tree has passed.
func (k *Keeper) commandGate(name, tree string, steps []recipe.Step) flow.Gate {
	return flow.Gate{Name: name, Tree: tree, Judge: Describe(k.Engine.Secrets, steps)}
}

// Passed returns the gates to record with a stage's outcome. It takes the flow's word for the claimed gates,
// except for the checks and the tests, which count only if the keeper has seen them pass.
// lastJudge is the agent or command that last ran.
func (k *Keeper) Passed(claimed []flow.Gate, lastJudge string) []flow.Gate {
	passed := slices.Clone(k.passed)
	for _, gate := range claimed {
		if gate.Name != flow.GateTests && gate.Name != flow.GateChecks {
			gate.Judge = k.Engine.Secrets.Clean(cmp.Or(gate.Judge, lastJudge))
			passed = append(passed, gate)
		}
	}
	return passed
}

// Admitted is finished work that has passed every gate. Only [Keeper.Admit] makes one.
type Admitted struct {
	flow.Publication
	// Noted has the findings that the pull request is to point out.
	Noted []flow.Finding
}

// Admit refuses a tree that lacks one of the gates which the engine requires. It then asks the guards again,
// whether or not the flow has.
func (k *Keeper) Admit(ctx context.Context, p flow.Publication) (Admitted, error) {
	passed, err := k.Engine.Store.PassedGates(ctx, k.task().ID, p.Tree)
	if err != nil {
		return Admitted{}, err
	}
	for _, required := range k.required(p.Tree) {
		satisfies := func(gate flow.Gate) bool {
			return gate.Name == required.Name && (required.Judge == "" || gate.Judge == required.Judge)
		}
		if !slices.ContainsFunc(passed, satisfies) {
			return Admitted{}, fmt.Errorf(
				"refused to publish the tree %s, which has not passed its %s gate", p.Tree, required.Name)
		}
	}
	findings, err := k.Guard(ctx, p.Tree)
	switch {
	case err != nil:
		return Admitted{}, err
	case len(findings.Refused) > 0:
		refusal := flow.NeedsPerson(task.ReasonPublishDenied,
			"The change holds what cannot be published:\n%s", ListFindings(findings.Refused))
		refusal.Reason.Actions = []task.Action{task.Resume.To("have the Worker mend it", k.task().ID).WithText()}
		return Admitted{}, refusal
	case findings.Hold.Code != "":
		return Admitted{}, &flow.StageError{Recovery: flow.AskPerson, Reason: findings.Hold}
	}
	return Admitted{Publication: p, Noted: slices.Concat(p.LeftOut, findings.Noted)}, nil
}

// required returns the gates that a tree must have passed. A gate that names a Judge counts only with that judge.
func (k *Keeper) required(tree string) (gates []flow.Gate) {
	for _, name := range k.Verdicts(tree) {
		gates = append(gates, flow.Gate{Name: name})
	}
	if checks := k.Terms.Recipe.Checks; len(checks) > 0 {
		gates = append(gates, k.commandGate(flow.GateChecks, tree, checks))
	}
	if suites := k.Terms.Recipe.Suites; len(suites) > 0 {
		gates = append(gates, k.commandGate(flow.GateTests, tree, suites))
	}
	return gates
}
