// Package runtimes finds the runtime behind the name of an adapter.
package runtimes

import (
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes/claude"
	"github.com/openswarm/openswarm/internal/runtimes/codex"
	"github.com/openswarm/openswarm/internal/runtimes/command"
	"github.com/openswarm/openswarm/internal/runtimes/copilot"
	"github.com/openswarm/openswarm/internal/runtimes/gemini"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/internal/runtimes/openclaw"
	"github.com/openswarm/openswarm/pkg/agent"
)

// Runtime is that of an adapter.
type Runtime interface {
	agent.Runtime
	// Account starts no process, and needs only the site's Env. It fails if the user's settings cannot be read.
	Account() (harness.Account, error)
}

// New returns the runtime for one call at site, or nil for a name that is no adapter.
func New(name string, settings config.Adapters, site harness.Site) Runtime {
	switch name {
	case config.AdapterClaude:
		return claude.Runtime{Site: site, Settings: settings.Claude}
	case config.AdapterCodex:
		return codex.Runtime{Site: site, Settings: settings.Codex}
	case config.AdapterGemini:
		return gemini.Runtime{Site: site, Settings: settings.Gemini}
	case config.AdapterCopilot:
		return copilot.Runtime{Site: site, Settings: settings.Copilot}
	case config.AdapterOpenClaw:
		return openclaw.Runtime{Site: site, Settings: settings.OpenClaw}
	case config.AdapterCommand:
		return command.Runtime{Site: site, Settings: settings.Command}
	}
	return nil
}
