package config

import (
	"cmp"
	"slices"
	"time"
)

const (
	defaultEscalateAfter = 3
	defaultSilence       = 15 * time.Minute
)

// Roles has a block for each role.
type Roles struct {
	Draft      Role `json:"draft,omitzero" yaml:"draft"`
	Planner    Role `json:"planner,omitzero" yaml:"planner"`
	Worker     Role `json:"worker,omitzero" yaml:"worker"`
	Reviewer   Role `json:"reviewer,omitzero" yaml:"reviewer"`
	Tester     Role `json:"tester,omitzero" yaml:"tester"`
	Documenter Role `json:"documenter,omitzero" yaml:"documenter"`
}

// Role is a role's block as it is written: a zero field is not set.
type Role struct {
	Enabled                *bool     `json:"enabled,omitzero" yaml:"enabled"`
	Adapter                string    `json:"adapter,omitzero" yaml:"adapter"`
	Model                  string    `json:"model,omitzero" yaml:"model"`
	EscalateModel          string    `json:"escalateModel,omitzero" yaml:"escalateModel"`
	EscalateAfterIteration Count     `json:"escalateAfterIteration,omitzero" yaml:"escalateAfterIteration"`
	TimeoutMs              int       `json:"timeoutMs,omitzero" yaml:"timeoutMs"`
	SilenceTimeoutMs       int       `json:"silenceTimeoutMs,omitzero" yaml:"silenceTimeoutMs"`
	Fallback               Fallback  `json:"fallback,omitzero" yaml:"fallback"`
	MCPServers             OneOrMany `json:"mcpServers,omitzero" yaml:"mcpServers"`
	// Instructions are added to this role's prompts, after the project's instructions.
	Instructions string `json:"instructions,omitzero" yaml:"instructions"`
}

// Fallback plays a role while the role's own runtime is paused.
type Fallback struct {
	Adapter string `json:"adapter,omitzero" yaml:"adapter"`
	Model   string `json:"model,omitzero" yaml:"model"`
}

// Decomposition says when the Planner splits a task.
type Decomposition struct {
	Enabled          bool   `yaml:"enabled"`
	ThresholdMinutes Count  `yaml:"thresholdMinutes"`
	PlannerModel     string `yaml:"plannerModel"`
}

// Choice is what `run --adapter` and `--model`, or the arm of an eval, ask for.
type Choice struct {
	// Adapter replaces the adapter of every role.
	Adapter string `json:"adapter,omitempty"`
	// Model replaces the Worker's model.
	Model string `json:"model,omitempty"`
	// Roles lie over the project's.
	Roles Roles `json:"roles,omitzero"`
}

// ResolvedRoles has the settings of each role in a project.
type ResolvedRoles struct {
	Draft, Planner, Worker, Reviewer, Tester, Documenter ResolvedRole
	// SplitAbove is the estimate above which a task goes to the Planner.
	SplitAbove time.Duration
}

// ResolvedRole is a role with every setting decided.
type ResolvedRole struct {
	Enabled              bool
	Adapter              string
	Model, EscalateModel string
	EscalateAfter        int
	Timeout, Silence     time.Duration
	Fallback             Fallback
	MCPServers           []string
	Instructions         string
}

