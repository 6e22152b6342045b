package workflow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/workflow/definition"
)

// RuntimeChooser says which runtime and model each of a workflow's agents gets.
type RuntimeChooser struct {
	// Default is the adapter for an agent that names none.
	Default string
	// DefaultModel is the model for an agent on the Default adapter that names no model which fits that adapter.
	DefaultModel string
	// Choice overrides what the agents name. Its model applies only to agents that edit.
	Choice config.Choice
	// Catalog describes the runtimes.
	Catalog config.Catalog
}

// Of returns an agent's adapter and model. The model is empty for the adapter's default.
// Antfarm's workflows write provider/model, for OpenClaw. Another runtime gets the model's name
// if the provider is that runtime's own, and never gets another provider's model.
func (c RuntimeChooser) Of(member definition.Agent) (adapter, model string) {
	adapter = cmp.Or(c.Choice.Adapter, member.Adapter, c.Default)
	provider, name, hasProvider := strings.Cut(member.Model, "/")
	runtime := c.Catalog.Runtime(adapter)
	switch {
	case c.Choice.Model != "" && member.Role.Edits():
		return adapter, c.Choice.Model
	case hasProvider && slices.Contains(runtime.Providers, provider):
		return adapter, name
	case member.Adapter == adapter:
		return adapter, member.Model
	case member.Adapter == "" && (!hasProvider || runtime.AnyProvider):
		return adapter, member.Model
	}
	return adapter, ""
}
