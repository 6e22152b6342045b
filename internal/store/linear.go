package store

import "context"

// LinearIssue is what tells OpenSwarm's own changes to an issue from a person's.
type LinearIssue struct {
	ID string
	// SeenState is the state in which we last saw or left the issue.
	SeenState string
	// WorkingState is the state in which we work on it. We move the issue on only
	// from there. It is empty while the issue is not ours.
	WorkingState string
	// Labelled says that we put swarm:stuck on it.
	Labelled bool
	// Touched says that a person has acted on it since we gave it up.
	Touched bool
}

const linearIssueColumnNames = `id, seen_state, working_state, labelled, touched`

func linearIssueColumns(i *LinearIssue) []any {
	return []any{&i.ID, &i.SeenState, &i.WorkingState, &i.Labelled, &i.Touched}
}

// LinearIssue returns the record of an issue, which is blank for one never seen.
func (q Queries) LinearIssue(ctx context.Context, id string) (LinearIssue, error) {
	issue, err := orZero(one(ctx, q, linearIssueColumns, `SELECT `+linearIssueColumnNames+` FROM linear_issues WHERE id = $1`, id))
	issue.ID = id
	return issue, err
}

// SaveLinearIssue replaces the record of an issue.
func (tx *Tx) SaveLinearIssue(ctx context.Context, issue LinearIssue) error {
	return tx.exec(ctx, `INSERT INTO linear_issues (`+linearIssueColumnNames+`) VALUES (`+placeholders(5)+`)
		ON CONFLICT (id) DO UPDATE SET (`+linearIssueColumnNames+`) = (`+placeholders(5)+`)`, linearIssueColumns(&issue)...)
}
