package config

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// AdapterCommand is the name of the adapter that runs any program, which the config names.
const AdapterCommand = "command"

// adapterKey is the key, in any block, whose value is the name of an adapter.
const adapterKey = "adapter"

// The ways in which an agent can be paid for.
const (
	BillingSubscription = "subscription"
	BillingAPI          = "api"
)

// Adapters has the settings of each runtime.
type Adapters struct {
	// Agents has an entry for each of [Catalog.Agents], by its name. That name is also its key in the config.
	Agents  map[string]*AgentAdapter `yaml:"-"`
	Command CommandAdapter           `yaml:"command"`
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
	// Env names further variables to let through. A known provider's key among them stays in the gateway.
	Env []string `yaml:"env"`
	// Providers are further providers to reach through the gateway, by name.
	Providers map[string]Provider `yaml:"providers"`
	// Direct is for a program that takes no base URL, and so must get the keys themselves.
	Direct bool `yaml:"direct"`
}

// MCPServer is a tool server for agents: a Command to start, or a URL.
type MCPServer struct {
	Command string   `yaml:"command"`
	Args    []string `yaml:"args"`
	Env     Env      `yaml:"env"`

	URL     string  `yaml:"url"`
	Headers Headers `yaml:"headers"`
}

// Headers maps the names of HTTP request headers to their values.
type Headers map[string]string

// CheckAdapter returns an error unless name is an adapter that is fully configured.
func (c *Config) CheckAdapter(name string) error {
	var problem string
	switch {
	case name == "":
		var titles []string
		for _, runtime := range c.Agents() {
			titles = append(titles, runtime.Title)
		}
		problem = "no agent was found; install " + Alternatives(titles) + ", or name any program in adapters.command.argv"
	case slices.Contains(foreignAdapters, name):
		problem = fmt.Sprintf(foreignAdapterProblem, name)
	case !slices.Contains(c.AdapterNames(), name):
		problem = fmt.Sprintf("%q is not an adapter; use %s", name, Alternatives(c.AdapterNames()))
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
	for _, runtime := range cfg.Agents() {
		key, settings := "adapters."+runtime.Name, cfg.Adapters.Agents[runtime.Name]
		r.validatePassedEnv(key+".env", settings.Env)
		if runtime.NoSubscription && settings.Billing == BillingSubscription {
			r.fail(key+".billing", "%s's logins cannot be shared with a task; set it to api, and give it a key", runtime.Title)
		}
		if cfg.Adapter == "" && onPath(runtime.Name) {
			cfg.Adapter = runtime.Name
		}
	}
	r.validatePassedEnv("adapters.command.env", cfg.Adapters.Command.Env)
	r.validateProviders()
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
	path, err := absolute(*program, r.dir)
	if err != nil {
		r.fail(key, "%v", err)
	}
	*program = path
}

// expandHome expands a leading ~/ in a program's arguments, as a shell would.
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
var serverName = lazyregexp.New(`^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$`)

func (r *reader) validateMCPServers() {
	for _, name := range slices.Sorted(maps.Keys(r.cfg.MCPServers)) {
		key, server := "mcpServers."+name, r.cfg.MCPServers[name]
		switch {
		case !serverName().MatchString(name):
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

		values := slices.Concat(slices.Collect(maps.Values(server.Env)), slices.Collect(maps.Values(server.Headers)))
		given := strings.Join(slices.Concat(server.Args, []string{server.URL}, values), "\n")
		if slices.ContainsFunc(r.cfg.serviceTokens(), func(token string) bool { return strings.Contains(given, token) }) {
			r.fail(key, "it is given one of OpenSwarm's own tokens, and agents can read what their servers get; "+
				"make the server a token of its own")
		}
	}
}
