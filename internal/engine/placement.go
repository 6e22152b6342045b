package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// firstRefusal is how long a node leaves a task to one that is better placed. That one
// may be frozen, or unable to start it.
const firstRefusal = 2 * time.Second

// crew is the nodes as one round of scheduling sees them. On SQLite it is this node alone.
type crew struct {
	self  store.Node
	nodes []store.Node
	// load counts the runs at each site.
	load map[string]int
	// passedOn has when each task was first left to another node.
	passedOn map[string]time.Time
	// lowDisks has the problem of each disk that is low, by its subject.
	lowDisks map[string]task.Reason
}

// muster drops the nodes that have died, and returns the rest.
func (n *Node) muster(ctx context.Context, c *change) (crew, error) {
	all := crew{load: map[string]int{}, passedOn: map[string]time.Time{}, lowDisks: map[string]task.Reason{}}
	all.self = store.Node{ID: n.member.ID, Site: n.engine.store.Site(), Daemon: n.opts.Daemon, MaxConcurrent: int(n.Config().Node.MaxConcurrentTasks)}
	if n.seat == nil {
		all.nodes = []store.Node{all.self}
		return all, nil
	}
	err := n.dropDeadNodes(ctx, c)
	if err == nil {
		all.nodes, err = c.Nodes(ctx)
	}
	return all, err
}

func (c *crew) find(id string) (store.Node, bool) {
	if i := slices.IndexFunc(c.nodes, func(n store.Node) bool { return n.ID == id }); i >= 0 {
		return c.nodes[i], true
	}
	return store.Node{}, false
}

func (c *crew) leads() bool { return store.Leader(c.nodes) == c.self.ID }

func (c *crew) hasRoom(n store.Node) bool {
	return n.MaxConcurrent == 0 || c.load[n.Site] < n.MaxConcurrent
}

// place returns the node that is to start t, or else why none can. It is the one that has
// t's files if that has room, and otherwise the least busy.
func (a *admission) place(ctx context.Context, t *store.Task) (store.Node, task.Reason, error) {
	files, err := a.whereabouts(ctx, t)
	if err != nil {
		return store.Node{}, task.Reason{}, err
	}
	self := a.crew.self
	able := slices.DeleteFunc(slices.Clone(a.crew.nodes), func(n store.Node) bool {
		if t.Attendant != "" {
			return n.ID != self.ID
		}
		starts := n.Daemon || (a.standingIn && n.ID == self.ID)
		return !starts || (files.Pinned && n.Site != files.Site)
	})
	if len(able) == 0 {
		return store.Node{}, because(task.ReasonOtherMachine, "It can go on only on the machine where it last ran, and no daemon runs there. Start one, or `cancel %s`.", t.ID), nil
	}
	able, lowDisk := a.crew.withRoomOnDisk(t, files.Site, able)
	if len(able) == 0 {
		return store.Node{}, lowDisk, nil
	}
	if able = slices.DeleteFunc(able, func(n store.Node) bool { return !a.crew.hasRoom(n) }); len(able) == 0 {
		return store.Node{}, because(task.ReasonConcurrency, "Each machine that could run it is at its node.maxConcurrentTasks. It starts when a slot frees."), nil
	}

	burden := func(n store.Node) int {
		if n.Site == files.Site {
			return -1
		}
		return a.crew.load[n.Site]
	}
	best := slices.MinFunc(able, func(m, n store.Node) int { return burden(m) - burden(n) })
	if !slices.ContainsFunc(able, func(n store.Node) bool { return n.ID == self.ID }) {
		return best, task.Reason{}, nil
	}
	since := cmp.Or(a.node.passedOn[t.ID], a.now)
	if burden(best) == burden(self) || a.now.Sub(since) >= firstRefusal {
		return self, task.Reason{}, nil
	}
	a.crew.passedOn[t.ID] = since
	a.wakeAt(since.Add(firstRefusal))
	return best, task.Reason{}, nil
}

// whereabouts pins a `run` too, which goes by a checkout that only its own machine has.
func (a *admission) whereabouts(ctx context.Context, t *store.Task) (store.Whereabouts, error) {
	switch {
	case a.node.seat == nil:
		return store.Whereabouts{}, nil
	case t.Order.Site != "":
		return store.Whereabouts{Site: t.Order.Site, Pinned: true}, nil
	}
	files, err := a.Whereabouts(ctx, t.ID)
	files.Site = cmp.Or(files.Site, t.Progress.AskedSite)
	return files, err
}