// ResolveRoles lays the project's roles, and then choice, over the default roles.
func (c *Config) ResolveRoles(project Project, choice Choice) ResolvedRoles {
	general, own, chosen := c.Autonomous.DefaultRoles, project.Roles, choice.Roles
	decide := func(enabled bool, timeout time.Duration, escalateAfter int, layers ...Role) ResolvedRole {
		role := ResolvedRole{
			Enabled: enabled, Adapter: c.Adapter, EscalateAfter: escalateAfter, Timeout: timeout, Silence: defaultSilence,
		}
		for _, layer := range append(layers, Role{Adapter: choice.Adapter}) {
			role = role.with(layer)
		}
		return role
	}
	decomposition := c.Autonomous.Decomposition
	general.Planner.Model = cmp.Or(general.Planner.Model, decomposition.PlannerModel)
	worker := decide(true, 45*time.Minute, defaultEscalateAfter, general.Worker, own.Worker, chosen.Worker)
	worker.Model = cmp.Or(choice.Model, worker.Model)
	roles := ResolvedRoles{
		Draft:      decide(true, 5*time.Minute, 0, general.Draft, own.Draft, chosen.Draft),
		Planner:    decide(decomposition.Enabled, 10*time.Minute, 0, general.Planner, own.Planner, chosen.Planner),
		Worker:     worker,
		Reviewer:   decide(true, 15*time.Minute, worker.EscalateAfter, general.Reviewer, own.Reviewer, chosen.Reviewer),
		Tester:     decide(true, 30*time.Minute, 0, general.Tester, own.Tester, chosen.Tester),
		Documenter: decide(false, 15*time.Minute, 0, general.Documenter, own.Documenter, chosen.Documenter),
		SplitAbove: time.Duration(decomposition.ThresholdMinutes) * time.Minute,
	}
	roles.Reviewer.Enabled = roles.Reviewer.Enabled && (c.Autonomous.PairMode || chosen.Reviewer.Enabled != nil)
	return roles
}

// Named returns the agent role with the given name, or the zero value if there is none.
func (c ResolvedRoles) Named(role string) ResolvedRole {
	return map[string]ResolvedRole{
		"draft": c.Draft, "planner": c.Planner, "worker": c.Worker, "reviewer": c.Reviewer, "documenter": c.Documenter,
	}[role]
}

// Adapters lists the adapter, and any fallback, of each enabled agent.
func (c ResolvedRoles) Adapters() []string {
	var adapters []string
	for _, role := range []ResolvedRole{c.Worker, c.Draft, c.Planner, c.Reviewer, c.Documenter} {
		if role.Enabled {
			adapters = append(adapters, role.Adapter)
		}
		if role.Enabled && role.Fallback.Adapter != "" {
			adapters = append(adapters, role.Fallback.Adapter)
		}
	}
	return adapters
}

// AdaptersInUse lists, once each, the adapters that any project's roles use.
func (c *Config) AdaptersInUse() []string {
	projects := c.AllowedProjects()
	if len(projects) == 0 {
		projects = []Project{{}}
	}
	var adapters []string
	for _, project := range projects {
		adapters = append(adapters, c.ResolveRoles(project, Choice{}).Adapters()...)
	}
	slices.Sort(adapters)
	return slices.Compact(adapters)
}

func (p ResolvedRole) with(layer Role) ResolvedRole {
	// A model's name means nothing to a runtime that it was not set for.
	if layer.Adapter != "" && layer.Adapter != p.Adapter {
		p.Adapter, p.Model, p.EscalateModel = layer.Adapter, "", ""
	}
	if layer.Enabled != nil {
		p.Enabled = *layer.Enabled
	}
	if layer.MCPServers != nil {
		p.MCPServers = layer.MCPServers
	}
	p.Instructions = cmp.Or(layer.Instructions, p.Instructions)
	p.Fallback = cmp.Or(layer.Fallback, p.Fallback)
	p.Model = cmp.Or(layer.Model, p.Model)
	p.EscalateModel = cmp.Or(layer.EscalateModel, p.EscalateModel)
	p.EscalateAfter = cmp.Or(int(layer.EscalateAfterIteration), p.EscalateAfter)
	p.Timeout = cmp.Or(milliseconds(layer.TimeoutMs), p.Timeout)
	p.Silence = cmp.Or(milliseconds(layer.SilenceTimeoutMs), p.Silence)
	return p
}

// milliseconds keeps a row of nines, written for "no limit", from overflowing into a time that has passed.
func milliseconds(count int) time.Duration {
	return time.Duration(min(int64(count), Count(forEver).Days().Milliseconds())) * time.Millisecond
}
