package config

import (
	"fmt"
	"net"
	"regexp"
	"strings"
	"time"
)

// The scopes of repair.
const (
	// scopeOwn is our pull requests, and those that are labelled for it.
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

// Webhooks are the endpoints at which GitHub and Linear tell of changes. Each is on if it has a secret.
type Webhooks struct {
	Listen       string `yaml:"listen"`
	GitHubSecret string `yaml:"githubSecret"`
	LinearSecret string `yaml:"linearSecret"`
}

var repositoryName = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)

func (r *reader) validatePulls() {
	processor, github := r.cfg.PRProcessor, r.cfg.GitHub
	r.validateSchedule("prProcessor.schedule", processor.Schedule)
	if processor.CooldownHours <= 0 || processor.CooldownHours > maxCooldownHours {
		r.fail("prProcessor.cooldownHours", "want hours above 0, and at most %d", maxCooldownHours)
	}
	for i, name := range github.Repos {
		if !repositoryName.MatchString(name) {
			r.fail(fmt.Sprintf("github.repos[%d]", i), "%q is no repository; write it as owner/name", name)
		}
	}
	if github.Token == "" && processor.Enabled {
		r.warn("prProcessor", "github.token is empty, so no pull request is repaired")
	}
	if github.Token == "" && len(github.Repos) > 0 {
		r.warn("github.repos", "github.token is empty, so their CI is not watched")
	}
}

func (r *reader) validateWebhooks() {
	hooks := &r.cfg.Webhooks
	for key, secret := range map[string]*string{"webhooks.githubSecret": &hooks.GitHubSecret, "webhooks.linearSecret": &hooks.LinearSecret} {
		if *secret = strings.TrimSpace(*secret); *secret == "" && r.lines[key] != 0 && hooks.Listen != "" {
			r.fail(key, "it is empty, so anyone could sign a delivery; set it, or remove the key")
		}
	}
	hasSecret := hooks.GitHubSecret+hooks.LinearSecret != ""
	_, _, err := net.SplitHostPort(hooks.Listen)
	switch {
	case hooks.Listen == "" && hasSecret:
		r.warn("webhooks", "listen is empty, so no delivery is received")
	case hooks.Listen == "":
	case err != nil:
		r.fail("webhooks.listen", "want an address with a port, such as 127.0.0.1:3848")
	case !hasSecret:
		r.fail("webhooks", "set githubSecret or linearSecret; a delivery must be signed")
	}
}
