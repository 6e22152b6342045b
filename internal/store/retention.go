package store

import (
	"context"
	"time"
)

// Tasks, runs and agents' calls are never deleted:
// limits and budgets depend on them, and so does all that keeps an issue from being taken again.

// outlived is true of a task that ended before $1, and that nothing has touched since.
const outlived = `status IN ('succeeded', 'failed', 'rejected', 'cancelled')
	AND node = '' AND attendant = '' AND updated_at < $1`

// Outlived returns a task if it ended before the given time and its worktree is dealt with, or else [ErrNotFound].
func (q Queries) Outlived(ctx context.Context, id string, before time.Time) (Task, error) {
	return One(ctx, q, taskColumns, selectTasks+`WHERE `+outlived+`
		AND id = $2 AND id NOT IN (SELECT task_id FROM removals WHERE task_id = $2)`, Millis(&before), id)
}

// OutlivedInDatabase returns the ids of the tasks that ended before the given time and still have a log,
// or that succeeded and still have a snapshot of a worktree. It is for a shared database only.
func (q Queries) OutlivedInDatabase(ctx context.Context, before time.Time) ([]string, error) {
	return All(ctx, q, Single[string], `SELECT id FROM tasks WHERE `+outlived+`
		AND (EXISTS (SELECT 1 FROM log_chunks WHERE task_id = id)
		OR (status = 'succeeded' AND source <> 'operation' AND EXISTS (SELECT 1 FROM snapshots WHERE task_id = id)))`,
		Millis(&before))
}

// DropLog deletes a task's log and the records of its stages.
func (tx *Tx) DropLog(ctx context.Context, taskID string) error {
	if err := tx.Exec(ctx, `DELETE FROM log_chunks WHERE task_id = $1`, taskID); err != nil {
		return err
	}
	return tx.Exec(ctx, `DELETE FROM stage_records WHERE task_id = $1`, taskID)
}

// DropSnapshot deletes the snapshot of a task's worktree.
func (tx *Tx) DropSnapshot(ctx context.Context, taskID string) error {
	return tx.Exec(ctx, `DELETE FROM snapshots WHERE task_id = $1`, taskID)
}

// eventsPerPruning keeps each transaction short.
const eventsPerPruning = 1000

// PruneEvents goes through a batch of the events that follow the given one, and deletes those from before the given
// time, with their effects. It returns the id of the last such event, or 0 if all were newer. It keeps:
//   - all events of a task that has not outlived that time, or that has an effect still to deliver;
//   - the events that ended tasks and pull requests, which reports count and a chat's buttons depend on;
//   - each task's last event, by which a change is noticed;
//   - comments at a tracker, since only their effects tell them from a person's. A tracker is a destination
//     that is also the source of a task.
func (tx *Tx) PruneEvents(ctx context.Context, after int64, before time.Time) (last int64, err error) {
	last, err = One(ctx, tx.Queries, Single[int64], `SELECT coalesce(max(id), 0) FROM
		(SELECT id, happened_at FROM events WHERE id > $2 ORDER BY id LIMIT $3) AS batch WHERE happened_at < $1`,
		Millis(&before), after, eventsPerPruning)
	if err != nil || last == 0 {
		return 0, err
	}
	const expired = `SELECT id FROM events AS old WHERE id > $2 AND id <= $3 AND happened_at < $1
		AND kind NOT IN ('succeeded', 'failed', 'rejected', 'cancelled', 'pr_merged', 'pr_closed')
		AND (task_id = '' OR (EXISTS (SELECT 1 FROM tasks WHERE tasks.id = old.task_id AND ` + outlived + `)
			AND task_id NOT IN (SELECT task_id FROM effects WHERE ` + unsettled + `)))
		AND EXISTS (SELECT 1 FROM events WHERE task_id = old.task_id AND id > old.id)
		AND NOT EXISTS (SELECT 1 FROM effects WHERE event_id = old.id
			AND (settled_at = 0 OR settled_at >= $1
				OR (action = 'post' AND EXISTS (SELECT 1 FROM tasks WHERE source = effects.destination))))`
	err = tx.Exec(ctx, `DELETE FROM effects WHERE event_id IN (`+expired+`)`, Millis(&before), after, last)
	if err != nil {
		return 0, err
	}
	return last, tx.Exec(ctx, `DELETE FROM events WHERE id IN (`+expired+`)`, Millis(&before), after, last)
}
