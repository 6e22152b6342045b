package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

// Decision is the DecisionEngine's last word on a candidate.
type Decision struct {
	Source            task.Source
	Key               string
	Identifier, Title string
	// Rank is 0 for a candidate that was passed over.
	Rank   int
	Reason task.Reason
	// DecidedAt is when the decision last changed.
	DecidedAt time.Time
}

const decisionColumnNames = `source, source_key, identifier, title, rank, reason_code, reason, until_at, actions,
	decided_at`

func decisionColumns(d *Decision) []any {
	return []any{
		&d.Source, &d.Key, &d.Identifier, &d.Title, &d.Rank, &d.Reason.Code, &d.Reason.Text,
		Millis(&d.Reason.Until),
		JSON(&d.Reason.Actions),
		Millis(&d.DecidedAt),
	}
}

// Decision returns the decision on the candidate with that identifier, in any letter case.
func (q Queries) Decision(ctx context.Context, identifier string) (Decision, error) {
	return One(ctx, q, decisionColumns, `SELECT `+decisionColumnNames+` FROM decisions WHERE lower(identifier) = $1
		ORDER BY decided_at DESC`, strings.ToLower(identifier))
}

// Decisions returns the decisions on a source's candidates.
func (q Queries) Decisions(ctx context.Context, source task.Source) ([]Decision, error) {
	return All(ctx, q, decisionColumns, `SELECT `+decisionColumnNames+` FROM decisions WHERE source = $1`, source)
}

// IssueDecisions returns the decisions on the candidates of all trackers.
func (q Queries) IssueDecisions(ctx context.Context) ([]Decision, error) {
	decisions, err := All(ctx, q, decisionColumns, `SELECT `+decisionColumnNames+` FROM decisions`)
	return slices.DeleteFunc(decisions, func(d Decision) bool { return !d.Source.IsTracker() }), err
}

// PassedOver returns the latest decisions against issues that are ready for work, and have no task.
func (q Queries) PassedOver(ctx context.Context, limit int) ([]Decision, error) {
	return All(ctx, q, decisionColumns, `SELECT `+decisionColumnNames+` FROM decisions
		WHERE reason_code IN ($2, $3, $4, $5, $6)
		AND NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.source = decisions.source AND tasks.source_key = decisions.source_key)
		ORDER BY decided_at DESC, identifier LIMIT $1`,
		limit, task.ReasonNoProject, task.ReasonBlocked, task.ReasonOpenChildren, task.ReasonStuckLabel, task.ReasonTooLarge)
}

// SaveDecision replaces the decision on a candidate.
func (tx *Tx) SaveDecision(ctx context.Context, d Decision) error {
	return tx.Exec(ctx, `INSERT INTO decisions (`+decisionColumnNames+`) VALUES (`+placeholders(10)+`)
		ON CONFLICT (source, source_key) DO UPDATE SET (`+decisionColumnNames+`) = (`+placeholders(10)+
		`)`, decisionColumns(&d)...)
}
