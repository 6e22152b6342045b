package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
)

// ErrNotLeader refuses a change that only the leader may make.
var ErrNotLeader = errors.New("another node leads now")

// MemberOptions are the options of [Cluster.Join]. None of the functions may block.
type MemberOptions struct {
	Logger  *zap.Logger
	Secrets *redact.Secrets
	// Describe returns the node's Name, Daemon, MaxConcurrent and Config as they are now.
	Describe func() store.Node
	// OnWake is called when another process of the data directory may have queued jobs.
	OnWake func()
	// OnLapse is called when the node has lost its lease, and must stop its runs.
	OnLapse func()
	// OnRelayed, if set, takes the messages of [Member.Relay].
	OnRelayed func(json.RawMessage)
}

// Member is this process as a node of the cluster.
type Member struct {
	// ID is never used again.
	ID string
	// Runner starts the node's processes, which end with its lease.
	Runner *proc.Runner

	cluster    *Cluster
	opts       MemberOptions
	presence   *presence.Member
	membership membership
}

// membership is what differs between the two databases.
type membership interface {
	// checkLease has a lease that has run out take effect now. It reports whether the lease holds.
	checkLease() bool
	// view drops the nodes that have died, and returns the rest.
	view(ctx context.Context, tx *store.Tx) (View, error)
	leads(ctx context.Context, tx *store.Tx) (bool, error)
	lead(ctx context.Context, duties func(context.Context))
	redescribe(ctx context.Context, tx *store.Tx) error
	relay(ctx context.Context, message json.RawMessage) error
	leave() error
}

// Join makes this process a node. The caller must call [Member.Leave].
func (c *Cluster) Join(opts MemberOptions) (*Member, error) {
	present, err := c.registry.Join(func() {
		c.fire(false)
		opts.OnWake()
	})
	if err != nil {
		return nil, err
	}
	m := &Member{
		ID: present.ID, Runner: proc.NewRunner(present.ID, opts.Secrets), cluster: c, opts: opts, presence: present,
	}
	m.membership = local{m}
	if c.store.Shared() {
		m.membership, err = takeLease(m)
		if err != nil {
			return nil, errors.Join(err, present.Leave())
		}
	}
	c.member.Store(m)
	return m, nil
}

// Leave ends this process's life as a node.
func (m *Member) Leave() error {
	leaseErr := m.membership.leave()
	presenceErr := m.presence.Leave()
	return errors.Join(leaseErr, presenceErr)
}

// Describe returns the node as others see it.
func (m *Member) Describe() store.Node {
	node := m.opts.Describe()
	node.ID, node.Site, node.PID = m.ID, m.cluster.store.Site(), os.Getpid()
	return node
}

// Redescribe stores the node's description again, after its config has changed.
func (m *Member) Redescribe(ctx context.Context, tx *store.Tx) error {
	return m.membership.redescribe(ctx, tx)
}

// HasPeers reports whether the node may have peers on other machines, which may also take it for dead.
func (m *Member) HasPeers() bool { return m.cluster.store.Shared() }

// View drops the nodes that have died, and returns the cluster as it stands within tx.
func (m *Member) View(ctx context.Context, tx *store.Tx) (View, error) {
	return m.membership.view(ctx, tx)
}

// Leads reports whether the node is the leader as of tx.
func (m *Member) Leads(ctx context.Context, tx *store.Tx) (bool, error) {
	return m.membership.leads(ctx, tx)
}

// Lead calls duties whenever this daemon becomes the leader, until ctx ends. Their context ends when it no longer
// is, and before any other can be. A daemon on SQLite always leads.
func (m *Member) Lead(ctx context.Context, duties func(context.Context)) {
	m.membership.lead(ctx, duties)
}

// Relay passes a message to the OnRelayed of each daemon, this one included. The message may be lost.
func (m *Member) Relay(ctx context.Context, message json.RawMessage) error {
	return m.membership.relay(ctx, message)
}

// HasDeadNeighbours reports whether a node of this data directory has died, and is yet to be swept.
func (m *Member) HasDeadNeighbours() bool {
	_, dead := m.cluster.registry.Nodes()
	return len(dead) > 0
}

// SweepDeadNeighbours kills what the dead nodes of this data directory have left running, and then forgets them.
func (m *Member) SweepDeadNeighbours() {
	_, dead := m.cluster.registry.Nodes()
	for _, id := range dead {
		proc.Sweep(id)
		if err := m.cluster.registry.Forget(id); err != nil {
			m.opts.Logger.Warn("cannot remove the files of a dead node", zap.Error(err))
		}
	}
}

// SweepIfDead kills what a node has left running on this machine, unless its process lives.
func (m *Member) SweepIfDead(id string) {
	if !m.cluster.registry.Alive(id) {
		proc.Sweep(id)
	}
}

// View is the cluster as one transaction sees it.
type View struct {
	Self store.Node
	// Nodes has the longest-serving first. On SQLite it has only Self, since all nodes are at the one site.
	Nodes []store.Node
	// Active is false while this node is without its lease. It must then decide nothing.
	Active bool
	// Alive reports whether a node is running.
	Alive func(id string) bool
}

// Leads reports whether this node is the leader.
func (v View) Leads() bool { return store.Leader(v.Nodes) == v.Self.ID }

// SiteOf returns the site of a node. It is empty on SQLite, and for a node that is not listed.
func (v View) SiteOf(id string) string {
	for _, node := range v.Nodes {
		if node.ID == id {
			return node.Site
		}
	}
	return ""
}

// local is membership on SQLite. A node needs no lease there, and the only daemon leads.
type local struct {
	member *Member
}

func (local) checkLease() bool                                       { return true }
func (local) lead(ctx context.Context, duties func(context.Context)) { duties(ctx) }
func (local) redescribe(context.Context, *store.Tx) error            { return nil }
func (local) leave() error                                           { return nil }

func (l local) view(context.Context, *store.Tx) (View, error) {
	self := l.member.Describe()
	return View{Self: self, Nodes: []store.Node{self}, Active: true, Alive: l.member.cluster.registry.Alive}, nil
}

func (l local) leads(context.Context, *store.Tx) (bool, error) {
	return l.member.Describe().Daemon, nil
}

func (l local) relay(_ context.Context, message json.RawMessage) error {
	l.member.opts.OnRelayed(message)
	return nil
}
