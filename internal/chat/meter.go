package chat

import (
	"context"
	"fmt"
	"sync"

	"github.com/openswarm/openswarm/internal/agentexec"
	"github.com/openswarm/openswarm/internal/chat/backend"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/pkg/agent"
)

// meter records a team's calls in OpenSwarm's database, which it opens for the first of them.
type meter struct {
	team  *team.Team
	place Place

	mu  sync.Mutex
	app *daemon.App
}

var _ backend.Meter = (*meter)(nil)

// Charge implements [backend.Meter].
func (b *meter) Charge(ctx context.Context, member team.Agent, run backend.Call) (agent.Result, error) {
	app, err := b.open(ctx)
	if err != nil {
		return agent.Result{}, fmt.Errorf("the budget cannot be checked, so nothing was asked: %w", err)
	}
	adapter := member.Adapter
	if adapter == "" {
		adapter = string(member.Kind)
	}
	return agentexec.MeterChat(ctx, app.Engine, b.place.Config, agentexec.ChatCall{
		Path: b.place.Repository, Adapter: adapter, Model: member.Model,
		Peers: len(b.team.Agents), Timeout: b.team.Timeout, Run: run,
	})
}

func (b *meter) open(ctx context.Context) (*daemon.App, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.app != nil {
		return b.app, nil
	}
	app, err := daemon.Open(ctx, config.Location{Home: b.place.Home}, b.place.Config)
	b.app = app
	return app, err
}

func (b *meter) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.app != nil {
		_ = b.app.Close() // every write has been committed
	}
}
