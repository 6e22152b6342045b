package operation

import (
	"context"
	"errors"
	"slices"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxDepth bounds a chain of hand-offs, and maxHandOffs bounds the hand-offs that one operation makes.
const maxDepth, maxHandOffs = 3, 5

// HandOff creates an operation that follows the running operation from, and shares its budget and its project.
// Repeating a request returns the same operation, since a stage that was cut short runs again.
func HandOff(ctx context.Context, e *engine.Engine, from string, request squad.Request) (id string, err error) {
	_, err = e.UpdateTask(ctx, from, func(tx *engine.Txn, giver *store.Task) (err error) {
		id, err = handOff(ctx, tx, giver, request.Cleaned(tx.Secrets.Clean), e.Store.Site())
		return err
	})
	return id, err
}

func handOff(
	ctx context.Context, tx *engine.Txn, giver *store.Task, request squad.Request, site string,
) (string, error) {
	o, err := tx.Operation(ctx, giver.ID)
	if errors.Is(err, store.ErrNotFound) {
		return "", Unknown(giver.ID)
	}
	if err != nil {
		return "", err
	}
	made, err := tx.HandOffs(ctx, o)
	if err != nil {
		return "", err
	}
	request.Runtime, request.Notify = o.Request.Runtime, o.Request.Notify
	request.Project, request.ClientDir = o.Request.Project, "" // an agent chooses no project
	same := slices.IndexFunc(made, func(earlier store.Operation) bool { return earlier.Request == request })
	switch {
	case giver.Status != task.Running:
		return "", engine.RefuseAsItStands("too late to hand off", giver)
	case same >= 0:
		return made[same].ID, reviveHandOff(ctx, tx, made[same].ID, giver)
	case o.Depth >= maxDepth:
		return "", engine.Refuse(
			"this operation comes of %d hand-offs in a row, which is the limit; notify the user of what remains", maxDepth)
	case len(made) >= maxHandOffs:
		return "", engine.Refuse(
			"this operation has made %d hand-offs, which is the limit; notify the user of what remains", maxHandOffs)
	}
	t := store.Task{
		Approval: store.Approval{OrderedAt: giver.Approval.OrderedAt},
		Progress: store.Progress{SharesBudgetWith: o.Root, BudgetAfterCall: giver.Progress.BudgetAfterCall, AskedSite: site},
	}
	err = create(ctx, tx, &t, store.Operation{
		Request: request, Source: squad.FromOperation + o.ID, Root: o.Root, Depth: o.Depth + 1,
		References: []squad.Reference{squad.ReferenceTo(o.ID)},
	})
	return t.ID, err
}

// reviveHandOff restarts a hand-off that was cancelled with its giver, if a person has since retried the giver.
func reviveHandOff(ctx context.Context, tx *engine.Txn, id string, giver *store.Task) error {
	t, err := tx.Task(ctx, id)
	if err != nil || t.Status != task.Cancelled || !giver.Approval.OrderedAt.After(t.UpdatedAt) {
		return err
	}
	t.Approval.OrderedAt = giver.Approval.OrderedAt
	return tx.Restart(ctx, &t, "Handed off again by "+giver.ID+".")
}

// handOffHold keeps the operations of a chain from running at once, where each could spend all of their one budget.
func handOffHold(ctx context.Context, tx *engine.Txn, t *store.Task) (task.Reason, error) {
	if t.Progress.SharesBudgetWith == "" {
		return task.Reason{}, nil
	}
	ahead, err := tx.OperationAhead(ctx, t)
	if ahead == "" {
		return task.Reason{}, err
	}
	return task.Reasonf(task.ReasonHandOff, "It starts after %s, whose budget it shares.", ahead), nil
}

// cancelHandOffs gives up the hand-offs of an operation that has been cancelled.
func cancelHandOffs(ctx context.Context, tx *engine.Txn, giver *store.Task) error {
	o, err := tx.Operation(ctx, giver.ID)
	if err != nil {
		return err
	}
	made, err := tx.HandOffs(ctx, o)
	if err != nil {
		return err
	}
	for _, handOff := range made {
		t, err := tx.Task(ctx, handOff.ID)
		if err == nil && !t.Status.Ended() {
			reason := task.Reasonf(task.ReasonCancelled, "Cancelled with %s, which handed it off.", giver.ID)
			err = tx.GiveUp(ctx, &t, task.Cancelled, reason.Offering(task.Retry.To("start it", t.ID)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
