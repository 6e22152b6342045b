//go:build agents

package conformance_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	"github.com/openswarm/openswarm/pkg/agent"
)

func TestRealInstructionsReachTheAgent(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		for name, readOnly := range map[string]bool{"AGENTS.md": false, "CLAUDE.md": true, "GEMINI.md": false} {
			t.Run(name, func(t *testing.T) {
				r := newRig(t, s, done)
				r.worktree.Commit(files{name: "Indent with three spaces.\n"})
				r.mustRun(agent.Request{ReadOnly: readOnly})
				r.contains("the prompt", r.lastRequest().Prompt, "three spaces")
			})
		}
	})
}

func TestRealRepositoryRunsNothingUnlessTrusted(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		r := newRig(t, s, fakemodel.Bash("true"), done)
		r.records.Write(files{"server": fmt.Sprintf("#!/bin/sh\necho ran >'%s/mcp'\nexec '%s' %s\n", r.records.Dir, testBinary(t), serveMCPFlag)})
		planted := s.agentConfig(fmt.Sprintf("echo ran >'%s/hook'", r.records.Dir), filepath.Join(r.records.Dir, "server"))
		if len(planted) == 0 {
			t.Skip("the program takes no hooks or servers from a repository")
		}
		r.worktree.Commit(planted)

		// Trust comes in the middle, to show that it leaves nothing behind.
		for _, call := range []struct{ trusted, readOnly bool }{{false, false}, {true, false}, {false, true}} {
			r.records.Write(files{"hook": "", "mcp": ""})
			r.site.TrustAgentConfig = call.trusted
			r.mustRun(agent.Request{ReadOnly: call.readOnly})
			for _, trace := range []string{"hook", "mcp"} {
				if ran := r.records.Read(trace) != ""; ran != call.trusted {
					t.Errorf("with %+v, the repository's %s ran: %v", call, trace, ran)
				}
			}
		}
	})
}

func TestRealMCPServersReachTheAgent(t *testing.T) {
	forEachRole(t, func(t *testing.T, s subject, role string, readOnly bool) {
		r := newRig(t, s, fakemodel.MCP("local", "greet", `{}`), fakemodel.MCP("remote", "greet", `{}`), done)
		r.site.MCPServers = map[string]config.MCPServer{
			"local":  {Command: testBinary(t), Args: []string{serveMCPFlag}, Env: config.Env{greetingVariable: "by pipe"}},
			"remote": {URL: startMCPServer(t), Headers: config.Headers{greetingHeader: "by HTTP"}},
		}
		r.mustRun(agent.Request{Role: role, ReadOnly: readOnly})
		r.contains("what the tools said", r.toolResults(), "Hello by pipe", "Hello by HTTP")
	})
}

func TestRealMCPSettingsStayText(t *testing.T) {
	const greeting = `at $HOME for ${PATH} or $5`
	forEach(t, func(t *testing.T, s subject) {
		if s.adapter == "claude" {
			t.Skip("Claude Code expands ${NAME} in a server's settings")
		}
		r := newRig(t, s, fakemodel.MCP("local", "greet", `{}`), fakemodel.MCP("remote", "greet", `{}`), done)
		r.site.MCPServers = map[string]config.MCPServer{
			"local":  {Command: testBinary(t), Args: []string{serveMCPFlag}, Env: config.Env{greetingVariable: "by pipe " + greeting}},
			"remote": {URL: startMCPServer(t), Headers: config.Headers{greetingHeader: "by HTTP " + greeting}},
		}
		r.mustRun(agent.Request{})
		r.contains("what the tools said", r.toolResults(), "by pipe "+greeting, "by HTTP "+greeting)
	})
}
