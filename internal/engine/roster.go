package engine

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/store"
)

// Roster tells which nodes live, on any machine. In doubt they do.
type Roster struct {
	local presence.Registry
	store *store.Store
}

// Roster returns that of the engine's database.
func (e *Engine) Roster() Roster { return Roster{local: e.registry, store: e.store} }

// Here describes the daemon of this data directory.
func (r Roster) Here() presence.Daemon { return r.local.Daemon() }

// Nodes returns those that live, the longest-serving first. Only a shared database lists them.
func (r Roster) Nodes(ctx context.Context) ([]store.Node, error) {
	if !r.store.Shared() {
		return nil, nil
	}
	nodes, err := r.store.Nodes(ctx)
	return slices.DeleteFunc(store.Living(nodes), func(n store.Node) bool { return n.Site == r.store.Site() && !r.local.Alive(n.ID) }), err
}

// Alive reports whether a node is running.
func (r Roster) Alive(id string) bool {
	return r.local.Alive(id) || r.elsewhere(func(n store.Node) bool { return n.ID == id })
}

// DaemonRuns reports whether any does.
func (r Roster) DaemonRuns() bool {
	return r.Here().Running || r.elsewhere(func(n store.Node) bool { return n.Daemon })
}

func (r Roster) elsewhere(wanted func(store.Node) bool) bool {
	ctx, cancel := context.WithTimeout(context.Background(), beatTimeout)
	defer cancel()
	nodes, err := r.Nodes(ctx)
	return err != nil || slices.ContainsFunc(nodes, wanted)
}
