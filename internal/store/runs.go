package store

import (
	"context"
	"time"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/ratelimit"
)

// NewRunID returns an id for a run that counts as no start.
func (tx *Tx) NewRunID(ctx context.Context) (int64, error) { return tx.Next(ctx, "run") }

// AddRun records the start of a run, and returns its id.
func (tx *Tx) AddRun(ctx context.Context, taskID string, start ratelimit.Start) (int64, error) {
	id, err := tx.NewRunID(ctx)
	if err != nil {
		return 0, err
	}
	return id, tx.Exec(ctx, `INSERT INTO runs (id, task_id, path, turbo, started_at) VALUES ($1, $2, $3, $4, $5)`,
		id, taskID, start.Project, start.Turbo, Millis(&start.At))
}

// DropRun forgets a run that was called off before it did anything.
func (tx *Tx) DropRun(ctx context.Context, id int64) error {
	return tx.Exec(ctx, `DELETE FROM runs WHERE id = $1`, id)
}

// StartsSince returns the starts at or after since.
func (q Queries) StartsSince(ctx context.Context, since time.Time) ([]ratelimit.Start, error) {
	return All(ctx, q, func(s *ratelimit.Start) []any { return []any{&s.Project, &s.Turbo, Millis(&s.At)} },
		`SELECT path, turbo, started_at FROM runs WHERE started_at >= $1`, Millis(&since))
}

// PassGate records that a tree has passed a gate, in place of any earlier judge.
func (tx *Tx) PassGate(ctx context.Context, taskID string, gate flow.Gate) error {
	return tx.Exec(ctx, `INSERT INTO gates (task_id, name, tree, judge) VALUES ($1, $2, $3, $4)
		ON CONFLICT (task_id, name, tree) DO UPDATE SET judge = excluded.judge`, taskID, gate.Name, gate.Tree, gate.Judge)
}

// PassedGates returns the gates that a tree of the task has passed.
func (q Queries) PassedGates(ctx context.Context, taskID, tree string) ([]flow.Gate, error) {
	return All(ctx, q, func(g *flow.Gate) []any { return []any{&g.Name, &g.Tree, &g.Judge} },
		`SELECT name, tree, judge FROM gates WHERE task_id = $1 AND tree = $2`, taskID, tree)
}
