// Package workflow is the kind of task that follows one of the user's YAML workflows. It keeps the library of
// installed workflows, pins a definition to each task, and queues the events for a run's notify URL.
// The steps themselves are the flow in internal/workflow.
package workflow

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/publisher"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/store"
	workflowflow "github.com/openswarm/openswarm/internal/workflow"
	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/internal/workflow/stepenv"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// Kind returns the kind's entry in the list of integrations.
func Kind() executor.Kind {
	return executor.Kind{
		Kind: engine.Kind{
			Name: "workflow", Handles: func(t *store.Task) bool { return t.Workflow != "" }, AfterEvent: announceTaskEvent,
		},
		NewRun: func() executor.Run { return repowork.NewRun(NewDescriber()) },
		Claim:  pinDefinition,
	}
}

// NewDescriber returns what gives the kind's part in each stage of one job.
func NewDescriber() func(context.Context, *repowork.Stage) (repowork.Work, error) {
	return new(run).describe
}

// mayFollowWorkflow reports whether t is new work in a repository, as the pair pipeline would do it.
func mayFollowWorkflow(t *store.Task) bool {
	ownSources := []task.Source{task.FromBacklog, task.FromOrder, task.FromSchedule, task.FromRun}
	if !t.Options.Replay.Arm.Bare {
		ownSources = append(ownSources, task.FromEval)
	}
	return t.Parent == "" && t.Options.Follows == "" && (t.Source.IsTracker() || slices.Contains(ownSources, t.Source))
}

// pinDefinition chooses the workflow of t and its definition. The choice is final once t has a worktree.
// A workflow that is not installed leaves t without a definition.
func pinDefinition(ctx context.Context, tx *engine.Txn, t *store.Task, project config.Project) error {
	if engine.HasWorktree(t) || !mayFollowWorkflow(t) {
		return nil
	}
	pinned := &t.Options.Workflow
	pinned.Digest, pinned.DefinedURL = "", ""
	t.Workflow = cmp.Or(pinned.ID, project.Workflow)
	if t.Workflow == "" {
		return nil
	}
	found, err := Find(ctx, tx.Queries, t.Workflow)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	t.Workflow, pinned.DefinedURL, pinned.RunID = found.ID, found.NotifyURL, cmp.Or(pinned.RunID, uuid.NewString())
	pinned.Digest, err = saveDefinition(ctx, tx, found)
	return err
}

// run keeps the task's definition from one stage to the next.
type run struct {
	definition *definition.Workflow
}

func (r *run) describe(ctx context.Context, stage *repowork.Stage) (repowork.Work, error) {
	if err := r.load(ctx, stage); err != nil {
		return repowork.Work{}, err
	}
	env := stepenv.New(stage.Worktree)
	var announced []definition.Event // they wait for the stage's commit
	options, roles := stage.Task.Options, stage.Roles
	steps := workflowflow.Flow{
		Workflow: r.definition, RunID: options.Workflow.RunID, Env: env,
		Announce: func(event definition.Event) { announced = append(announced, event) },
		RuntimeChooser: workflowflow.RuntimeChooser{
			Default: roles.Worker.Adapter, DefaultModel: roles.Worker.Model,
			Choice: config.Choice{Adapter: options.Adapter, Model: options.Model}, Catalog: stage.Machine.Config().Catalog,
		},
		CommandTimeout: roles.Tester.Timeout, CommandSilence: roles.Tester.Silence, AgentSilence: roles.Worker.Silence,
	}
	withProof := func() flow.Flow { // the stage's gates are settled only after it is described
		steps.Prove, steps.RequireProof = stage.Project.Proof != config.ProofOff, stage.Project.Proof == config.ProofRequired
		return steps
	}
	return repowork.Work{
		Flow: withProof, Fixture: env, Verdicts: r.verdicts,
		Publish: publisher.NewWork(stage), MakesBranch: true,
		// Every agent of a workflow gets the Worker's fallback and MCP servers.
		Role: func(name string) (config.ResolvedRole, []string) { return roles.Worker, r.grantNames(name) },
		Also: func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
			return queueRunEvents(ctx, tx, t, announced...)
		},
	}, nil
}

// load reads the definition that the task has pinned, once.
func (r *run) load(ctx context.Context, stage *repowork.Stage) (err error) {
	if r.definition != nil {
		return nil
	}
	digest := stage.Task.Options.Workflow.Digest
	if digest == "" {
		return flow.NeedsPerson(task.ReasonNoWorkflow, "There is no workflow %.80q. "+
			"Add it with `openswarm workflow install`, or correct the label or config that names it.", stage.Task.Workflow)
	}
	r.definition, err = storedDefinition(ctx, stage.Engine.Store.Queries, digest)
	return err
}

// verdicts requires the verification gate if the workflow has a step that verifies. A workflow has no Reviewer.
func (r *run) verdicts(string) []string {
	if r.definition.Gate() < 0 {
		return nil
	}
	return []string{flow.GateVerification}
}

// grantNames returns an agent's id and its role, under either of which the config may grant it the web.
func (r *run) grantNames(id string) []string {
	names := []string{id}
	for _, member := range r.definition.Agents {
		if member.ID == id {
			names = append(names, string(member.Role))
		}
	}
	return names
}
