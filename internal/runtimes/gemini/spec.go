package gemini

import (
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

// Name is the name of both the adapter and its program.
const Name = "gemini"

// Spec returns the entry for Gemini CLI in the list of integrations.
func Spec() runtimes.Spec {
	return runtimes.Spec{
		Runtime: config.Runtime{
			Name: Name, Title: program.Name,
			KeyVariables: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
			Providers:    []string{"google", "google-gemini-cli"},
			CheapModel:   "flash",
			Layout: config.Layout{
				AgentFile: "GEMINI.md", Dir: ".gemini", SkillsDir: ".gemini/skills",
				ServersFile: ".gemini/settings.json", HooksFile: ".gemini/settings.json",
			},
		},
		Open: func(site harness.Site, settings config.Adapters) runtimes.Runtime {
			return Runtime{Site: site, Settings: *settings.Agents[Name]}
		},
	}
}
