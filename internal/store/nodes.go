package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/store/migrations"
)

// The queries here are for a shared database only.

// DeadAfter is the silence after which a node's runs may be taken over.
const DeadAfter = 10 * time.Second

// serverTime is in Unix milliseconds. Going by one clock, nodes need not agree on the time.
const serverTime = `(extract(epoch FROM clock_timestamp()) * 1000)::bigint`

// Node is a process that drives runs.
type Node struct {
	ID string `json:"-"`
	// Silence is the time since its last heartbeat.
	Silence time.Duration `json:"-"`

	// Name is for people, and Site stands for its data directory.
	Name   string `json:"name"`
	Site   string `json:"site"`
	PID    int    `json:"pid"`
	Daemon bool   `json:"daemon"`
	// MaxConcurrent is 0 if it has no limit of its own.
	MaxConcurrent int `json:"maxConcurrent,omitempty"`
	// Config is the same for nodes that have the same projects and limits.
	Config string `json:"config"`
}

// Nodes returns the nodes that have not been dropped, the longest-serving first.
func (q Queries) Nodes(ctx context.Context) ([]Node, error) {
	return All(ctx, q, func(n *Node) []any { return []any{&n.ID, &n.Silence, JSON(n)} },
		`SELECT id, (`+serverTime+` - seen_at) * 1000000, details FROM nodes ORDER BY number`)
}

// Living leaves out the nodes that have been silent for too long.
func Living(nodes []Node) []Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool { return n.Silence >= DeadAfter })
}

// Leader returns the id of the longest-serving daemon, or "". It stays the leader until it is dropped.
func Leader(nodes []Node) string {
	if i := slices.IndexFunc(nodes, func(n Node) bool { return n.Daemon }); i >= 0 {
		return nodes[i].ID
	}
	return ""
}

// AddNode adds a node behind all others. It fails if a newer OpenSwarm has migrated the database meanwhile.
func (tx *Tx) AddNode(ctx context.Context, node Node) error {
	if found, err := migrations.Read(ctx, tx.SQL); err != nil {
		return err
	} else if found.IsNewer() {
		return errors.New("a newer OpenSwarm has upgraded the database meanwhile; upgrade this one, and restart it")
	}
	number, err := tx.Next(ctx, "node")
	if err != nil {
		return err
	}
	return tx.Exec(ctx, `INSERT INTO nodes (id, number, seen_at, details) VALUES ($1, $2, `+serverTime+`, $3)`,
		node.ID, number, JSON(&node))
}

// DescribeNode replaces what is stored of a node, unless it has been dropped.
func (tx *Tx) DescribeNode(ctx context.Context, node Node) error {
	return tx.Exec(ctx, `UPDATE nodes SET details = $2 WHERE id = $1`, node.ID, JSON(&node))
}

// Beat records that a node lives, without waiting for the write lock.
// It returns [ErrNotFound] for a node that has been dropped.
func (s *Store) Beat(ctx context.Context, id string) error {
	_, err := One(ctx, s.Queries, Single[string],
		`UPDATE nodes SET seen_at = `+serverTime+` WHERE id = $1 RETURNING id`, id)
	return err
}

// DropNode forgets a node that has left, or is known to be dead.
func (tx *Tx) DropNode(ctx context.Context, id string) error {
	return tx.Exec(ctx, `DELETE FROM nodes WHERE id = $1`, id)
}

// DropSilentNodes forgets the nodes that have been silent for too long.
func (tx *Tx) DropSilentNodes(ctx context.Context) error {
	return tx.Exec(ctx, `DELETE FROM nodes WHERE seen_at <= `+serverTime+` - $1`, DeadAfter.Milliseconds())
}
