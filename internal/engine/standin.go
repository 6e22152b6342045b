package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// A stand-in is a node that an MCP client keeps alive. While no daemon runs, it does the work
// that came over MCP. There may be several, and none leads: any may be frozen with its client.

var errTaken = errors.New("another node is delivering the effect")

// standsIn reports whether the node is a stand-in, and no daemon runs.
func (n *Node) standsIn(nodes []store.Node) bool {
	return n.opts.StandIn && !n.engine.registry.Daemon().Running && !slices.ContainsFunc(nodes, func(n store.Node) bool { return n.Daemon })
}

// cameOverMCP leaves out the work that a person who has stopped the daemon expects to rest.
func cameOverMCP(t *store.Task) bool { return isOperation(t) || t.Order.OverMCP }

// StandIn calls duties whenever no daemon runs, until ctx ends. Their context ends when one does.
func (n *Node) StandIn(ctx context.Context, duties func(context.Context)) {
	watch := time.NewTicker(deathWatch)
	defer watch.Stop()
	awaitDaemon := func(runs bool) {
		for ctx.Err() == nil && n.engine.Roster().DaemonRuns() != runs {
			select {
			case <-ctx.Done():
			case <-watch.C:
			}
		}
	}
	for awaitDaemon(false); ctx.Err() == nil; awaitDaemon(false) {
		n.engine.Wake()
		standing, stop := context.WithCancel(ctx)
		done := make(chan struct{})
		go func() {
			defer close(done)
			duties(standing)
		}()
		awaitDaemon(true)
		stop()
		<-done
	}
}

// UseConfig replaces a stand-in's config. Unlike a daemon's, it does not become the one that commands act on.
func (n *Node) UseConfig(cfg *config.Config) {
	n.current.Store(cfg)
	n.engine.Wake()
}

// words reports whether this node is to store why t is held. A stand-in says so only
// once, or two whose configs differ would take turns for ever.
func (a *admission) words(t *store.Task, hold task.Reason) bool {
	if !a.standingIn {
		return t.Attendant != "" || a.crew.leads()
	}
	a.worded[t.ID] = hold
	return !sameReason(a.node.worded[t.ID], hold) || t.Code == task.ReasonReady
}

// claim lets only one node make a try at an effect. A stand-in also keeps the others off it for as long as that may take.
func (n *Node) claim(ctx context.Context, c *change, effect store.Effect, delivery *Delivery) error {
	if current, err := c.IsCurrent(ctx, effect); err != nil || !current {
		return cmp.Or(err, errTaken)
	}
	if n.opts.StandIn {
		delivery.DueAt = c.now.Add(deliveryTimeout)
	}
	return nil
}
