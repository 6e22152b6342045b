package store

import (
	"context"

	"github.com/openswarm/openswarm/internal/prstate"
)

// Repair returns the task's latest repair, or the zero value.
func (q Queries) Repair(ctx context.Context, taskID string) (prstate.Repair, error) {
	return OrZero(One(ctx, q, SingleJSON[prstate.Repair], `SELECT content FROM repairs WHERE task_id = $1`, taskID))
}

// SaveRepair replaces the task's repair.
func (tx *Tx) SaveRepair(ctx context.Context, taskID string, repair prstate.Repair) error {
	return tx.Exec(ctx, `INSERT INTO repairs (task_id, content) VALUES ($1, $2)
		ON CONFLICT (task_id) DO UPDATE SET content = excluded.content`, taskID, JSON(&repair))
}
