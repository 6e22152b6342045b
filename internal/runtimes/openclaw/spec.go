package openclaw

import (
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

// Name is the name of both the adapter and its program.
const Name = "openclaw"

// Spec returns the entry for OpenClaw in the list of integrations.
func Spec() runtimes.Spec {
	return runtimes.Spec{
		Runtime: config.Runtime{
			Name: Name, Title: program.Name,
			NoSubscription: true,
			AnyProvider:    true,
		},
		Open: func(site harness.Site, settings config.Adapters) runtimes.Runtime {
			return Runtime{Site: site, Settings: *settings.Agents[Name]}
		},
	}
}
