// Package config loads and validates config.yaml and the .env beside it.
package config

import (
	"time"

	"github.com/openswarm/openswarm/pkg/ratelimit"
)

// Config is a validated configuration, with defaults filled in. The settings of each service are in its
// [Section], which [SectionOf] returns.
type Config struct {
	// Adapter is empty if none was set and no agent was found.
	Adapter       string               `yaml:"adapter"`
	Adapters      Adapters             `yaml:"adapters"`
	PRProcessor   PRProcessor          `yaml:"prProcessor"`
	Webhooks      Webhooks             `yaml:"webhooks"`
	Notifications Notifications        `yaml:"notifications"`
	Pricing       Pricing              `yaml:"pricing"`
	Autonomous    Autonomous           `yaml:"autonomous"`
	Projects      []Project            `yaml:"projects"`
	Sandbox       Sandbox              `yaml:"sandbox"`
	MCPServers    map[string]MCPServer `yaml:"mcpServers"`
	Operations    Operations           `yaml:"operations"`
	Squads        map[string]Squad     `yaml:"squads"`
	// ProtectedPaths is nil to use the default protected paths.
	ProtectedPaths OneOrMany `yaml:"protectedPaths"`
	Web            Web       `yaml:"web"`
	Database       Database  `yaml:"database"`
	Node           Node      `yaml:"node"`
	Retention      Retention `yaml:"retention"`
	Log            Log       `yaml:"log"`

	// Path is the file that was read, or empty if there was none.
	Path string `yaml:"-"`
	// IsBlank says that there is no file, or that it has nothing but comments.
	IsBlank bool `yaml:"-"`
	// Warnings are for the user; none of them stops OpenSwarm.
	Warnings []string `yaml:"-"`
	// Env is the process's environment together with the .env file.
	Env Env `yaml:"-"`
	// Integrations is the list that the config was loaded with, and Catalog has what they declared.
	Integrations []Integration `yaml:"-"`
	Catalog      `yaml:"-"`

	// file is where the config was looked for.
	file string
	// referenced names the variables that the file uses.
	referenced []string
}

// notificationsKey is the config key of [Notifications].
const notificationsKey = "notifications"

// Notifications is the block that one-way services share. All of its keys come from those services' sections.
type Notifications struct{}

// Autonomous configures the daemon's own work.
type Autonomous struct {
	Enabled            bool          `yaml:"enabled"`
	PairMode           bool          `yaml:"pairMode"`
	Schedule           string        `yaml:"schedule"`
	AutoApprove        bool          `yaml:"autoApprove"`
	MaxAttempts        Count         `yaml:"maxAttempts"`
	MaxIterations      Count         `yaml:"maxIterations"`
	MaxConcurrentTasks Count         `yaml:"maxConcurrentTasks"`
	AllowedProjects    OneOrMany     `yaml:"allowedProjects"`
	RateLimit          RateLimit     `yaml:"rateLimit"`
	Backoff            Backoff       `yaml:"backoff"`
	Turbo              Turbo         `yaml:"turbo"`
	DefaultRoles       Roles         `yaml:"defaultRoles"`
	Budget             Budget        `yaml:"budget"`
	TimeWindow         TimeWindow    `yaml:"timeWindow"`
	Digest             Digest        `yaml:"digest"`
	Decomposition      Decomposition `yaml:"decomposition"`

	// These are the defaults for a project's own MaxConcurrentTasks and DailyUSD.
	projectSlots    Count
	projectDailyUSD Dollars
}

// RateLimit is the rolling window.
type RateLimit struct {
	Window             time.Duration `yaml:"window"`
	MaxTasks           Count         `yaml:"maxTasks"`
	MaxTasksPerProject Count         `yaml:"maxTasksPerProject"`
}

// Backoff is the wait between a task's attempts.
type Backoff struct {
	Initial time.Duration `yaml:"initial"`
	Max     time.Duration `yaml:"max"`
}

// Turbo is what `turbo on` does.
type Turbo struct {
	Heartbeat time.Duration `json:"heartbeat" yaml:"heartbeat"`
	DailyCap  Count         `json:"dailyCap"  yaml:"dailyCap"`
	Duration  time.Duration `json:"duration"  yaml:"duration"`
}

// Count is a whole number that must be at least 1 where it is written. Zero
// therefore means that it was not.
type Count int

// OneOrMany is a list that may be written as its only item.
type OneOrMany []string

// newConfig returns the defaults for a program that has the given integrations.
func newConfig(integrations []Integration) *Config {
	cfg := defaults()
	cfg.Integrations, cfg.Catalog = integrations, NewCatalog(integrations)
	cfg.Adapters.Agents = map[string]*AgentAdapter{}
	for _, runtime := range cfg.Agents() {
		cfg.Adapters.Agents[runtime.Name] = &AgentAdapter{}
	}
	cfg.Webhooks.Secrets = map[string]*Secret{}
	for _, service := range cfg.Services {
		if service.HasWebhook {
			cfg.Webhooks.Secrets[service.Name] = new(Secret)
		}
	}
	return cfg
}

func defaults() *Config {
	processor := PRProcessor{
		Schedule: "*/15 * * * *", CooldownHours: 6, MaxIterations: 3, Scope: scopeOwn,
		RerunFailed: true, ChecksTimeout: 2 * time.Hour,
	}
	sandbox := Sandbox{Mode: sandboxAuto, TestNetwork: true, Limits: defaultSandboxLimits()}
	return &Config{Sandbox: sandbox, PRProcessor: processor, Autonomous: Autonomous{
		Enabled: true, PairMode: true, Schedule: "*/15 * * * *",
		MaxAttempts: 3, MaxIterations: 5, MaxConcurrentTasks: 4,
		RateLimit:     RateLimit{Window: 5 * time.Hour, MaxTasks: 10, MaxTasksPerProject: 6},
		Backoff:       Backoff{Initial: 10 * time.Minute, Max: 2 * time.Hour},
		Turbo:         Turbo{Heartbeat: 5 * time.Minute, DailyCap: 20, Duration: 4 * time.Hour},
		Budget:        Budget{PerTaskUSD: 10, DailyUSD: 50, PerTaskTokens: 20_000_000},
		Digest:        Digest{Schedule: "0 8 * * *"},
		Decomposition: Decomposition{ThresholdMinutes: 30},
	}, Node: Node{MinFreeDiskMB: 1024}, Retention: Retention{
		WorktreeDays: 7, LogDays: 30, EventDays: 90, CacheMB: 20 << 10,
	}}
}

// Limits returns the limits on a project's runs.
func (c *Config) Limits(project Project) ratelimit.Limits {
	auto := c.Autonomous
	return ratelimit.Limits{
		Window: auto.RateLimit.Window, MaxTasks: int(auto.RateLimit.MaxTasks),
		MaxTasksPerProject: int(project.RateLimit.MaxTasksPerProject),
		MaxConcurrent:      int(auto.MaxConcurrentTasks), MaxConcurrentPerProject: int(project.MaxConcurrentTasks),
		TurboDailyCap: int(auto.Turbo.DailyCap),
	}
}
