package chat

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"sync"

	"github.com/openswarm/openswarm/internal/chat/backend"
	"github.com/openswarm/openswarm/internal/chat/gateway"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/sandbox"
)

// Place is where a team is gathered.
type Place struct {
	// Home is the data directory, Dir the current one, and Repository what adapters may read.
	Home, Dir, Repository string
	// Config is the user's own.
	Config *config.Config
	// Background says that this process only keeps a gateway.
	Background bool
}

// Connections has the means to reach each agent of a team. It must be closed.
type Connections struct {
	// Backends and Gateways go by the agent's name. Agents with one workspace share its gateway.
	Backends map[string]backend.Backend
	Gateways map[string]*gateway.Gateway
	Secrets  *redact.Secrets

	scratch string
	meter   *meter
}

// Connect starts nothing. Adapters are confined as the user's config says.
func Connect(t *team.Team, place Place) *Connections {
	id := rand.Text()
	c := &Connections{
		Backends: map[string]backend.Backend{}, Gateways: map[string]*gateway.Gateway{},
		Secrets: redact.New(append(t.Secrets(), place.Config.Secrets()...)...),
		scratch: filepath.Join(place.Home, "chat", "scratch", id),
	}
	runner := proc.NewRunner("chat-"+id, c.Secrets)
	env := &backend.Env{
		Config: place.Config, Keys: t.Keys, Secrets: c.Secrets, Runner: runner, Scratch: c.scratch,
		Repository: place.Repository, Hidden: []string{place.Home, t.Path, filepath.Join(place.Dir, ".env")},
	}
	if len(t.OfKind(team.KindAdapter)) > 0 && place.Config.Sandbox.Mode != config.SandboxOff {
		if box, err := sandbox.Find(); err == nil { // the caller has checked whether one is required
			env.Sandbox = &box
		}
	}
	c.meter = &meter{team: t, place: place}
	env.Meter = c.meter
	byWorkspace := map[string]*gateway.Gateway{}
	for _, agent := range t.Agents {
		switch agent.Kind {
		case team.KindAdapter:
			c.Backends[agent.Name] = backend.Runtime{Agent: agent, Premises: env}
		case team.KindWorkspace:
			if byWorkspace[agent.Workspace] == nil {
				byWorkspace[agent.Workspace] = gateway.New(agent, gateway.Options{
					Home: place.Home, Team: t, Env: place.Config.AgentEnv(), Secrets: c.Secrets, Runner: runner,
					Background: place.Background,
				})
				env.Hidden = append(env.Hidden, agent.Workspace) // OpenClaw keeps its logins there
			}
			c.Gateways[agent.Name] = byWorkspace[agent.Workspace]
			fallthrough
		default:
			c.Backends[agent.Name] = backend.NewEndpoint(agent, c.Gateways[agent.Name], env)
		}
	}
	return c
}

// Close stops the gateways that this process has started.
func (c *Connections) Close() {
	var stopping sync.WaitGroup
	for _, own := range c.Gateways {
		stopping.Go(own.Close)
	}
	stopping.Wait()
	c.meter.close()
	_ = os.RemoveAll(c.scratch) // each call has removed its own files
}
