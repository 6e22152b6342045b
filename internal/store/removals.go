package store

import (
	"context"
	"time"
)

// Removal is the pending removal of an ended task's worktree.
type Removal struct {
	TaskID string
	// From is when the removal falls due or, if Retained is set, when the retention begins.
	From     time.Time
	Retained bool
	// Failures counts the tries so far, and Failure says why the last one failed.
	Failures int
	Failure  string
}

// DueAt returns when the removal falls due under the given retention.
func (r Removal) DueAt(retention time.Duration) time.Time {
	if r.Retained {
		return r.From.Add(retention)
	}
	return r.From
}

func removalColumns(r *Removal) []any {
	return []any{&r.TaskID, Millis(&r.From), &r.Retained, &r.Failures, &r.Failure}
}

// NextRemoval returns the removal that falls due first, among the tasks that no node drives
// and whose files are at the given site. If there is none, it returns the zero value.
func (q Queries) NextRemoval(ctx context.Context, site string, retention time.Duration) (Removal, error) {
	return OrZero(One(ctx, q, removalColumns, `SELECT task_id, due_at, retained, failures, failure FROM removals
		JOIN tasks ON id = task_id WHERE node = ''
		AND NOT EXISTS (SELECT 1 FROM snapshots WHERE snapshots.task_id = id AND site <> $1)
		ORDER BY CASE WHEN retained THEN due_at + $2 ELSE due_at END LIMIT 1`, site, retention.Milliseconds()))
}

// Removal returns a task's pending removal, or the zero value if it has none.
func (q Queries) Removal(ctx context.Context, taskID string) (Removal, error) {
	return OrZero(One(ctx, q, removalColumns, `SELECT task_id, due_at, retained, failures, failure FROM removals
		WHERE task_id = $1`, taskID))
}

// SaveRemoval stores a removal, in place of any that its task has.
func (tx *Tx) SaveRemoval(ctx context.Context, r Removal) error {
	return tx.Exec(ctx, `INSERT INTO removals (task_id, due_at, retained, failures, failure) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (task_id) DO UPDATE SET due_at = $2, retained = $3, failures = $4, failure = $5`,
		removalColumns(&r)...)
}

// DropRemoval forgets a task's removal, if it has one.
func (tx *Tx) DropRemoval(ctx context.Context, taskID string) error {
	return tx.Exec(ctx, `DELETE FROM removals WHERE task_id = $1`, taskID)
}
