package engine

import (
	"context"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/internal/workflow/desk"
)

// Assignment is what a task's flow is chosen and made from, anew for each stage.
type Assignment struct {
	Task    store.Task
	Project config.Project
	Cast    config.Cast
	// Operation is set for that of a squad.
	Operation squad.Means

	// The rest is set if the task follows a workflow. Announce takes the events for its notify URL.
	Workflow *definition.Workflow
	Desk     *desk.Desk
	Announce func(definition.Event)
}

func (d *driver) assignment(ctx context.Context) (Assignment, error) {
	a := Assignment{Task: d.task, Project: d.project, Cast: d.cast}
	if d.operation != nil {
		a.Operation = d.operation.forFlow()
		return a, nil
	}
	if err := d.loadWorkflow(ctx); err != nil || d.workflow == nil {
		return a, err
	}
	d.desk, d.announced = desk.New(d.worktree, d.premises().private("desk")), nil
	a.Workflow, a.Desk = d.workflow, d.desk
	a.Announce = func(event definition.Event) { d.announced = append(d.announced, event) }
	return a, nil
}
