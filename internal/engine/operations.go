package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// maxDepth bounds a chain of hand-offs, and maxHandOffs those of one operation.
	maxDepth, maxHandOffs = 3, 5

	// unclassified stands in for the project of an operation without a squad. No squad can have this name.
	unclassified = "_unclassified"
)

func isOperation(t *store.Task) bool { return t.Source == task.FromOperation }

// UnknownOperation returns the refusal for an id that names no operation.
func UnknownOperation(id string) error {
	return refuse("there is no operation %.80q; `squad ops` and swat_ops list them", id)
}

func (c *change) operation(ctx context.Context, id string) (store.Operation, error) {
	o, err := c.Operation(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return o, UnknownOperation(id)
	}
	return o, err
}

func (c *change) cleanRequest(request squad.Request) squad.Request {
	request.Brief, request.Details = c.secrets.Clean(request.Brief), c.secrets.Clean(request.Details)
	return request
}

// createOperation stores o, and t as its task.
func (c *change) createOperation(ctx context.Context, t *store.Task, o store.Operation) error {
	o.ID, o.Squad = squad.NewOperationID(c.now), o.Request.Squad
	o.Root = cmp.Or(o.Root, o.ID)
	t.Task, t.Rank = task.Task{ID: o.ID, Source: task.FromOperation, Project: cmp.Or(o.Squad, unclassified)}, rankUnranked
	t.Order = store.Order{Adapter: o.Request.Runtime, Notify: store.Destination(o.Request.Notify)}
	return errors.Join(c.create(ctx, t, o.Request.Text()), c.SaveOperation(ctx, o))
}

// Dispatch creates an operation, and returns its id. Asking for it is its approval.
func (e *Engine) Dispatch(ctx context.Context, request squad.Request) (string, error) {
	var t store.Task
	err := e.update(ctx, func(c *change) error {
		t.Approval.OrderedAt, t.Progress.AskedSite = c.now, e.store.Site()
		return c.createOperation(ctx, &t, store.Operation{Request: c.cleanRequest(request)})
	})
	return t.ID, err
}

// HandOff creates an operation that follows the running one, from, and shares its budget.
// Asking again for the same gives the same, since a stage that was cut short runs again.
func (e *Engine) HandOff(ctx context.Context, from string, request squad.Request) (id string, err error) {
	_, err = e.order(ctx, from, func(c *change, giver *store.Task) error {
		o, err := c.operation(ctx, giver.ID)
		if err != nil {
			return err
		}
		request = c.cleanRequest(request)
		request.Runtime, request.Notify = o.Request.Runtime, o.Request.Notify
		made, err := c.HandOffs(ctx, o)
		switch same := slices.IndexFunc(made, func(m store.Operation) bool { return m.Request == request }); {
		case err != nil:
			return err
		case giver.Status != task.Running:
			return refuse("too late to hand off: %s", standing(giver))
		case same >= 0:
			id = made[same].ID
			return c.reviveHandOff(ctx, id, giver)
		case o.Depth >= maxDepth:
			return refuse("this operation comes of %d hand-offs in a row, which is the limit; notify the user of what remains", maxDepth)
		case len(made) >= maxHandOffs:
			return refuse("this operation has made %d hand-offs, which is the limit; notify the user of what remains", maxHandOffs)
		}
		t := store.Task{
			Approval: store.Approval{OrderedAt: giver.Approval.OrderedAt},
			Progress: store.Progress{SharesBudgetWith: o.Root, BudgetAfterCall: giver.Progress.BudgetAfterCall, AskedSite: e.store.Site()},
		}
		err = c.createOperation(ctx, &t, store.Operation{
			Request: request, Source: squad.FromOperation + o.ID, Root: o.Root, Depth: o.Depth + 1, References: []squad.Reference{squad.ReferenceTo(o.ID)},
		})
		id = t.ID
		return err
	})
	return id, err
}

