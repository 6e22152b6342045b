// Package cluster knows which processes share a database: which of them live, which one leads, and how to wake them.
// On SQLite they share a data directory, and go by its file locks and named pipes. On PostgreSQL each also holds
// a lease in the database. The rest of OpenSwarm sees the same [Cluster] on both.
package cluster

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/store"
)

const (
	// RecheckInterval is the longest that a node goes without reading the database. It matters only if a process dies
	// between its commit and the wake that follows, or if the clock jumps.
	RecheckInterval = 10 * time.Second
	// WatchInterval is how often a node looks for dead ones, and tries a database that is away.
	WatchInterval = time.Second
)

// Cluster is this process's link to the others.
type Cluster struct {
	// Commits fires after any change. Changes fires only after one that could affect what may run.
	// Only a process that has joined hears of other processes' changes.
	Commits, Changes Signal

	store    *store.Store
	registry presence.Registry
	member   atomic.Pointer[Member]
}

// New returns the cluster of the data directory home, whose database is db.
func New(db *store.Store, home string) *Cluster {
	return &Cluster{store: db, registry: presence.In(home)}
}

// Commit says whom a transaction concerns.
type Commit struct {
	// Quiet says that the transaction cannot affect what may run.
	Quiet bool
	// AddsJobs says that it has queued work, which another process may be the one to take.
	AddsJobs bool
}

// Update commits a transaction, and then wakes whoever waits for it, in any process.
func (c *Cluster) Update(ctx context.Context, apply func(*store.Tx) (Commit, error)) error {
	var self string
	if member := c.member.Load(); member != nil {
		self = member.ID
		member.membership.checkLease() // a node that wakes from a freeze must not act as if it had not been away
	}
	var commit Commit
	var changed bool
	err := c.store.Update(ctx, func(tx *store.Tx) (err error) {
		commit, err = apply(tx)
		changed = tx.Changed
		tx.Notice = store.Notice{From: self, Quiet: commit.Quiet}
		return err
	})
	if err != nil {
		return err
	}
	if changed {
		c.fire(commit.Quiet)
	}
	concernsOthers := commit.AddsJobs || (changed && !commit.Quiet)
	if concernsOthers && !c.store.Shared() { // PostgreSQL has told them with the commit
		c.registry.Ring(self)
	}
	return nil
}

func (c *Cluster) fire(quiet bool) {
	c.Commits.Fire()
	if !quiet {
		c.Changes.Fire()
	}
}

// LocalDaemon describes the daemon of this data directory.
func (c *Cluster) LocalDaemon() presence.Daemon { return c.registry.Daemon() }

// HasLocalNodes reports whether any node runs in this data directory.
func (c *Cluster) HasLocalNodes() bool {
	live, _ := c.registry.Nodes()
	return len(live) > 0
}

// Nodes returns the nodes that live, the longest-serving first. Only a shared database lists them.
func (c *Cluster) Nodes(ctx context.Context) ([]store.Node, error) {
	if !c.store.Shared() {
		return nil, nil
	}
	nodes, err := c.store.Nodes(ctx)
	return slices.DeleteFunc(store.Living(nodes), c.isDeadHere), err
}

// isDeadHere reports whether a node of this data directory has died, which its file lock tells before its silence.
func (c *Cluster) isDeadHere(node store.Node) bool {
	return node.Site == c.store.Site() && !c.registry.Alive(node.ID)
}

// Alive reports whether a node is running, on any machine. In doubt it is.
func (c *Cluster) Alive(id string) bool {
	return c.registry.Alive(id) || c.anyListed(func(node store.Node) bool { return node.ID == id })
}

// DaemonRuns reports whether a daemon is running, on any machine. In doubt one is.
func (c *Cluster) DaemonRuns() bool {
	return c.LocalDaemon().Running || c.anyListed(func(node store.Node) bool { return node.Daemon })
}

func (c *Cluster) anyListed(wanted func(store.Node) bool) bool {
	ctx, cancel := context.WithTimeout(context.Background(), heartbeatTimeout)
	defer cancel()
	nodes, err := c.Nodes(ctx)
	return err != nil || slices.ContainsFunc(nodes, wanted)
}

// WhileNoDaemonRuns calls duties whenever no daemon runs, until ctx ends. Their context ends when one does.
func (c *Cluster) WhileNoDaemonRuns(ctx context.Context, duties func(context.Context)) {
	watch := time.NewTicker(WatchInterval)
	defer watch.Stop()
	awaitDaemon := func(runs bool) {
		for ctx.Err() == nil && c.DaemonRuns() != runs {
			select {
			case <-ctx.Done():
			case <-watch.C:
			}
		}
	}
	for {
		awaitDaemon(false)
		if ctx.Err() != nil {
			return
		}
		c.Changes.Fire()
		onDuty, stop := context.WithCancel(ctx)
		var working sync.WaitGroup
		working.Go(func() { duties(onDuty) })
		awaitDaemon(true)
		stop()
		working.Wait()
	}
}
