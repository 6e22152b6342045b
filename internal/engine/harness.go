package engine

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

func (d *driver) premises() premises {
	return premises{node: d.node, task: &d.task, worktree: d.worktree, desk: d.desk}
}

func (d *driver) runAgent(ctx context.Context, call flow.AgentCall) (agent.Result, error) {
	cfg, premises := d.node.Config(), d.premises()
	if err := cfg.CheckAdapter(call.Adapter); err != nil {
		return agent.Result{}, harness.Fail(agent.MissingProgram, "No agent can run: %v, then restart the daemon.", err)
	}
	site := harness.Site{
		StateDir: premises.private("roles", call.Role, call.Adapter, "state"),
		Secrets:  d.node.engine.secrets, Opened: d.desk.Access().Opened,
		Env: cfg.AgentEnv(), TrustAgentConfig: d.project.TrustAgentConfig, MCPServers: map[string]config.MCPServer{},
	}
	who := tenant{home: premises.private("roles", call.Role, call.Adapter, "home"), readOnly: call.ReadOnly, write: []string{site.StateDir}}
	if argv := cfg.Adapters.Command.Argv; call.Adapter == config.AdapterCommand {
		who.needs(argv[0], argv[1:])
	}
	for _, name := range d.player(call.Role).MCPServers {
		server := cfg.MCPServers[name]
		site.MCPServers[name] = server
		who.needs(server.Command, server.Args)
	}
	variables := d.operation.equip(cfg, &site, &who)
	if err := os.MkdirAll(site.StateDir, 0o700); err != nil {
		return agent.Result{}, err
	}
	enclosure, err := premises.enclose(ctx, who)
	if err != nil {
		return agent.Result{}, err
	}
	site.Run, site.Sandboxed = withVariables(enclosure.run, variables), enclosure.sandboxed

	d.keep(ctx, RecordPrompt, call.Prompt)
	result, err := runtimes.New(call.Adapter, cfg.Adapters, site).Run(ctx, call.Request)
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		if hint := enclosure.explain(failure.Message); hint != "" {
			failure.Message = hint + " " + failure.Message // reports quote only the start
		}
	} else if hint := enclosure.explain(result.Text); hint != "" {
		d.log.printf("%s\n", hint)
	}
	return result, err
}

// needs opens a program of the config, and the files among its arguments, such
// as the script of an interpreter.
func (t *tenant) needs(program string, args []string) {
	scripts := sandbox.Scripts(args)
	t.read, t.programs = append(t.read, scripts...), slices.Concat(t.programs, []string{program}, scripts)
}
