package lessonstore

import (
	"context"
	"time"

	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/store"
)

// Call is the call for lessons that is owed for the pull request Number, which the task TaskID opened.
type Call struct {
	TaskID string
	Number int
	DueAt  time.Time
	// Tries counts the times that the call has begun.
	Tries int
}

func callColumns(c *Call) []any { return []any{&c.TaskID, &c.Number, store.Millis(&c.DueAt), &c.Tries} }

// QueueCall stores a call with its evidence, unless the pull request has ever had one.
func QueueCall(ctx context.Context, tx *store.Tx, call Call, evidence lesson.Evidence) error {
	return tx.Exec(ctx, `INSERT INTO lesson_calls (task_id, number, due_at, tries, evidence) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (task_id, number) DO NOTHING`, append(callColumns(&call), store.JSON(&evidence))...)
}

// OwedCalls returns the calls that are not over, earliest first.
func OwedCalls(ctx context.Context, db store.Queries) ([]Call, error) {
	return store.All(ctx, db, callColumns,
		`SELECT task_id, number, due_at, tries FROM lesson_calls WHERE due_at <> 0 ORDER BY due_at`)
}

// Evidence returns what a call that is owed is to learn from.
func Evidence(ctx context.Context, db store.Queries, call Call) (lesson.Evidence, error) {
	return store.One(ctx, db, store.SingleJSON[lesson.Evidence],
		`SELECT evidence FROM lesson_calls WHERE task_id = $1 AND number = $2`, call.TaskID, call.Number)
}

// SaveCall stores a call's time and tries. It reports false if the call is over.
func SaveCall(ctx context.Context, tx *store.Tx, call Call) (isOwed bool, err error) {
	if isOwed, err = owed(ctx, tx.Queries, call); !isOwed || err != nil {
		return false, err
	}
	return true, tx.Exec(ctx, `UPDATE lesson_calls SET due_at = $3, tries = $4 WHERE task_id = $1 AND number = $2`,
		callColumns(&call)...)
}

// EndCall marks a call as over, and drops its evidence. It reports false if the call was over already.
func EndCall(ctx context.Context, tx *store.Tx, call Call) (wasOwed bool, err error) {
	if wasOwed, err = owed(ctx, tx.Queries, call); !wasOwed || err != nil {
		return false, err
	}
	return true, tx.Exec(ctx, `UPDATE lesson_calls SET due_at = 0, evidence = '{}' WHERE task_id = $1 AND number = $2`,
		call.TaskID, call.Number)
}

func owed(ctx context.Context, db store.Queries, call Call) (bool, error) {
	count, err := store.One(ctx, db, store.Single[int],
		`SELECT count(*) FROM lesson_calls WHERE task_id = $1 AND number = $2 AND due_at <> 0`, call.TaskID, call.Number)
	return count > 0, err
}
