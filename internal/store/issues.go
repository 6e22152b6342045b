package store

import (
	"context"

	"github.com/openswarm/openswarm/internal/conversation"
	"github.com/openswarm/openswarm/pkg/task"
)

// IssueMemory is what tells OpenSwarm's own changes to an issue from a person's.
type IssueMemory struct {
	// Source is the tracker, and Key the issue's id there.
	Source task.Source
	Key    string
	// SeenState is the state in which we last saw or left the issue.
	SeenState string
	// WorkingState is the state in which we work on the issue. We move the issue on only from that state.
	// It is empty while the issue is not ours.
	WorkingState string
	// Labelled says that we put swarm:stuck on the issue.
	Labelled bool
	// Touched says that a person has acted on the issue since its task ended, so as to have more done.
	Touched bool
	// Endorsement is the latest act by which a member asked for the issue, at a tracker where
	// outsiders can write. EndorsedDigest stands for the issue's text at the time.
	Endorsement, EndorsedDigest string
	conversation.Notes
}

const issueColumnNames = `source, source_key, seen_state, working_state, labelled, touched,
	endorsement, endorsed_digest, notes`

func issueColumns(m *IssueMemory) []any {
	return []any{
		&m.Source, &m.Key, &m.SeenState, &m.WorkingState, &m.Labelled, &m.Touched, &m.Endorsement, &m.EndorsedDigest,
		JSON(&m.Notes),
	}
}

// IssueMemory returns the memory of an issue, which is blank for one never seen.
func (q Queries) IssueMemory(ctx context.Context, source task.Source, key string) (IssueMemory, error) {
	const query = `SELECT ` + issueColumnNames + ` FROM issues WHERE source = $1 AND source_key = $2`
	memory, err := OrZero(One(ctx, q, issueColumns, query, source, key))
	memory.Source, memory.Key = source, key
	return memory, err
}

// SaveIssueMemory replaces the memory of an issue.
func (tx *Tx) SaveIssueMemory(ctx context.Context, memory IssueMemory) error {
	values := placeholders(len(issueColumns(&memory)))
	return tx.Exec(ctx, `INSERT INTO issues (`+issueColumnNames+`) VALUES (`+values+`)
		ON CONFLICT (source, source_key) DO UPDATE SET (`+issueColumnNames+`) = (`+values+`)`, issueColumns(&memory)...)
}
