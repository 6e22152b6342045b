package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// webTokenVariable holds web.token by convention, whatever the config says.
const webTokenVariable = "OPENSWARM_WEB_TOKEN" //nolint:gosec // it is a variable's name

var secretName = lazyregexp.New(`(?i)(KEY|TOKEN|SECRET|PASSWORD|AUTHORIZATION)$`)

// AgentEnv returns the environment without OpenSwarm's own tokens, which a user may
// also have put in a variable that a runtime passes on, such as COPILOT_GITHUB_TOKEN.
func (c *Config) AgentEnv() Env {
	env, tokens := maps.Clone(c.Env), c.serviceTokens()
	maps.DeleteFunc(env, func(_, value string) bool { return slices.Contains(tokens, value) })
	return env
}

// Secrets returns every value that must never be stored or sent.
func (c *Config) Secrets() []string {
	secrets := append(c.serviceTokens(), c.grantedSecrets()...)
	for _, name := range c.secretVariables() {
		secrets = append(secrets, c.Env[name])
	}
	for _, server := range c.MCPServers {
		for _, values := range []map[string]string{server.Env, server.Headers} {
			for name, value := range values {
				if secretName().MatchString(name) {
					secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
				}
			}
		}
	}
	return secrets
}

// plainWord is a value that code and prose may well have by chance.
var plainWord = lazyregexp.New(`^[a-z]{6,12}$`)

func (c *Config) secretVariables() []string {
	var modelKeys []string
	for _, runtime := range c.Runtimes {
		modelKeys = append(modelKeys, runtime.KeyVariables...)
	}
	names := slices.Concat(modelKeys, c.Adapters.Command.Env, c.referenced)
	for _, adapter := range c.Adapters.Agents {
		names = append(names, adapter.Env...)
	}
	for _, provider := range c.Adapters.Command.Providers {
		names = append(names, provider.KeyVariable)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		if slices.Contains(modelKeys, name) {
			// No provider issues a plain word as a key.
			// Such a word is a placeholder for a local server, as "ollama" does.
			return plainWord().MatchString(c.Env[name])
		}
		return !secretName().MatchString(name)
	})
}

func (r *reader) warnOfPlainSecrets() {
	for _, name := range r.cfg.secretVariables() {
		if plainWord().MatchString(r.cfg.Env[name]) {
			r.warn(name, "its value looks like a plain word, "+
				"which as a secret is hidden from agents and refused in any change; "+
				"give it another value or, if it is no secret, another name")
		}
	}
}

// serviceSecrets returns the value of each config key of the type [Secret].
func (c *Config) serviceSecrets() []*Secret {
	secrets := slices.Collect(maps.Values(c.Webhooks.Secrets))
	for _, service := range c.Services {
		secrets = slices.AppendSeq(secrets, maps.Values(secretsOf(service.Section)))
	}
	return secrets
}

// configuredTokens returns the tokens with which OpenSwarm acts. Some may be empty.
func (c *Config) configuredTokens() []string {
	tokens := append(c.Database.secrets(), c.Web.Token)
	for _, secret := range c.serviceSecrets() {
		tokens = append(tokens, string(*secret))
	}
	return tokens
}

// serviceTokens returns the configured tokens, and the values of the variables that hold a token by convention.
func (c *Config) serviceTokens() []string {
	tokens := append(c.configuredTokens(), c.Env[webTokenVariable])
	for _, service := range c.Services {
		for _, name := range service.TokenVariables {
			tokens = append(tokens, c.Env[name])
		}
	}
	return slices.DeleteFunc(tokens, func(token string) bool { return token == "" })
}
