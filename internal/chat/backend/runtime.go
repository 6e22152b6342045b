package backend

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/openswarm/openswarm/internal/agentexec"
	"github.com/openswarm/openswarm/internal/chat/session"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/pkg/agent"
)

// role is what a runtime is told that it plays.
const role = "chat"

// Env is the environment in which a team's agents work.
type Env struct {
	// Config is the user's own, for the adapters, the prices and the sandbox.
	Config *config.Config
	Meter  Meter
	// Keys fill in what the environment of Config lacks.
	Keys    config.Env
	Secrets *redact.Secrets
	Runner  *proc.Runner
	// Sandbox is nil to run without one.
	Sandbox *sandbox.Sandbox

	// Repository can be read, but for Hidden.
	Repository string
	Hidden     []string
	// Scratch holds a folder for each call, while it lasts.
	Scratch string
}

// Runtime is an agent that one of OpenSwarm's runtimes plays, read-only.
type Runtime struct {
	Agent    team.Agent
	Premises *Env
}

var _ Backend = Runtime{}

// Prepare implements [Backend].
func (r Runtime) Prepare(context.Context) error { return os.MkdirAll(r.Premises.Scratch, 0o700) }

// Reply implements [Backend].
func (r Runtime) Reply(ctx context.Context, messages []session.Message, progress Progress) (string, error) {
	p := r.Premises
	dir, err := os.MkdirTemp(p.Scratch, "")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	site := harness.Site{Secrets: p.Secrets, StateDir: filepath.Join(dir, "state"), Env: maps.Clone(p.Keys)}
	maps.Copy(site.Env, p.Config.AgentEnv())
	site.Pricing = p.Config.Pricing
	if err := os.Mkdir(site.StateDir, 0o700); err != nil {
		return "", err
	}
	launch := agentexec.Launch{
		Config: p.Config, Adapter: r.Agent.Adapter, Site: site, Launcher: execenv.Launcher{Run: p.Runner.Run},
	}
	if p.Sandbox != nil {
		cell := p.Sandbox.Cell(p.Runner, r.policy(dir, site))
		launch.Launcher = execenv.Launcher{Run: cell.Run, Cell: cell}
	}

	result, err := p.Meter.Charge(ctx, r.Agent, func(ctx context.Context, req agent.Request) (agent.Result, error) {
		req.Role, req.Iteration, req.Model, req.Prompt = role, 1, r.Agent.Model, transcript(messages)
		req.Dir, req.ReadOnly, req.Log = p.Repository, true, watcher{progress}
		return launch.Run(ctx, req)
	})
	return result.Text, err
}

// transcript makes one prompt of a history, for a program that takes no more than that.
func transcript(messages []session.Message) string {
	var prompt strings.Builder
	if messages[0].Role == session.System {
		prompt.WriteString(messages[0].Content + "\n\n")
		messages = messages[1:]
	}
	prompt.WriteString("You may read the files in the current directory, and cannot change them. " +
		"The conversation so far follows. Write your reply to its last message, and nothing else.\n")
	for _, message := range messages {
		author := "to-you"
		if message.Role == session.Assistant {
			author = "from-you"
		}
		fmt.Fprintf(&prompt, "\n<message %s>\n%s\n</message>\n", author,
			strings.ReplaceAll(message.Content, "</message", `<\/message`))
	}
	return prompt.String()
}

// watcher takes the steps of a call, and drops its log.
type watcher struct{ Progress }

var _ harness.Watcher = watcher{}

func (watcher) Write(p []byte) (int, error) { return len(p), nil }
