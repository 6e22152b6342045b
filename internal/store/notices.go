package store

import (
	"context"
	"encoding/json"
)

const noticeChannel = "openswarm"

// Notice wakes the nodes of a shared database. A notice can be lost, so only speed may depend on it.
type Notice struct {
	// From is the sender's node, if the sender is a node.
	From string `json:"from,omitempty"`
	// Quiet says that what may run has not changed.
	Quiet bool `json:"quiet,omitempty"`
	// Relayed is a message for the leader, of a few hundred bytes at most.
	Relayed json.RawMessage `json:"relayed,omitempty"`
}

// notify sends the transaction's Notice as it commits, and moves [Reader.Version] on.
func (tx *Tx) notify(ctx context.Context) error {
	return tx.Exec(ctx, `WITH counted AS (INSERT INTO counters (name, value) VALUES ('commit', 1)
		ON CONFLICT (name) DO UPDATE SET value = counters.value + 1) SELECT pg_notify($1, $2)`,
		noticeChannel, JSON(&tx.Notice))
}

// Notify sends a notice that goes with no change. The database must be shared.
func (s *Store) Notify(ctx context.Context, notice Notice) error {
	_, err := s.conn.ExecContext(ctx, `SELECT pg_notify($1, $2)`, noticeChannel, JSON(&notice))
	return classified(err)
}

// Listen calls heard with each notice until ctx ends, and with a zero notice whenever some may have been missed.
// The database must be shared.
func (s *Store) Listen(ctx context.Context, heard func(Notice)) {
	s.postgres.Listen(ctx, noticeChannel, func(payload string) {
		var notice Notice
		_ = json.Unmarshal([]byte(payload), &notice) // an unreadable notice still wakes the node
		heard(notice)
	})
}
