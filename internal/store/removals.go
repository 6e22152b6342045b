package store

import (
	"context"
	"time"
)

// Removal is the pending removal of an ended task's worktree.
type Removal struct {
	TaskID string
	DueAt  time.Time
	// Failures counts the tries so far.
	Failures int
}

func removalColumns(r *Removal) []any { return []any{&r.TaskID, millis{&r.DueAt}, &r.Failures} }

// NextRemoval returns the first that falls due among the tasks that no node drives and whose
// files are at the given site, or one without a TaskID.
func (q Queries) NextRemoval(ctx context.Context, site string) (Removal, error) {
	return orZero(one(ctx, q, removalColumns, `SELECT task_id, due_at, failures FROM removals
		JOIN tasks ON id = task_id WHERE node = ''
		AND NOT EXISTS (SELECT 1 FROM snapshots WHERE snapshots.task_id = id AND site <> $1) ORDER BY due_at LIMIT 1`, site))
}

// Removal returns that of a task, or one without a TaskID.
func (q Queries) Removal(ctx context.Context, taskID string) (Removal, error) {
	return orZero(one(ctx, q, removalColumns, `SELECT task_id, due_at, failures FROM removals WHERE task_id = $1`, taskID))
}

// SaveRemoval stores a removal, in place of any that its task has.
func (tx *Tx) SaveRemoval(ctx context.Context, r Removal) error {
	return tx.exec(ctx, `INSERT INTO removals (task_id, due_at, failures) VALUES ($1, $2, $3)
		ON CONFLICT (task_id) DO UPDATE SET due_at = excluded.due_at, failures = excluded.failures`, removalColumns(&r)...)
}

// DropRemoval forgets a task's removal, if it has one.
func (tx *Tx) DropRemoval(ctx context.Context, taskID string) error {
	return tx.exec(ctx, `DELETE FROM removals WHERE task_id = $1`, taskID)
}
