package agentexec

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/pkg/agent"
)

// networkNote tells an agent with a shell of the closed network, since many clients show only the status of a refusal.
const networkNote = "\n\n# The network\n\nYou can reach package registries and a few other hosts, through a proxy. " +
	"A 403 from it, or a name that does not resolve, means that a host is closed to you. " +
	"Do not look for a way around that. If the work needs the host, name it in your reply.\n"

// prepare returns where a call runs, and its request as the runtime is to get it.
func (c Caller) prepare(ctx context.Context, call Call) (Launch, agent.Request, error) {
	cfg, request := call.Env.Config(), call.Request
	if err := cfg.CheckAdapter(call.Adapter); err != nil {
		return Launch{}, request, harness.Fail(agent.MissingProgram, "No agent can run: %v, then restart the daemon.", err)
	}
	launch, needs := c.equip(cfg, call)
	if cfg.Sandbox.ClosesNetwork() {
		connectServers(launch.Site.MCPServers, &needs)
		needs.Web = call.Web
		request.Web = call.Web && !call.ReadOnly // a provider's own web tools lead out too, and the proxy cannot see them
		if !call.ReadOnly && call.Session == "" && !call.Web && !call.Verbatim {
			request.Prompt += networkNote
		}
	}
	if err := os.MkdirAll(launch.Site.StateDir, 0o700); err != nil {
		return Launch{}, request, err
	}
	launcher, err := call.Env.Launcher(ctx, needs, c.Log)
	launch.Launcher = launcher
	return launch, request, err
}

// equip gives the agent its folders, its programs and its MCP servers.
func (c Caller) equip(cfg *config.Config, call Call) (Launch, execenv.Needs) {
	env := call.Env
	launch := Launch{Config: cfg, Adapter: call.Adapter, Site: harness.Site{
		StateDir: env.Private("roles", call.Role, call.Adapter, "state"),
		Env:      cfg.AgentEnv(), Pricing: cfg.Pricing, Secrets: c.Engine.Secrets, Opened: env.Access().Opened,
		TrustAgentConfig: c.Project.TrustAgentConfig, MCPServers: map[string]config.MCPServer{},
	}}
	needs := execenv.Needs{
		Home: env.Private("roles", call.Role, call.Adapter, "home"), ReadOnly: call.ReadOnly,
		Write: []string{launch.Site.StateDir},
	}
	if call.AttachmentDir != "" {
		needs.Read = append(needs.Read, call.AttachmentDir)
	}
	if call.WithServices {
		needs.Services = call.Services
	}
	for _, name := range c.Project.Copy {
		launch.Site.Copied = append(launch.Site.Copied, filepath.Join(env.Task.Path, name))
	}
	if argv := cfg.Adapters.Command.Argv; call.Adapter == config.AdapterCommand {
		needs.AddProgram(argv[0], argv[1:])
	}
	for _, name := range call.Settings.MCPServers {
		server := cfg.MCPServers[name]
		launch.Site.MCPServers[name] = server
		needs.AddProgram(server.Command, server.Args)
	}
	if call.Equip != nil {
		call.Equip(&launch, &needs)
	}
	return launch, needs
}

// connectServers lets an agent reach its MCP servers, and gives the proxy's variables to the servers
// that the agent starts. Agents pass few of their own variables on to such a server.
func connectServers(servers map[string]config.MCPServer, needs *execenv.Needs) {
	for name, server := range servers {
		if server.URL != "" {
			needs.Hosts = append(needs.Hosts, server.URL)
			continue
		}
		env := config.Env{}
		for _, variable := range append(sandbox.ProxyVariables(), sandbox.NodeProxyVariable) {
			key, value, _ := strings.Cut(variable, "=")
			env[key] = value
		}
		maps.Copy(env, server.Env)
		server.Env = env
		servers[name] = server
	}
}
