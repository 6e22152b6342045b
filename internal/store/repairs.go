package store

import (
	"context"

	"github.com/openswarm/openswarm/internal/prstate"
)

// Repair returns the task's latest repair, or the zero value.
func (q Queries) Repair(ctx context.Context, taskID string) (prstate.Repair, error) {
	return orZero(one(ctx, q, singleJSON[prstate.Repair], `SELECT content FROM repairs WHERE task_id = $1`, taskID))
}

// SaveRepair replaces the task's repair.
func (tx *Tx) SaveRepair(ctx context.Context, taskID string, repair prstate.Repair) error {
	return tx.exec(ctx, `INSERT INTO repairs (task_id, content) VALUES ($1, $2)
		ON CONFLICT (task_id) DO UPDATE SET content = excluded.content`, taskID, asJSON[prstate.Repair]{&repair})
}
