package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/pkg/task"
)

// InstallWorkflow puts a workflow in the place of any with its id.
func (e *Engine) InstallWorkflow(ctx context.Context, w *definition.Workflow, source string) error {
	return e.update(ctx, func(c *change) error {
		digest, err := c.saveDefinition(ctx, w)
		if err != nil {
			return err
		}
		return c.SaveWorkflow(ctx, store.Workflow{ID: w.ID, Digest: digest, Source: c.secrets.Clean(source), InstalledAt: c.now})
	})
}

func (c *change) saveDefinition(ctx context.Context, w *definition.Workflow) (digest string, err error) {
	encoded, err := w.Encode()
	if err != nil {
		return "", err
	}
	return c.SaveDefinition(ctx, encoded)
}

// UninstallWorkflows removes all of them or none. Unless forced, it refuses one that is in use.
func (e *Engine) UninstallWorkflows(ctx context.Context, ids []string, force bool) error {
	return e.update(ctx, func(c *change) error {
		for _, id := range ids {
			users, err := c.usersOfWorkflow(ctx, id)
			if err == nil && len(users) > 0 && !force {
				err = refuse("%s is in use by %s. End those first, or add --force: a run that has started keeps its definition.", id, strings.Join(users, ", "))
			}
			if err = cmp.Or(err, c.DropWorkflow(ctx, id)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *change) usersOfWorkflow(ctx context.Context, id string) (users []string, err error) {
	tasks, tasksErr := c.WorkflowTasks(ctx)
	for _, t := range tasks {
		if strings.EqualFold(t.Workflow, id) && !t.Status.Ended() {
			users = append(users, t.ID)
		}
	}
	schedules, schedulesErr := c.Schedules(ctx)
	for _, s := range schedules {
		if strings.EqualFold(s.Workflow, id) {
			users = append(users, "the schedule "+s.Name)
		}
	}
	return users, errors.Join(tasksErr, schedulesErr)
}

// FindWorkflow returns the one that is installed under id, or else shipped, or else [store.ErrNotFound].
func FindWorkflow(ctx context.Context, db store.Queries, id string) (*definition.Workflow, error) {
	installed, err := db.Workflow(ctx, id)
	if errors.Is(err, store.ErrNotFound) && definition.IsShipped(id) {
		shipped, err := definition.Shipped(id)
		return shipped.Workflow, err
	} else if err != nil {
		return nil, err
	}
	return storedDefinition(ctx, db, installed.Digest)
}

func storedDefinition(ctx context.Context, db store.Queries, digest string) (*definition.Workflow, error) {
	stored, err := db.Definition(ctx, digest)
	if err != nil {
		return nil, err
	}
	return definition.Decode(stored)
}

// mayFollowWorkflow reports whether t is new work in a repository, as the pair pipeline would do it.
func mayFollowWorkflow(t *store.Task) bool {
	return t.Parent == "" && slices.Contains([]task.Source{task.FromLinear, task.FromBacklog, task.FromOrder, task.FromSchedule, task.FromRun}, t.Source)
}

// pinWorkflow chooses t's workflow and its definition, for good once t has a worktree.
// One that is not installed leaves t without a definition. The caller saves t.
func (c *change) pinWorkflow(ctx context.Context, t *store.Task, project config.Project) error {
	if !canChangeProject(t) || !mayFollowWorkflow(t) {
		return nil
	}
	order := &t.Order.Workflow
	order.Digest, order.DefinedURL = "", ""
	if t.Workflow = cmp.Or(order.ID, project.Workflow); t.Workflow == "" {
		return nil
	}
	w, err := FindWorkflow(ctx, c.Queries, t.Workflow)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	t.Workflow, order.DefinedURL, order.RunID = w.ID, w.NotifyURL, cmp.Or(order.RunID, uuid.NewString())
	order.Digest, err = c.saveDefinition(ctx, w)
	return err
}

// relabel follows an issue's workflow label until t has a worktree, and reports whether that changes anything.
func relabel(t *store.Task, workflow string) bool {
	if !canChangeProject(t) || t.Order.Workflow.ID == workflow {
		return false
	}
	t.Workflow, t.Order.Workflow = workflow, store.WorkflowOrder{ID: workflow}
	return true
}

// loadWorkflow reads the definition that the task has pinned, once.
func (d *driver) loadWorkflow(ctx context.Context) (err error) {
	switch digest := d.task.Order.Workflow.Digest; {
	case d.task.Workflow == "" || d.workflow != nil:
	case digest == "":
		return &setbackError{lasting: true, reason: because(task.ReasonNoWorkflow,
			"There is no workflow %.80q. Add it with `openswarm workflow install`, or correct the label or config that names it.", d.task.Workflow)}
	default:
		d.workflow, err = storedDefinition(ctx, d.node.engine.store.Queries, digest)
	}
	return err
}

// player returns whose fallback and MCP servers an agent gets. Those of a workflow get the Worker's.
func (d *driver) player(role string) config.Player {
	if d.workflow != nil {
		return d.cast.Worker
	}
	return d.cast.Playing(role)
}
