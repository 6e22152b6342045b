package store

import (
	"context"
	"time"

	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/task"
)

// Operation is what a squad's operation keeps beside its task, which has the same id.
type Operation struct {
	ID            string
	Squad, Source string
	// Root is the first operation of its chain, and Depth the number of hand-offs since.
	Root         string
	Depth        int
	Request      squad.Request
	References   []squad.Reference
	Summary      string
	DispatchedAt time.Time
}

// ScheduledOperation is what a schedule dispatches.
type ScheduledOperation struct {
	Request   squad.Request `json:"request"`
	CreatedAt time.Time     `json:"createdAt"`
	FiredAt   time.Time     `json:"firedAt,omitzero"`
}

const (
	operationColumnNames = `id, squad, source, root, depth, request, refs, summary, dispatched_at`
	selectOperations     = `SELECT ` + operationColumnNames + ` FROM operations `
)

func operationColumns(o *Operation) []any {
	return []any{
		&o.ID, &o.Squad, &o.Source, &o.Root, &o.Depth,
		JSON(&o.Request),
		JSON(&o.References),
		&o.Summary,
		Millis(&o.DispatchedAt),
	}
}

// SaveOperation adds or replaces an operation.
func (tx *Tx) SaveOperation(ctx context.Context, o Operation) error {
	return tx.Exec(ctx,
		`INSERT INTO operations (`+operationColumnNames+`) VALUES (`+placeholders(len(operationColumns(&o)))+`)
		ON CONFLICT (id) DO UPDATE SET squad = $2, request = $6, refs = $7, summary = $8, dispatched_at = $9`,
		operationColumns(&o)...)
}

// Operation returns one operation.
func (q Queries) Operation(ctx context.Context, id string) (Operation, error) {
	return One(ctx, q, operationColumns, selectOperations+`WHERE id = $1`, id)
}

// CompletedOperations returns up to limit of a squad's completed operations, the latest first.
func (q Queries) CompletedOperations(ctx context.Context, squad string, limit int) ([]Operation, error) {
	return All(ctx, q, operationColumns, selectOperations+`WHERE squad = $1
		AND (SELECT status FROM tasks WHERE tasks.id = operations.id) = $2
		ORDER BY dispatched_at DESC LIMIT $3`, squad, task.Succeeded, limit)
}

// HandOffs returns the operations that o has dispatched, in that order.
func (q Queries) HandOffs(ctx context.Context, o Operation) ([]Operation, error) {
	return All(ctx, q, operationColumns, selectOperations+`WHERE root = $1 AND source = $2
		ORDER BY (SELECT number FROM tasks WHERE tasks.id = operations.id)`, o.Root, squad.FromOperation+o.ID)
}

// OperationAhead returns the id of an operation that must end or stop before a hand-off starts, or "".
// That is the operation that made the hand-off, or any that a node is driving and that shares its budget.
func (q Queries) OperationAhead(ctx context.Context, handOff *Task) (string, error) {
	return OrZero(One(ctx, q, Single[string], `SELECT t.id FROM operations o JOIN tasks t ON t.id = o.id
		WHERE o.root = $1 AND t.id <> $2
		AND (t.node <> '' OR (t.status NOT IN ($3, $4, $5) AND $6 || t.id = (SELECT source FROM operations WHERE id = $2)))
		ORDER BY t.number`,
		handOff.Progress.SharesBudgetWith, handOff.ID, task.Succeeded, task.Failed, task.Cancelled, squad.FromOperation))
}

// OperationStanding has the few fields by which an operation is counted and sorted.
type OperationStanding struct {
	ID, Squad, Node                    string
	Status                             task.Status
	CreatedAt, DispatchedAt, UpdatedAt time.Time
}

// OperationStandings returns the standing of every operation, newest first.
func (q Queries) OperationStandings(ctx context.Context) ([]OperationStanding, error) {
	return All(ctx, q, func(s *OperationStanding) []any {
		return []any{&s.ID, &s.Squad, &s.Node, &s.Status, Millis(&s.CreatedAt), Millis(&s.DispatchedAt), Millis(&s.UpdatedAt)}
	}, `SELECT o.id, o.squad, t.node, t.status, t.created_at, o.dispatched_at, t.updated_at FROM operations o
		JOIN tasks t ON t.id = o.id ORDER BY t.number DESC`)
}

// Report returns an operation's report, or "".
func (q Queries) Report(ctx context.Context, id string) (string, error) {
	return OrZero(One(ctx, q, Single[string], `SELECT html FROM operation_reports WHERE id = $1`, id))
}

// HasReport reports whether an operation has a report.
func (q Queries) HasReport(ctx context.Context, id string) (bool, error) {
	return One(ctx, q, Single[bool], `SELECT count(*) > 0 FROM operation_reports WHERE id = $1`, id)
}

// SaveReport stores an operation's report. Empty html deletes the report.
func (tx *Tx) SaveReport(ctx context.Context, id, html string) error {
	if html == "" {
		return tx.Exec(ctx, `DELETE FROM operation_reports WHERE id = $1`, id)
	}
	return tx.Exec(ctx, `INSERT INTO operation_reports (id, html) VALUES ($1, $2)
		ON CONFLICT (id) DO UPDATE SET html = excluded.html`, id, html)
}

// DropOperation removes an operation with its report and the snapshot of its folder.
// Its task stays, since limits are counted from tasks.
func (tx *Tx) DropOperation(ctx context.Context, id string) error {
	if err := tx.SaveReport(ctx, id, ""); err != nil {
		return err
	}
	if err := tx.Exec(ctx, `DELETE FROM snapshots WHERE task_id = $1`, id); err != nil {
		return err
	}
	return tx.Exec(ctx, `DELETE FROM operations WHERE id = $1`, id)
}

// Public returns the operation as people see it. Its status, and how it ended, come from its task t.
func (o Operation) Public(t task.Task) squad.Operation {
	public := squad.Operation{
		ID: o.ID, Brief: o.Request.Brief, Details: o.Request.Details, Squad: o.Squad,
		Project: o.Request.Project, Status: squad.StatusOf(t.Status, o.Squad),
		Source: o.Source, References: o.References, Summary: o.Summary, Reason: t.Text, Actions: t.Actions,
		CreatedAt: squad.Stamp(t.CreatedAt), DispatchedAt: squad.Stamp(o.DispatchedAt),
	}
	switch {
	case t.Status == task.Succeeded:
		public.CompletedAt = squad.Stamp(t.UpdatedAt)
	case t.Status == task.Cancelled:
		public.FailedAt, public.FailureReason = squad.Stamp(t.UpdatedAt), squad.CancelledByUser
	case t.Status.Ended():
		public.FailedAt, public.FailureReason = squad.Stamp(t.UpdatedAt), t.Code
	}
	return public
}
