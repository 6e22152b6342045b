package voice

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/chat/session"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/runtimes"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/pkg/agent"
)

// role is what a runtime is told that it plays.
const role = "chat"

// Premises are where a team's runtimes work.
type Premises struct {
	// Config is the user's own, for the adapters and the sandbox.
	Config *config.Config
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
	Premises *Premises
}

var _ Voice = Runtime{}

// Prepare implements [Voice].
func (r Runtime) Prepare(context.Context) error { return os.MkdirAll(r.Premises.Scratch, 0o700) }

// Reply implements [Voice].
func (r Runtime) Reply(ctx context.Context, messages []session.Message, progress Progress) (string, error) {
	p := r.Premises
	dir, err := os.MkdirTemp(p.Scratch, "")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	site := harness.Site{Run: p.Runner.Run, Secrets: p.Secrets, StateDir: filepath.Join(dir, "state"), Env: maps.Clone(p.Keys)}
	maps.Copy(site.Env, p.Config.AgentEnv())
	if err := os.Mkdir(site.StateDir, 0o700); err != nil {
		return "", err
	}
	explain := func(string) string { return "" }
	if p.Sandbox != nil {
		cell := p.Sandbox.Cell(p.Runner, r.policy(dir, site))
		site.Run, site.Sandboxed, explain = cell.Run, true, cell.Explain
	}

	result, err := runtimes.New(r.Agent.Adapter, p.Config.Adapters, site).Run(ctx, agent.Request{
		Role: role, Iteration: 1, Model: r.Agent.Model, Prompt: transcript(messages),
		Dir: p.Repository, ReadOnly: true, Log: watcher{progress},
	})
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		failure.Message = strings.TrimSpace(explain(failure.Message) + " " + failure.Message)
	}
	return result.Text, err
}

func (r Runtime) policy(dir string, site harness.Site) sandbox.Policy {
	cfg := r.Premises.Config
	policy := sandbox.Policy{
		Read:    slices.Concat(cfg.Sandbox.Read, []string{r.Premises.Repository}),
		Write:   slices.Concat(cfg.Sandbox.Write, []string{site.StateDir}),
		Hidden:  slices.Concat(cfg.Files(), r.Premises.Hidden),
		Private: []string{cfg.Env["SSH_AUTH_SOCK"]},
		Home:    filepath.Join(dir, "home"), Tmp: filepath.Join(dir, "tmp"), Cache: filepath.Join(dir, "cache"),
	}
	if r.Agent.Adapter == config.AdapterCommand {
		argv := cfg.Adapters.Command.Argv
		scripts := sandbox.Scripts(argv[1:])
		policy.Read, policy.Programs = append(policy.Read, scripts...), slices.Concat(argv[:1], scripts)
	}
	return policy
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
		fmt.Fprintf(&prompt, "\n<message %s>\n%s\n</message>\n", author, strings.ReplaceAll(message.Content, "</message", `<\/message`))
	}
	return prompt.String()
}

// watcher takes the steps of a call, and drops its log.
type watcher struct{ Progress }

var _ harness.Watcher = watcher{}

func (watcher) Write(p []byte) (int, error) { return len(p), nil }
