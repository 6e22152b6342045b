// Package repowork has the stages that all kinds of work in a repository share. It brings the task's worktree to its
// base, tries the project's recipe there before any agent is paid, and gives a flow its tools. Nothing gets out but
// through the gatekeeper. A kind says what is its own in a [Work].
package repowork

import (
	"cmp"
	"context"
	"fmt"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/recipeexec"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// Work is a kind's part in one stage. Only Flow and Publish are required.
type Work struct {
	// Flow returns the flow that the task follows.
	// When it is called, the stage's Project and Roles have all of the task's gates turned on.
	Flow func() flow.Flow
	// Describe adds what the kind knows to the flow's input.
	Describe func(ctx context.Context, run *flow.Run) error
	// Opener, if set, returns the task whose pull request this one works on, or the zero value.
	// The agents get that task's attachments too.
	Opener func(ctx context.Context) (store.Task, error)
	// Stages are the kind's own stages, which no flow does. They override any other stage of the same name.
	Stages map[string]func(ctx context.Context) (executor.Conclusion, error)

	// Ready brings the worktree to the run's base. If it is nil, the base is what ChooseBase returns.
	Ready func(ctx context.Context, start mirror.Start) (Prepared, error)
	// ChooseBase may replace the usual start. If it is nil, only the task's blockers do.
	ChooseBase func(ctx context.Context, usual mirror.Start) (Choice, error)
	Base       gatekeeper.Base
	// Fixture is laid out around each checkout of the stage.
	Fixture execenv.Fixture
	// Role returns the settings of the agent with the given name, and the names under which
	// the config may grant the agent the web. If Role is nil, each agent is one of the config's roles.
	Role func(name string) (settings config.ResolvedRole, grantNames []string)

	// Verdicts names the gates that an agent must have passed on a tree.
	// If it is nil, the only such gate is the review, when the Reviewer is on.
	Verdicts func(tree string) []string
	// Publish takes work that has passed every gate, and must be safe to repeat.
	Publish func(ctx context.Context, work gatekeeper.Admitted) (Finish, error)
	// MakesBranch says that Publish creates a branch for the task, so that origin's rules for its name apply.
	MakesBranch bool
	// PublishUnchanged, if set, takes a publication that has the base's own tree, and so has no gates to pass.
	PublishUnchanged func(ctx context.Context, p flow.Publication) (Finish, error)

	// Redirect, if set, may replace each outcome of the flow, and returns what is to be stored with it.
	Redirect func(flow.Outcome) (flow.Outcome, executor.Conclusion)
	// Also is as in [executor.Endings]. Fail, if set, replaces all that follows a failed run.
	Also executor.Conclusion
	Fail Finish
}

// Finish stores the end of a run with the given outcome. If it is nil, the executor stores the end.
type Finish func(ctx context.Context, tx *engine.Txn, t *store.Task, outcome flow.Outcome) error

func (finish Finish) with(outcome flow.Outcome) executor.Conclusion {
	if finish == nil {
		return nil
	}
	return func(ctx context.Context, tx *engine.Txn, t *store.Task) error { return finish(ctx, tx, t, outcome) }
}

// Stage is one stage of work in a repository.
type Stage struct {
	*executor.Stage
	Worktree *workspace.Worktree
	// Keeper has its Terms once the task has a base.
	Keeper *gatekeeper.Keeper

	run    *run
	work   Work
	runner *recipeexec.Runner
}

// NewRun returns the run of a kind. describe returns the kind's part in each stage.
func NewRun(describe func(context.Context, *Stage) (Work, error)) executor.Run {
	return &run{describe: describe}
}

// run has what the stages of one job keep for one another.
type run struct {
	describe func(context.Context, *Stage) (Work, error)
	worktree *workspace.Worktree
	// recovered says that the task's files are on this machine, and that nothing is left half done in them.
	recovered   bool
	terms       gatekeeper.Loader
	analysed    analysis
	conventions baseConventions
	// mirrorLosses counts the stages that were repeated because the mirror was lost.
	mirrorLosses int
}

func (r *run) newStage(base *executor.Stage) *Stage {
	env := base.Machine.Env(&base.Task)
	r.worktree = cmp.Or(r.worktree, env.Worktree) // a worktree remembers its last snapshot
	env.Worktree = r.worktree
	s := &Stage{Stage: base, Worktree: r.worktree, run: r}
	s.runner = &recipeexec.Runner{
		Env: env, Log: base.Log, Project: base.Project, Tester: base.Roles.Tester, Now: base.Engine.Now,
		OnTeardownFailed: s.alertOfTeardown,
	}
	s.Keeper = &gatekeeper.Keeper{Engine: base.Engine, Runner: s.runner, Note: base.Note, Verdicts: s.verdicts}
	return s
}

// RunStage implements [executor.Run].
func (r *run) RunStage(ctx context.Context, base *executor.Stage) (executor.Result, error) {
	s := r.newStage(base)
	mirrorID := s.Worktree.Mirror().ID()
	conclude, err := s.do(ctx)
	if err != nil {
		err = s.repeatIfMirrorLost(ctx, err, mirrorID)
	}
	return executor.Result{Edit: s.Keeper.Terms.Pin, Conclude: conclude}, err
}

func (s *Stage) do(ctx context.Context) (executor.Conclusion, error) {
	// Once a project has left the config, nothing says any more how its work is to be judged.
	if s.Engine.NeedsAllowedProject(&s.Task) && !s.Machine.Config().Allows(s.Task.Path) {
		return nil, &flow.StageError{Recovery: flow.Requeue, Reason: engine.ProjectNotAllowed(&s.Task)}
	}
	if err := s.restoreMirror(ctx); err != nil {
		return nil, err
	}
	if err := s.recoverOnce(ctx); err != nil {
		return nil, err
	}
	if readmit, err := s.reconsider(ctx); readmit != nil || err != nil {
		return readmit, err
	}
	if err := s.describeWork(ctx); err != nil {
		return nil, err
	}
	if s.Task.Stage != engine.StagePrepare {
		if err := s.settleTerms(ctx); err != nil {
			return nil, err
		}
	}
	if own := s.work.Stages[s.Task.Stage]; own != nil {
		return own(ctx)
	}
	switch s.Task.Stage {
	case engine.StagePrepare:
		return s.prepare(ctx)
	case stagePreflight:
		return s.preflight(ctx)
	case stageScout:
		return s.scout(ctx)
	}
	return s.step(ctx)
}

func (s *Stage) describeWork(ctx context.Context) error {
	work, err := s.run.describe(ctx, s)
	if err != nil {
		return err
	}
	if conflict := s.Task.Part.Conflict; conflict != nil {
		work.Base.Ours = conflict.Work
		work.Base.Merge = mirror.Merge{Merge: conflict.Merge, Commit: conflict.Others, Ancestor: conflict.Ancestor}
	}
	s.work, s.Keeper.Base, s.runner.Env.Fixture = work, work.Base, work.Fixture
	return nil
}

// settleTerms works out the stage's gates and recipe, and turns on in its settings whatever those gates need.
func (s *Stage) settleTerms(ctx context.Context) error {
	memory, err := s.memory(ctx)
	if err != nil {
		return err
	}
	terms, err := s.run.terms.Settle(ctx, s.termsRequest(memory))
	s.useTerms(terms)
	s.Roles.Tester.Enabled, s.Roles.Reviewer.Enabled = terms.Gates.Tester, terms.Gates.Reviewer
	s.Project.Proof = terms.Gates.Proof
	return err
}

func (s *Stage) termsRequest(memory store.ProjectMemory) gatekeeper.Request {
	return gatekeeper.Request{Env: s.runner.Env, Project: s.Project, Roles: s.Roles, Memory: memory, Base: s.work.Base}
}

func (s *Stage) useTerms(terms gatekeeper.Terms) {
	s.Keeper.Terms, s.runner.Recipe = terms, terms.Recipe
}

func (s *Stage) verdicts(tree string) []string {
	switch {
	case s.work.Verdicts != nil:
		return s.work.Verdicts(tree)
	case s.Keeper.Terms.Gates.Reviewer:
		return []string{flow.GateReview}
	}
	return nil
}

// step runs one stage of the task's flow.
func (s *Stage) step(ctx context.Context) (executor.Conclusion, error) {
	input, err := s.FlowRun(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.provisionReplay(ctx); err != nil {
		return nil, err
	}
	tools := &tools{Stage: s}
	input.Tools = tools.forFlow()
	input.Tests = s.Keeper.Terms.ForFlow(s.Engine.Secrets, s.Task.Progress.BaseTree)
	if conflict := s.Task.Part.Conflict; conflict != nil {
		input.Conflict = &conflict.Merge
	}
	if s.work.Describe != nil {
		if err := s.work.Describe(ctx, &input); err != nil {
			return nil, fmt.Errorf("read the task: %w", err)
		}
	}
	taskFlow := s.work.Flow()
	outcome, err := taskFlow.Step(ctx, input)
	if err != nil {
		return nil, err
	}
	outcome.Passed = s.Keeper.Passed(outcome.Passed, tools.lastJudge)
	also := s.work.Also
	if s.work.Redirect != nil {
		outcome, also = s.work.Redirect(outcome)
	}
	return s.Conclude(outcome, executor.Endings{
		First: taskFlow.First(), AfterFailure: s.afterFailure(),
		Also: also, Succeed: tools.published.with(outcome), Fail: s.work.Fail.with(outcome),
	}), nil
}

// afterFailure returns what a person can do about a task that has failed for good.
func (s *Stage) afterFailure() []task.Action {
	t := &s.Task
	if t.IsReplay() {
		return nil
	}
	actions := []task.Action{engine.DiffAction(t), engine.RetryAction(t)}
	if t.Parent == "" {
		actions = append(actions, task.Checkout.To("finish it by hand", t.ID))
	}
	return actions
}

// alertOfTeardown tells people, once for a task, that a teardown has failed in a clean checkout.
func (s *Stage) alertOfTeardown(ctx context.Context, failure error) error {
	return s.Engine.Update(ctx, func(tx *engine.Txn) error {
		t, err := tx.Task(ctx, s.Task.ID)
		if err != nil || t.Progress.TeardownNoted {
			return err
		}
		t.Progress.TeardownNoted = true
		if err := tx.SaveTask(ctx, &t); err != nil {
			return err
		}
		return tx.Broadcast(ctx, task.EventAlert,
			fmt.Sprintf("Cleaning up a clean checkout of %s: %v. Stop by hand what its setup started.", t.ID, failure))
	})
}
