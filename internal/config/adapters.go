package config

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// The names of the adapters. All but the last are also the names of their programs.
const (
	AdapterClaude   = "claude"
	AdapterCodex    = "codex"
	AdapterGemini   = "gemini"
	AdapterCopilot  = "copilot"
	AdapterOpenClaw = "openclaw"
	AdapterCommand  = "command"
)

// adapterKey is the key, in any block, whose value is one of those names.
const adapterKey = "adapter"

// agentAdapters is in the order in which a default is looked for on PATH.
var agentAdapters = []string{AdapterClaude, AdapterCodex, AdapterGemini, AdapterCopilot, AdapterOpenClaw}

// AdapterNames lists every adapter.
func AdapterNames() []string { return slices.Concat(agentAdapters, []string{AdapterCommand}) }

// The ways in which an agent can be paid for.
const (
	BillingSubscription = "subscription"
	BillingAPI          = "api"
)

// Adapters has the settings of each runtime.
type Adapters struct {
	Claude   AgentAdapter   `yaml:"claude"`
	Codex    AgentAdapter   `yaml:"codex"`
	Gemini   AgentAdapter   `yaml:"gemini"`
	Copilot  AgentAdapter   `yaml:"copilot"`
	OpenClaw AgentAdapter   `yaml:"openclaw"`
	Command  CommandAdapter `yaml:"command"`
}

func (a Adapters) agents() map[string]AgentAdapter {
	return map[string]AgentAdapter{
		AdapterClaude: a.Claude, AdapterCodex: a.Codex, AdapterGemini: a.Gemini, AdapterCopilot: a.Copilot, AdapterOpenClaw: a.OpenClaw,
	}
}

// AgentAdapter configures one of the agents that OpenSwarm knows.
type AgentAdapter struct {
	// Billing is empty to choose by whether the agent is logged in.
	Billing string `oneOf:"subscription api" yaml:"billing"`
	// Env names further variables to let through.
	Env []string `yaml:"env"`
}

// CommandAdapter configures any program as an agent.
type CommandAdapter struct {
	Argv []string `yaml:"argv"`
	// Env names further variables to let through.
	Env []string `yaml:"env"`
}

// MCPServer is a tool server for agents: a Command to start, or a URL.
type MCPServer struct {
	Command string   `yaml:"command"`
	Args    []string `yaml:"args"`
	Env     Env      `yaml:"env"`

	URL     string  `yaml:"url"`
	Headers Headers `yaml:"headers"`
}

// Headers are those of an HTTP request, by name.
type Headers map[string]string

// CheckAdapter returns an error unless name is an adapter that is fully configured.
func (c *Config) CheckAdapter(name string) error {
	var problem string
	switch {
	case name == "":
		problem = "no agent was found; install Claude Code, Codex, Gemini CLI, Copilot CLI or OpenClaw, or name any program in adapters.command.argv"
	case slices.Contains(foreignAdapters, name):
		problem = fmt.Sprintf("the adapter %s is only in the TypeScript OpenSwarm, so a role that has it cannot work; "+
			"use codex, copilot or openclaw with that provider in its own settings, or another adapter", name)
	case name != AdapterCommand && !slices.Contains(agentAdapters, name):
		problem = fmt.Sprintf("%q is not an adapter; use %s or %s", name, strings.Join(agentAdapters, ", "), AdapterCommand)
	case name == AdapterCommand && len(c.Adapters.Command.Argv) == 0:
		problem = "the command adapter has no program; name one in adapters.command.argv"
	default:
		return nil
	}
	return &Error{Problems: []string{problem}}
}

func (r *reader) validateAdapter(key, name string) {
	if err := r.cfg.CheckAdapter(name); name != "" && err != nil && !slices.Contains(foreignAdapters, name) {
		r.fail(key, "%v", err)
	}
}

func (r *reader) validateAdapters() {
	cfg := r.cfg
	r.validateAdapter("adapter", cfg.Adapter)
	for _, name := range agentAdapters {
		settings := cfg.Adapters.agents()[name]
		r.validatePassedEnv("adapters."+name+".env", settings.Env)
		if cfg.Adapter == "" && onPath(name) {
			cfg.Adapter = name
		}
	}
	if cfg.Adapters.OpenClaw.Billing == BillingSubscription {
		r.fail("adapters.openclaw.billing", "OpenClaw's logins cannot be shared with a task; set it to api, and give it a key")
	}
	r.validatePassedEnv("adapters.command.env", cfg.Adapters.Command.Env)
	if argv := cfg.Adapters.Command.Argv; len(argv) > 0 {
		r.anchorProgram("adapters.command.argv", &argv[0])
		r.expandHome("adapters.command.argv", argv[1:])
		if cfg.Adapter == "" {
			cfg.Adapter = AdapterCommand
		}
	}
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// anchorProgram keeps a program from being found in the worktree, where an agent could replace it.
func (r *reader) anchorProgram(key string, program *string) {
	if !strings.ContainsRune(*program, filepath.Separator) {
		return
	}
	var err error
	if *program, err = absolute(*program, r.dir); err != nil {
		r.fail(key, "%v", err)
	}
}

// expandHome does for a program's arguments what a shell would.
func (r *reader) expandHome(key string, args []string) {
	for i, arg := range args {
		if strings.HasPrefix(arg, "~/") {
			r.anchorProgram(key, &args[i])
		}
	}
}

func (r *reader) validatePassedEnv(key string, names []string) {
	for _, name := range names {
		if strings.Contains(name, "=") {
			r.fail(key, "list only the names of variables, and set their values in the .env beside the config")
		} else if slices.Contains(r.cfg.serviceTokens(), r.cfg.Env[name]) {
			r.fail(key, "%s holds a service's token, which agents never get; remove it from the list", name)
		}
	}
}

// serverName is what every runtime accepts as part of a tool's name.
var serverName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$`)

func (r *reader) validateMCPServers() {
	for _, name := range slices.Sorted(maps.Keys(r.cfg.MCPServers)) {
		key, server := "mcpServers."+name, r.cfg.MCPServers[name]
		switch {
		case !serverName.MatchString(name):
			r.fail(key, "a server's name has up to 40 letters, digits, - and _")
		case (server.Command == "") == (server.URL == ""):
			r.fail(key, "set either command, for a program to start, or url")
		case server.URL != "" && len(server.Args)+len(server.Env) > 0, server.Command != "" && len(server.Headers) > 0:
			r.fail(key, "args and env go with command, and headers with url")
		}
		r.validateURL(key+".url", server.URL)
		r.anchorProgram(key+".command", &server.Command)
		r.expandHome(key+".args", server.Args)
		r.cfg.MCPServers[name] = server

		given := strings.Join(slices.Concat(server.Args, []string{server.URL}, slices.Collect(maps.Values(server.Env)), slices.Collect(maps.Values(server.Headers))), "\n")
		if slices.ContainsFunc(r.cfg.serviceTokens(), func(token string) bool { return strings.Contains(given, token) }) {
			r.fail(key, "it is given one of OpenSwarm's own tokens, and agents can read what their servers get; make the server a token of its own")
		}
	}
}
