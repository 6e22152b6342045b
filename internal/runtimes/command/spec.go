package command

import (
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

// Spec returns the entry for the command adapter in the list of integrations.
func Spec() runtimes.Spec {
	return runtimes.Spec{
		Runtime: config.Runtime{
			Name: config.AdapterCommand, Title: program.Name,
			AnyProvider: true,
			Layout:      config.Layout{ServersFile: ".mcp.json"},
		},
		Open: func(site harness.Site, settings config.Adapters) runtimes.Runtime {
			return Runtime{Site: site, Settings: settings.Command}
		},
	}
}
