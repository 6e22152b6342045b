// Package operation is the kind of task that a squad does. An operation has a folder in place of a worktree, and ends
// with a report. This package stores operations, their hand-offs and their notifications, and gives their agents what
// the config grants. The stages themselves are the flow in internal/operation.
package operation

import (
	"cmp"
	"context"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// unclassified stands in for the project of an operation without a squad. No squad can have this name.
const unclassified = "_unclassified"

// Kind returns the kind's entry in the list of integrations.
func Kind() executor.Kind {
	return executor.Kind{
		Kind: engine.Kind{
			Name:    "operation",
			Handles: func(t *store.Task) bool { return t.Source == task.FromOperation },
			Traits:  engine.Traits{NoRepository: true, RunsWithoutDaemon: true},
			Plan: func(cfg *config.Config, t *store.Task) (config.Project, config.ResolvedRoles) {
				return cfg.OperationProject(), cfg.ResolveOperationRoles(t.Project, t.Options.Adapter)
			},
			Hold: handOffHold, AfterEvent: afterEvent, CreateScheduled: createScheduled,
		},
		NewRun: func() executor.Run { return &run{} },
	}
}

// Unknown returns the refusal for an id that names no operation.
func Unknown(id string) error {
	return engine.Refuse("there is no operation %.80q; `squad ops` and swat_ops list them", id)
}

// create stores o, and t as its task.
func create(ctx context.Context, tx *engine.Txn, t *store.Task, o store.Operation) error {
	o.ID, o.Squad = squad.NewOperationID(tx.Now), o.Request.Squad
	o.Root = cmp.Or(o.Root, o.ID)
	t.Task = task.Task{ID: o.ID, Source: task.FromOperation, Project: cmp.Or(o.Squad, unclassified)}
	t.Rank = engine.RankLast
	t.Options = store.RunOptions{Adapter: o.Request.Runtime, Notify: store.Destination(o.Request.Notify)}
	pinToCheckout(t, o.Request.Project)
	if err := tx.Create(ctx, t, o.Request.Text()); err != nil {
		return err
	}
	return tx.SaveOperation(ctx, o)
}

func createScheduled(ctx context.Context, tx *engine.Txn, s *store.Schedule, t *store.Task) (bool, error) {
	if s.Operation == nil {
		return false, nil
	}
	s.Operation.FiredAt = tx.Now
	return true, create(ctx, tx, t, store.Operation{Request: s.Operation.Request, Source: squad.FromSchedule + s.Name})
}

// Dispatch creates an operation, and returns its id. Asking for it is its approval.
func Dispatch(ctx context.Context, e *engine.Engine, request squad.Request) (id string, err error) {
	var t store.Task
	err = e.Update(ctx, func(tx *engine.Txn) error {
		t.Approval.OrderedAt, t.Progress.AskedSite = tx.Now, e.Store.Site()
		return create(ctx, tx, &t, store.Operation{Request: request.Cleaned(tx.Secrets.Clean)})
	})
	return t.ID, err
}

// Purge forgets a squad's operations with their reports, and returns their ids. It refuses while one has not ended.
func Purge(ctx context.Context, e *engine.Engine, squadName string) (ids []string, err error) {
	err = e.Update(ctx, func(tx *engine.Txn) error {
		operations, err := tx.OperationStandings(ctx)
		if err != nil {
			return err
		}
		for _, o := range operations {
			if o.Squad != squadName {
				continue
			}
			if !o.Status.Ended() || o.Node != "" {
				return engine.Refuse("the operation %s of %s has not ended; wait for it, or cancel it", o.ID, squadName)
			}
			if err := tx.DropOperation(ctx, o.ID); err != nil {
				return err
			}
			ids = append(ids, o.ID)
		}
		return nil
	})
	return ids, err
}

// Import stores an operation that has ended in another tool. Its task is stored as ended and goes through no
// transition, so it tells nobody and counts against no limit.
func Import(ctx context.Context, e *engine.Engine, past squad.Operation, report string) error {
	clean := e.Secrets.Clean
	o := store.Operation{
		ID: past.ID, Squad: past.Squad, Source: clean(past.Source), Root: past.ID, References: past.References,
		Request: squad.Request{Brief: past.Brief, Details: past.Details}.Cleaned(clean),
		Summary: clean(past.Summary), DispatchedAt: past.DispatchedAt,
	}
	t := store.Task{Rank: engine.RankLast, Task: task.Task{
		ID: o.ID, Source: task.FromOperation, Project: cmp.Or(o.Squad, unclassified), Status: task.Succeeded,
		CreatedAt: past.CreatedAt, UpdatedAt: cmp.Or(past.CompletedAt, past.FailedAt),
	}}
	if past.Status != squad.Completed {
		code := task.ReasonCode(clean(string(past.FailureReason)))
		t.Status, t.Reason = task.Failed, task.Reason{Code: code, Text: past.Reason}.Offering(task.Retry.To("run it here", o.ID))
	}
	return e.UpdateQuietly(ctx, func(tx *engine.Txn) error {
		if err := tx.CreateTask(ctx, &t); err != nil {
			return err
		}
		if _, err := tx.SetText(ctx, &t, o.Request.Text()); err != nil {
			return err
		}
		if err := tx.SaveTask(ctx, &t); err != nil {
			return err
		}
		if err := tx.SaveOperation(ctx, o); err != nil {
			return err
		}
		return tx.SaveReport(ctx, o.ID, clean(report))
	})
}
