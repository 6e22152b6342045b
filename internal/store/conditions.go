package store

import (
	"context"

	"github.com/openswarm/openswarm/pkg/task"
)

// Condition is a current problem with a service or a runtime. A runtime is
// paused until the reason's time.
type Condition struct {
	// Subject is a service, a project's origin or the name of an adapter.
	Subject string `json:"subject"`
	task.Reason
}

func conditionColumns(c *Condition) []any {
	return []any{&c.Subject, &c.Code, &c.Text, Millis(&c.Until)}
}

// Conditions returns all current problems.
func (q Queries) Conditions(ctx context.Context) ([]Condition, error) {
	return All(ctx, q, conditionColumns, `SELECT subject, reason_code, reason, until_at FROM conditions ORDER BY subject`)
}

// Condition returns a subject's problem, or the zero value if it has none.
func (q Queries) Condition(ctx context.Context, subject string) (Condition, error) {
	return OrZero(One(ctx, q, conditionColumns,
		`SELECT subject, reason_code, reason, until_at FROM conditions WHERE subject = $1`, subject))
}

// SaveCondition replaces a subject's problem.
func (tx *Tx) SaveCondition(ctx context.Context, c Condition) error {
	return tx.Exec(ctx, `INSERT INTO conditions (subject, reason_code, reason, until_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (subject) DO UPDATE SET reason_code = $2, reason = $3, until_at = $4`, conditionColumns(&c)...)
}

// ClearCondition records that a subject works.
func (tx *Tx) ClearCondition(ctx context.Context, subject string) error {
	return tx.Exec(ctx, `DELETE FROM conditions WHERE subject = $1`, subject)
}
