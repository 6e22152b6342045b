package operation

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/agentexec"
	"github.com/openswarm/openswarm/internal/channel"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

func (s *stage) channelFile() string { return s.env.Private("channel") }

// newCall returns a call that gets nothing of what the config grants the squad.
func (s *stage) newCall(call flow.AgentCall) agentexec.Call {
	return agentexec.Call{
		AgentCall: call, Env: s.env, Settings: s.Roles.Named(call.Role),
		Web: confinement.GrantsWeb(s.env.Config(), s.env.NetworkGrants(), call.Role),
	}
}

// callClassifier implements [flow.Tools.CallAgent].
func (s *stage) callClassifier(ctx context.Context, call flow.AgentCall) (agent.Result, error) {
	reply, err := s.Caller().Call(ctx, s.newCall(call))
	return reply.Result, err
}

// operate calls the squad's agent, with a channel to this node that lasts as long as the call.
func (s *stage) operate(ctx context.Context, call flow.AgentCall, servers squad.Servers) (agent.Result, error) {
	if err := os.MkdirAll(filepath.Dir(s.channelFile()), 0o700); err != nil {
		return agent.Result{}, err
	}
	if err := s.restoreReports(ctx); err != nil {
		return agent.Result{}, err
	}
	if s.record.Request.Project != "" {
		defer s.removeProjectCopy()
		if err := s.copyProject(ctx); err != nil {
			return agent.Result{}, err
		}
	}
	readsCode, err := s.canReadCode(ctx)
	if err != nil {
		return agent.Result{}, err
	}
	address, closeChannel, err := channel.Open(ctx, s.channelFile(), func(ctx context.Context, conn io.ReadWriter) {
		s.ServeChannel(ctx, s.Task.ID, conn)
	})
	if err != nil {
		return agent.Result{}, err
	}
	defer closeChannel()
	granted := s.newCall(call)
	granted.Web = granted.Web || !readsCode // with no code in reach, there is none to leak
	granted.Equip = func(launch *agentexec.Launch, needs *execenv.Needs) {
		needs.Hosts = append(needs.Hosts, address)
		s.grantPaths(launch, needs)
		s.grantServers(launch, needs, servers)
	}
	reply, err := s.Caller().Call(ctx, granted)
	return reply.Result, err
}

// grantPaths opens what the config grants the squad, and the folders of the operations that this one refers to.
func (s *stage) grantPaths(launch *agentexec.Launch, needs *execenv.Needs) {
	grants := launch.Config.Squads[s.record.Squad]
	readable := slices.Clone(grants.Read)
	for _, id := range s.referenced() {
		readable = append(readable, squad.OperationDir(s.Engine.Home, id))
	}
	launch.Site.TrustAgentConfig, launch.Site.Opened = true, slices.Concat(readable, grants.Write)
	needs.Read = slices.Concat(needs.Read, readable, []string{s.program, s.channelFile()})
	needs.Write = slices.Concat(needs.Write, grants.Write)
	needs.Frozen = []string{filepath.Join(s.env.Dir(), squad.CopyFolder)}
}

// grantServers gives the agent the squad's MCP servers, and the variables that the config grants the squad.
func (s *stage) grantServers(launch *agentexec.Launch, needs *execenv.Needs, servers squad.Servers) {
	variables := launch.Config.Granted(s.record.Squad)
	for name, value := range variables {
		launch.Variables = append(launch.Variables, name+"="+value)
	}
	for _, server := range servers.All {
		expanded := expand(server, variables)
		needs.Hosts = append(needs.Hosts, expanded.URL)
		// A definition may come from a marketplace, so it opens no path: only a program on the PATH.
		if server.Command != "" && filepath.Base(server.Command) == server.Command {
			needs.Programs = append(needs.Programs, server.Command)
		}
		if !servers.InFolder {
			launch.Site.MCPServers[server.Name] = expanded
		}
	}
}

// expand fills variables into a server's definition, as a runtime that reads the definition itself would.
func expand(server squad.Server, variables config.Env) config.MCPServer {
	expanded := config.MCPServer{
		Command: server.Command, URL: variables.Expand(cmp.Or(server.URL, server.HTTPURL)),
		Env: config.Env{}, Headers: config.Headers{},
	}
	for _, arg := range server.Args {
		expanded.Args = append(expanded.Args, variables.Expand(arg))
	}
	for name, value := range server.Env {
		expanded.Env[name] = variables.Expand(value)
	}
	for name, value := range server.Headers {
		expanded.Headers[name] = variables.Expand(value)
	}
	return expanded
}

// canReadCode reports whether the operation's agent can read a project. The operations that it refers to count too,
// since their folders may hold copies of whatever their own agents could read.
func (s *stage) canReadCode(ctx context.Context) (bool, error) {
	if s.record.Request.Project != "" {
		return true, nil
	}
	squads := []string{s.record.Squad}
	for _, id := range s.referenced() {
		referenced, err := s.Engine.Store.Operation(ctx, id)
		if err != nil && !errors.Is(err, store.ErrNotFound) { // an operation that was purged has no folder
			return false, err
		}
		squads = append(squads, referenced.Squad)
	}
	cfg := s.env.Config()
	opened := slices.Concat(cfg.Sandbox.Read, cfg.Sandbox.Write)
	for _, name := range squads {
		opened = slices.Concat(opened, cfg.Squads[name].Read, cfg.Squads[name].Write)
	}
	return slices.ContainsFunc(opened, cfg.OpensCode), nil
}
