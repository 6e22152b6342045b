package config

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// Operations has what holds for every squad.
type Operations struct {
	Adapter         string `yaml:"adapter"`
	Model           string `yaml:"model"`
	ClassifierModel string `yaml:"classifierModel"`
	TimeoutMs       int    `yaml:"timeoutMs"`
	// Notify is one of [Catalog.NotifyChoices].
	Notify string `yaml:"notify"`
	// Marketplace is a git address or an absolute folder, or empty for the default marketplace.
	Marketplace string `yaml:"marketplace"`
}

// Squad has one squad's own settings, and all that it gets beyond its operation's folder.
type Squad struct {
	Adapter   string `yaml:"adapter"`
	Model     string `yaml:"model"`
	TimeoutMs int    `yaml:"timeoutMs"`
	// Read and Write are absolute paths.
	Read  OneOrMany `yaml:"read"`
	Write OneOrMany `yaml:"write"`
	// Env has NAME for a variable to let through, or NAME=value.
	Env OneOrMany `yaml:"env"`
}

// ResolveOperationRoles returns an operation's roles: the squad's agent is the Worker, and the classifier the Draft.
// runtime, if set, replaces the adapter of both.
func (c *Config) ResolveOperationRoles(squad, runtime string) ResolvedRoles {
	all, own, chosen := c.Operations, c.Squads[squad], Role{Adapter: runtime}
	base := ResolvedRole{
		Enabled: true, Adapter: cmp.Or(all.Adapter, c.Adapter), Timeout: 45 * time.Minute, Silence: defaultSilence,
	}
	operator := base.with(Role{Model: all.Model, TimeoutMs: all.TimeoutMs})
	operator = operator.with(Role{Adapter: own.Adapter, Model: own.Model, TimeoutMs: own.TimeoutMs})
	classifier := base.with(Role{Model: all.ClassifierModel}).with(chosen)
	classifier.Model = cmp.Or(classifier.Model, c.Runtime(classifier.Adapter).CheapModel)
	classifier.Timeout = 5 * time.Minute
	return ResolvedRoles{Draft: classifier, Worker: operator.with(chosen)}
}

// OperationProject returns the limits on an operation, which are only the overall ones.
func (c *Config) OperationProject() Project {
	auto := c.Autonomous
	return Project{
		RateLimit: ProjectRateLimit{MaxTasksPerProject: auto.RateLimit.MaxTasks},
		Budget:    Budget{PerTaskUSD: auto.Budget.PerTaskUSD, PerTaskTokens: auto.Budget.PerTaskTokens},
	}
}

// Granted returns the variables that a squad gets.
func (c *Config) Granted(squad string) Env {
	granted := Env{}
	for _, entry := range c.Squads[squad].Env {
		name, value, written := strings.Cut(entry, "=")
		if !written {
			value = c.Env[name]
		}
		if value != "" {
			granted[name] = value
		}
	}
	return granted
}

// Expand replaces ${VAR} and ${VAR:-default}. A variable that is not set is empty.
func (e Env) Expand(text string) string {
	expanded, _ := e.expand(text)
	return expanded
}

func (c *Config) grantedSecrets() []string {
	var secrets []string
	for squad := range c.Squads {
		for name, value := range c.Granted(squad) {
			if secretName().MatchString(name) {
				secrets = append(secrets, value)
			}
		}
	}
	return secrets
}

// chooseOperationsAdapter picks an installed runtime that is preferred for operations, if the config names no adapter.
// It must run before the default adapter is chosen.
func (r *reader) chooseOperationsAdapter() {
	cfg := r.cfg
	for _, runtime := range cfg.Runtimes {
		if cfg.Adapter == "" && cfg.Operations.Adapter == "" && runtime.PreferredForOperations && onPath(runtime.Name) {
			cfg.Operations.Adapter = runtime.Name
		}
	}
}

func (r *reader) validateOperations() {
	all := &r.cfg.Operations
	r.validateAdapter("operations.adapter", all.Adapter)
	all.Marketplace = anchorMarketplace(all.Marketplace, r.dir)
	for _, name := range slices.Sorted(maps.Keys(r.cfg.Squads)) {
		key, squad := "squads."+name, r.cfg.Squads[name]
		r.validateAdapter(key+".adapter", squad.Adapter)
		r.validateOpenedPaths(key+".read", squad.Read)
		r.validateOpenedPaths(key+".write", squad.Write)
		r.validateGranted(key+".env", name)
	}
}

var variableName = lazyregexp.New(`^[A-Za-z_][A-Za-z0-9_]*$`)

// validateGranted lets a service's token through, as long as OpenSwarm itself does not act with it.
func (r *reader) validateGranted(key, squad string) {
	granted, own := r.cfg.Granted(squad), r.cfg.configuredTokens()
	for _, entry := range r.cfg.Squads[squad].Env {
		switch name, _, _ := strings.Cut(entry, "="); {
		case !variableName().MatchString(name):
			r.fail(key, "write each item as NAME or NAME=value, with no space in or after the name")
		case granted[name] == "":
			r.warn(key, name+" is not set, so the squad goes without it; put it in the .env beside the config")
		case slices.Contains(own, granted[name]):
			r.fail(key, `%s holds one of OpenSwarm's own tokens, which agents never get; `+
				`make the squad one of its own, and write "%[1]s=${ITS_TOKEN}"`, name)
		}
	}
}

// AnchorMarketplace makes the path of a local marketplace absolute, and leaves any other address alone.
func AnchorMarketplace(location string) string { return anchorMarketplace(location, "") }

func anchorMarketplace(location, base string) string {
	path, ref, pinned := strings.Cut(location, "#")
	local, err := absolute(path, base)
	_, statErr := os.Stat(local)
	if path == "" || err != nil || (statErr != nil && filepath.IsLocal(path) && path[0] != '~') {
		return location
	}
	if pinned {
		return local + "#" + ref
	}
	return local
}
