package workflow

import (
	"context"
	"errors"
	"strings"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workflow/definition"
)

// Install stores a workflow, replacing any installed workflow with the same id. source says where it came from.
func Install(ctx context.Context, e *engine.Engine, w *definition.Workflow, source string) error {
	return e.Update(ctx, func(tx *engine.Txn) error {
		digest, err := saveDefinition(ctx, tx, w)
		if err != nil {
			return err
		}
		return tx.SaveWorkflow(ctx,
			store.Workflow{ID: w.ID, Digest: digest, Source: tx.Secrets.Clean(source), InstalledAt: tx.Now})
	})
}

// Uninstall removes all of the named workflows, or none. Unless forced, it refuses one that is in use.
func Uninstall(ctx context.Context, e *engine.Engine, ids []string, force bool) error {
	return e.Update(ctx, func(tx *engine.Txn) error {
		for _, id := range ids {
			users, err := usersOf(ctx, tx.Queries, id)
			if err != nil {
				return err
			}
			if len(users) > 0 && !force {
				return engine.Refuse(
					"%s is in use by %s. End those first, or add --force: a run that has started keeps its definition.",
					id, strings.Join(users, ", "))
			}
			if err := tx.DropWorkflow(ctx, id); err != nil {
				return err
			}
		}
		return nil
	})
}

// usersOf names the unfinished tasks and the schedules that follow a workflow.
func usersOf(ctx context.Context, db store.Queries, id string) (users []string, err error) {
	tasks, tasksErr := db.WorkflowTasks(ctx)
	for _, t := range tasks {
		if strings.EqualFold(t.Workflow, id) && !t.Status.Ended() {
			users = append(users, t.ID)
		}
	}
	schedules, schedulesErr := db.Schedules(ctx)
	for _, s := range schedules {
		if strings.EqualFold(s.Workflow, id) {
			users = append(users, "the schedule "+s.Name)
		}
	}
	return users, errors.Join(tasksErr, schedulesErr)
}

// Find returns the workflow that is installed under id, or else the shipped one, or else [store.ErrNotFound].
func Find(ctx context.Context, db store.Queries, id string) (*definition.Workflow, error) {
	installed, err := db.Workflow(ctx, id)
	if errors.Is(err, store.ErrNotFound) && definition.IsShipped(id) {
		shipped, err := definition.Shipped(id)
		return shipped.Workflow, err
	}
	if err != nil {
		return nil, err
	}
	return storedDefinition(ctx, db, installed.Digest)
}

func saveDefinition(ctx context.Context, tx *engine.Txn, w *definition.Workflow) (digest string, err error) {
	encoded, err := w.Encode()
	if err != nil {
		return "", err
	}
	return tx.SaveDefinition(ctx, encoded)
}

func storedDefinition(ctx context.Context, db store.Queries, digest string) (*definition.Workflow, error) {
	stored, err := db.Definition(ctx, digest)
	if err != nil {
		return nil, err
	}
	return definition.Decode(stored)
}
