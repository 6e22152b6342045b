package workflow

import (
	"cmp"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/workflow/definition"
)

// Casting says which runtime plays an agent.
type Casting struct {
	// Default is for an agent that names none.
	Default string
	// DefaultModel is for the agents on that adapter that name none which fits it.
	DefaultModel string
	// Choice goes before all that the agents name. Its model is for those that edit.
	Choice config.Choice
}

// Of returns an agent's adapter and model. The model is empty for the adapter's default.
//
// Antfarm's workflows write provider/model, for OpenClaw. Another runtime gets
// the name of its own provider's model, and never that of another's.
func (c Casting) Of(member definition.Agent) (adapter, model string) {
	adapter = cmp.Or(c.Choice.Adapter, member.Adapter, c.Default)
	provider, name, hasProvider := strings.Cut(member.Model, "/")
	home := map[string]string{
		"anthropic": config.AdapterClaude, "openai": config.AdapterCodex, "openai-codex": config.AdapterCodex,
		"google": config.AdapterGemini, "google-gemini-cli": config.AdapterGemini, "github-copilot": config.AdapterCopilot,
	}[provider]
	switch {
	case c.Choice.Model != "" && member.Role.Edits():
		return adapter, c.Choice.Model
	case hasProvider && home == adapter:
		return adapter, name
	case member.Adapter == adapter:
		return adapter, member.Model
	case member.Adapter == "" && (!hasProvider || adapter == config.AdapterOpenClaw || adapter == config.AdapterCommand):
		return adapter, member.Model
	}
	return adapter, ""
}
