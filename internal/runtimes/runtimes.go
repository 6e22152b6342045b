// Package runtimes is the seam for agents' programs. Each of its subpackages but harness and conformance
// is the runtime of one program, and offers a [Spec].
package runtimes

import (
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// Runtime runs an agent's program.
type Runtime interface {
	agent.Runtime
	// Account says what would pay for a call. It starts no process, and needs only the site's Env.
	// It fails if the user's settings cannot be read.
	Account() (harness.Account, error)
}

// Spec is a runtime's entry in the list of integrations.
type Spec struct {
	config.Runtime
	// Open returns the runtime for one call at site. The hosts that the call may reach depend on the user's
	// login, so the runtime names them as it runs, in a [harness.Route].
	Open func(site harness.Site, settings config.Adapters) Runtime
}

// Declare implements [config.Integration].
func (s Spec) Declare(catalog *config.Catalog) {
	catalog.Runtimes = append(catalog.Runtimes, s.Runtime)
}

// New returns an adapter's runtime for one call at site, or nil for a name that is no adapter.
func New(adapter string, cfg *config.Config, site harness.Site) Runtime {
	for _, spec := range config.OfType[Spec](cfg.Integrations) {
		if spec.Name == adapter {
			return spec.Open(site, cfg.Adapters)
		}
	}
	return nil
}
