package config

import "time"

// The scopes of repair.
const (
	// scopeOwn covers our own pull requests, and the pull requests that are labelled for repair.
	scopeOwn = "own"
	ScopeAll = "all"
)

// maxCooldownHours is a year.
const maxCooldownHours = 365 * 24

// PRProcessor configures the watching of pull requests, which is always on, and their repair.
type PRProcessor struct {
	Enabled       bool    `yaml:"enabled"`
	Schedule      string  `yaml:"schedule"`
	CooldownHours float64 `yaml:"cooldownHours"`
	// MaxIterations caps the repairs in a row.
	MaxIterations Count  `yaml:"maxIterations"`
	Scope         string `oneOf:"own all" yaml:"scope"`
	RerunFailed   bool   `yaml:"rerunFailed"`
	// ReviewBots are the logins of the bots whose comments count.
	ReviewBots    OneOrMany     `yaml:"reviewBots"`
	ChecksTimeout time.Duration `yaml:"checksTimeout"`
}

// Cooldown is how long a pull request rests after its last repair in a row.
func (p PRProcessor) Cooldown() time.Duration {
	return time.Duration(p.CooldownHours * float64(time.Hour))
}

func (r *reader) validatePulls() {
	processor := r.cfg.PRProcessor
	r.validateSchedule("prProcessor.schedule", processor.Schedule)
	if processor.CooldownHours <= 0 || processor.CooldownHours > maxCooldownHours {
		r.fail("prProcessor.cooldownHours", "want hours above 0, and at most %d", maxCooldownHours)
	}
	if host := r.cfg.Usual(KindCodeHost); processor.Enabled && !host.On() {
		r.warn("prProcessor", host.TokenKeys()+" is empty, so no pull request is repaired")
	}
}
