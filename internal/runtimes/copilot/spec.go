package copilot

import (
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

// Name is the name of both the adapter and its program.
const Name = "copilot"

// Spec returns the entry for Copilot CLI in the list of integrations.
func Spec() runtimes.Spec {
	return runtimes.Spec{
		Runtime: config.Runtime{
			Name: Name, Title: program.Name,
			KeyVariables:           []string{tokenVariable, keyVariable, bearerVariable},
			Providers:              []string{"github-copilot"},
			CheapModel:             "claude-haiku-4.5",
			PreferredForOperations: true,
			Layout:                 config.Layout{Dir: ".github", SkillsDir: ".github/skills", ServersFile: ".mcp.json"},
		},
		Open: func(site harness.Site, settings config.Adapters) runtimes.Runtime {
			return Runtime{Site: site, Settings: *settings.Agents[Name]}
		},
	}
}