// reviveHandOff brings back one that was cancelled with its giver, which a person has since retried.
func (c *change) reviveHandOff(ctx context.Context, id string, giver *store.Task) error {
	t, err := c.Task(ctx, id)
	if err != nil || t.Status != task.Cancelled || !giver.Approval.OrderedAt.After(t.UpdatedAt) {
		return err
	}
	t.Approval.OrderedAt = giver.Approval.OrderedAt
	return c.restart(ctx, &t, "Handed off again by "+giver.ID+".")
}

// handOffHold keeps the operations of a chain from running at once, where each could spend all of their one budget.
func (c *change) handOffHold(ctx context.Context, t *store.Task) (task.Reason, error) {
	if !isOperation(t) || t.Progress.SharesBudgetWith == "" {
		return task.Reason{}, nil
	}
	ahead, err := c.OperationAhead(ctx, t)
	if ahead == "" {
		return task.Reason{}, err
	}
	return because(task.ReasonHandOff, "It starts after %s, whose budget it shares.", ahead), nil
}

// cancelHandOffs gives up those of an operation that has been cancelled.
func (c *change) cancelHandOffs(ctx context.Context, giver *store.Task) error {
	o, err := c.Operation(ctx, giver.ID)
	if err != nil {
		return err
	}
	made, err := c.HandOffs(ctx, o)
	for _, m := range made {
		t, readErr := c.Task(ctx, m.ID)
		if err = errors.Join(err, readErr); err == nil && !t.Status.Ended() {
			reason := because(task.ReasonCancelled, "Cancelled with %s, which handed it off. `retry %s` starts it.", giver.ID, t.ID)
			err = c.end(ctx, &t, task.Cancelled, reason, reason.Text)
		}
	}
	return err
}

// PurgeOperations forgets a squad's operations with their reports, and returns their ids.
// It refuses while one has not ended.
func (e *Engine) PurgeOperations(ctx context.Context, name string) (ids []string, err error) {
	err = e.update(ctx, func(c *change) error {
		standings, err := c.OperationStandings(ctx)
		for _, o := range standings {
			if o.Squad != name || err != nil {
				continue
			}
			if !o.Status.Ended() || o.Node != "" {
				return refuse("the operation %s of %s has not ended; wait for it, or cancel it", o.ID, name)
			}
			ids, err = append(ids, o.ID), c.DropOperation(ctx, o.ID)
		}
		return err
	})
	return ids, err
}

// ImportOperation stores one that has ended elsewhere. It tells nobody, and counts against no limit.
func (e *Engine) ImportOperation(ctx context.Context, past squad.Operation, report string) error {
	return e.update(ctx, func(c *change) error {
		c.quiet = true
		o := store.Operation{
			ID: past.ID, Squad: past.Squad, Source: c.secrets.Clean(past.Source), Root: past.ID, References: past.References, Summary: c.secrets.Clean(past.Summary),
			Request: c.cleanRequest(squad.Request{Brief: past.Brief, Details: past.Details}), DispatchedAt: past.DispatchedAt,
		}
		t := store.Task{Rank: rankUnranked, Task: task.Task{
			ID: o.ID, Source: task.FromOperation, Project: cmp.Or(o.Squad, unclassified), Status: task.Succeeded,
			CreatedAt: past.CreatedAt, UpdatedAt: cmp.Or(past.CompletedAt, past.FailedAt),
		}}
		if past.Status != squad.Completed {
			t.Status, t.Reason = task.Failed, because(task.ReasonCode(c.secrets.Clean(string(past.FailureReason))), "%s `retry %s` runs it here.", past.Reason, o.ID)
		}
		if err := c.CreateTask(ctx, &t); err != nil {
			return err
		}
		_, err := c.setText(ctx, &t, o.Request.Text())
		return errors.Join(err, c.SaveTask(ctx, &t), c.SaveOperation(ctx, o), c.SaveReport(ctx, o.ID, c.secrets.Clean(report)))
	})
}

// fireOperation dispatches that of a schedule, as t.
func (c *change) fireOperation(ctx context.Context, s *store.Schedule, t *store.Task) error {
	s.Operation.FiredAt = c.now
	return c.createOperation(ctx, t, store.Operation{Request: s.Operation.Request, Source: squad.FromSchedule + s.Name})
}
