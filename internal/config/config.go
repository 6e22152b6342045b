// Package config loads and validates config.yaml and the .env beside it.
package config

import (
	"time"

	"github.com/openswarm/openswarm/pkg/ratelimit"
)

// Config is a validated configuration, with defaults filled in.
type Config struct {
	// Adapter is empty if none was set and no agent was found.
	Adapter       string               `yaml:"adapter"`
	Adapters      Adapters             `yaml:"adapters"`
	Linear        Linear               `yaml:"linear"`
	Discord       Discord              `yaml:"discord"`
	GitHub        GitHub               `yaml:"github"`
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
	// ProtectedPaths is nil for the default ones.
	ProtectedPaths OneOrMany `yaml:"protectedPaths"`
	Web            Web       `yaml:"web"`
	Database       Database  `yaml:"database"`
	Node           Node      `yaml:"node"`
	Retention      Retention `yaml:"retention"`
	Log            Log       `yaml:"log"`

	// Path is the file that was read, or empty if there was none.
	Path string `yaml:"-"`
	// Warnings are for the user; none of them stops OpenSwarm.
	Warnings []string `yaml:"-"`
	// Env is the process's environment together with the .env file.
	Env Env `yaml:"-"`

	// file is where the config was looked for.
	file string
	// referenced names the variables that the file uses.
	referenced []string
}

// Linear is on if it has an API key.
type Linear struct {
	APIKey string `yaml:"apiKey"`
	// Teams are keys or ids.
	Teams  OneOrMany    `yaml:"teamId"`
	Label  string       `yaml:"label"`
	APIURL string       `yaml:"apiUrl"`
	States LinearStates `yaml:"states"`
}

// LinearStates overrides the names of a team's workflow states.
type LinearStates struct {
	Todo       string `yaml:"todo"`
	InProgress string `yaml:"inProgress"`
	InReview   string `yaml:"inReview"`
	Done       string `yaml:"done"`
}

// Discord is on if it has a token.
type Discord struct {
	Token        string    `yaml:"token"`
	ChannelID    string    `yaml:"channelId"`
	AllowedUsers OneOrMany `yaml:"allowedUsers"`
	AllowedRoles OneOrMany `yaml:"allowedRoles"`
	APIURL       string    `yaml:"apiUrl"`
}

// GitHub is on if it has a token.
type GitHub struct {
	Token  string `yaml:"token"`
	APIURL string `yaml:"apiUrl"`
	// Repos are those whose default branch is watched, each as owner/name.
	Repos OneOrMany `yaml:"repos"`
}

// Notifications are further places for reports. Whoever knows such an address
// can post to it, so each is a secret.
type Notifications struct {
	SlackWebhookURL string `yaml:"slackWebhookUrl"`
	WebhookURL      string `yaml:"webhookUrl"`
}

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

func defaults() *Config {
	processor := PRProcessor{Schedule: "*/15 * * * *", CooldownHours: 6, MaxIterations: 3, Scope: scopeOwn, RerunFailed: true, ChecksTimeout: 2 * time.Hour}
	return &Config{Sandbox: Sandbox{Mode: sandboxAuto, TestNetwork: true}, PRProcessor: processor, Autonomous: Autonomous{
		Enabled: true, PairMode: true, Schedule: "*/15 * * * *",
		MaxAttempts: 3, MaxIterations: 5, MaxConcurrentTasks: 4,
		RateLimit:     RateLimit{Window: 5 * time.Hour, MaxTasks: 10, MaxTasksPerProject: 6},
		Backoff:       Backoff{Initial: 10 * time.Minute, Max: 2 * time.Hour},
		Turbo:         Turbo{Heartbeat: 5 * time.Minute, DailyCap: 20, Duration: 4 * time.Hour},
		Budget:        Budget{PerTaskUSD: 10, DailyUSD: 50, PerTaskTokens: 20_000_000},
		Digest:        Digest{Schedule: "0 8 * * *"},
		Decomposition: Decomposition{ThresholdMinutes: 30},
	}, Node: Node{MinFreeDiskMB: 1024}, Retention: Retention{WorktreeDays: 7, LogDays: 30, EventDays: 90}}
}

// Limits returns the limits on a project's runs.
func (c *Config) Limits(project Project) ratelimit.Limits {
	auto := c.Autonomous
	return ratelimit.Limits{
		Window: auto.RateLimit.Window, MaxTasks: int(auto.RateLimit.MaxTasks), MaxTasksPerProject: int(project.RateLimit.MaxTasksPerProject),
		MaxConcurrent: int(auto.MaxConcurrentTasks), MaxConcurrentPerProject: int(project.MaxConcurrentTasks),
		TurboDailyCap: int(auto.Turbo.DailyCap),
	}
}
