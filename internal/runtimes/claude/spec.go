package claude

import (
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

// Name is the name of both the adapter and its program.
const Name = "claude"

// Spec returns the entry for Claude Code in the list of integrations.
func Spec() runtimes.Spec {
	return runtimes.Spec{
		Runtime: config.Runtime{
			Name: Name, Title: program.Name,
			KeyVariables: []string{keyVariable, bearerVariable, oauthTokenVariable},
			CapsItself:   true,
			Providers:    []string{"anthropic"},
			CheapModel:   "haiku",
			Layout: config.Layout{
				AgentFile: "CLAUDE.md", Dir: ".claude", SkillsDir: ".claude/skills",
				ServersFile: ".mcp.json", HooksFile: ".claude/settings.json",
			},
		},
		Open: func(site harness.Site, settings config.Adapters) runtimes.Runtime {
			return Runtime{Site: site, Settings: *settings.Agents[Name]}
		},
	}
}
