package chat

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"sync"

	"github.com/openswarm/openswarm/internal/chat/gateway"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/chat/voice"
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

// Crew has the means to reach each agent of a team. It must be closed.
type Crew struct {
	// Voices and Gateways go by the agent's name. Agents with one workspace share its gateway.
	Voices   map[string]voice.Voice
	Gateways map[string]*gateway.Gateway
	Secrets  *redact.Secrets

	scratch string
}

// Gather starts nothing. Adapters are confined as the user's config says.
func Gather(t *team.Team, place Place) *Crew {
	id := rand.Text()
	c := &Crew{
		Voices: map[string]voice.Voice{}, Gateways: map[string]*gateway.Gateway{},
		Secrets: redact.New(append(t.Secrets(), place.Config.Secrets()...)...), scratch: filepath.Join(place.Home, "chat", "scratch", id),
	}
	runner := proc.NewRunner("chat-"+id, c.Secrets)
	premises := &voice.Premises{
		Config: place.Config, Keys: t.Keys, Secrets: c.Secrets, Runner: runner, Scratch: c.scratch,
		Repository: place.Repository, Hidden: []string{place.Home, t.Path, filepath.Join(place.Dir, ".env")},
	}
	if len(t.OfKind(team.KindAdapter)) > 0 && place.Config.Sandbox.Mode != config.SandboxOff {
		if box, err := sandbox.Find(); err == nil { // the caller has checked whether one is required
			premises.Sandbox = &box
		}
	}
	byWorkspace := map[string]*gateway.Gateway{}
	for _, agent := range t.Agents {
		switch agent.Kind {
		case team.KindAdapter:
			c.Voices[agent.Name] = voice.Runtime{Agent: agent, Premises: premises}
		case team.KindWorkspace:
			if byWorkspace[agent.Workspace] == nil {
				byWorkspace[agent.Workspace] = gateway.New(agent, gateway.Options{
					Home: place.Home, Team: t, Env: place.Config.AgentEnv(), Secrets: c.Secrets, Runner: runner, Background: place.Background,
				})
				premises.Hidden = append(premises.Hidden, agent.Workspace) // OpenClaw keeps its logins there
			}
			c.Gateways[agent.Name] = byWorkspace[agent.Workspace]
			fallthrough
		default:
			c.Voices[agent.Name] = voice.NewEndpoint(agent, c.Gateways[agent.Name])
		}
	}
	return c
}

// Close stops the gateways that this process has started.
func (c *Crew) Close() {
	var stopping sync.WaitGroup
	for _, own := range c.Gateways {
		stopping.Go(own.Close)
	}
	stopping.Wait()
	_ = os.RemoveAll(c.scratch) // each call has removed its own files
}
