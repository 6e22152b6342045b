package engine

import (
	"context"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Kind is what sets a kind of task apart within a transaction. Package executor adds how its stages run.
// Only Name and Handles are required: a nil function leaves the matter to the engine.
type Kind struct {
	Name string
	// Handles reports whether a task is of this kind.
	Handles func(t *store.Task) bool
	Traits

	// Plan returns the settings and the agents of a task that has no project to take them from.
	Plan func(cfg *config.Config, t *store.Task) (config.Project, config.ResolvedRoles)
	// IsIdle reports whether a task has nothing to do until something other than the engine gives it work. Such
	// a task is never admitted, and AwaitWork is called in place of putting it in the queue. Set both or neither.
	IsIdle    func(t *store.Task) bool
	AwaitWork func(ctx context.Context, tx *Txn, t *store.Task) error
	// Hold returns why a queued task must not start yet, or the zero reason. It is asked at each admission.
	Hold func(ctx context.Context, tx *Txn, t *store.Task) (task.Reason, error)
	// BeforeEnd may edit a task that is about to end, while its run is still open.
	BeforeEnd func(t *store.Task)
	// AfterEvent follows each event about a task, and queues whatever effects the kind adds.
	AfterEvent func(ctx context.Context, tx *Txn, t *store.Task, event task.Event) error
	// CreateScheduled creates t for a schedule that fires. It reports false for a schedule of another kind.
	CreateScheduled func(ctx context.Context, tx *Txn, schedule *store.Schedule, t *store.Task) (bool, error)
}

// Traits are the plain facts about a [Kind]. The zero value is right for work in a repository.
type Traits struct {
	// NoRepository says that the tasks belong to no project, and so neither need one to be allowed nor pause one.
	NoRepository bool
	// RunsWithoutDaemon lets an MCP server start the tasks while no daemon runs.
	RunsWithoutDaemon bool
	// EndIsNoNews keeps the end of a task from being reported.
	EndIsNoNews bool
}

// KindOf returns the kind of a task. It is the zero kind if none handles the task.
func (e *Engine) KindOf(t *store.Task) Kind {
	for _, kind := range e.kinds {
		if kind.Handles(t) {
			return kind
		}
	}
	return Kind{}
}

// Kinds returns all the kinds that the engine was given.
func (e *Engine) Kinds() []Kind { return e.kinds }

// Idles reports whether t is idle, as [Kind.IsIdle] means it.
func (k Kind) Idles(t *store.Task) bool { return k.IsIdle != nil && k.IsIdle(t) }

// Plan returns the settings and the agents with which a task runs under cfg.
func (tx *Txn) Plan(cfg *config.Config, t *store.Task) (config.Project, config.ResolvedRoles) {
	if kind := tx.engine.KindOf(t); kind.Plan != nil {
		return kind.Plan(cfg, t)
	}
	project := cfg.ProjectAt(t.Path)
	if t.Options.Replay.HasDecayed {
		project.RedBase = config.RedBasePublish
	}
	choice := config.Choice{Adapter: t.Options.Adapter, Model: t.Options.Model, Roles: t.Options.Replay.Arm.Roles}
	roles := cfg.ResolveRoles(project, choice)
	if choice.Roles.Reviewer.Enabled == nil {
		roles.Reviewer.Enabled = tx.Settings.PairMode.Or(roles.Reviewer.Enabled)
	}
	return project, roles
}

// NeedsAllowedProject reports whether t may run only while the config allows its project.
// A person's `run` or eval is in whichever checkout they chose.
func (e *Engine) NeedsAllowedProject(t *store.Task) bool {
	return t.Origin() != task.FromRun && !t.IsReplay() && !e.KindOf(t).NoRepository
}

// ProjectNotAllowed returns the reason of a task whose project is not in the config.
func ProjectNotAllowed(t *store.Task) task.Reason {
	return task.Reasonf(task.ReasonNoProject,
		"%s is not an allowed project. Add it to the config's projects.", t.Path)
}
