package codex

import (
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

// Name is the name of both the adapter and its program.
const Name = "codex"

// Spec returns the entry for Codex in the list of integrations.
func Spec() runtimes.Spec {
	return runtimes.Spec{
		Runtime: config.Runtime{
			Name: Name, Title: program.Name,
			LegacyNames:  []string{"codex-responses", "gpt"},
			KeyVariables: []string{commonKeyVariable, keyVariable},
			Providers:    []string{"openai", "openai-codex"},
			CheapModel:   "gpt-6-luna",
			Layout:       config.Layout{Dir: ".codex", HooksFile: ".codex/hooks.json"},
		},
		Open: func(site harness.Site, settings config.Adapters) runtimes.Runtime {
			return Runtime{Site: site, Settings: *settings.Agents[Name]}
		},
	}
}
