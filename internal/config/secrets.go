package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// serviceVariables hold service tokens by convention, whatever the config says.
var serviceVariables = []string{"LINEAR_API_KEY", "DISCORD_TOKEN", "GITHUB_TOKEN", "GH_TOKEN", "OPENSWARM_WEB_TOKEN"}

// modelKeys are the variables by which the runtimes pay.
var modelKeys = strings.Fields(`
	ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN
	OPENAI_API_KEY CODEX_API_KEY
	GEMINI_API_KEY GOOGLE_API_KEY
	COPILOT_GITHUB_TOKEN COPILOT_PROVIDER_API_KEY COPILOT_PROVIDER_BEARER_TOKEN`)

var secretName = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD|AUTHORIZATION)$`)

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
				if secretName.MatchString(name) {
					secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
				}
			}
		}
	}
	return secrets
}

// plainWord is a value that code and prose may well have by chance.
var plainWord = regexp.MustCompile(`^[a-z]{6,12}$`)

func (c *Config) secretVariables() []string {
	names := slices.Concat(modelKeys, c.Adapters.Command.Env, c.referenced)
	for _, adapter := range c.Adapters.agents() {
		names = append(names, adapter.Env...)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		// No provider issues such a key. It stands in for one at a local server, as "ollama" does.
		placeholder := slices.Contains(modelKeys, name) && plainWord.MatchString(c.Env[name])
		return placeholder || !secretName.MatchString(name)
	})
}

func (r *reader) warnOfPlainSecrets() {
	for _, name := range r.cfg.secretVariables() {
		if plainWord.MatchString(r.cfg.Env[name]) {
			r.warn(name, "its value looks like a plain word, which as a secret is hidden from agents and refused in any change; "+
				"give it another value or, if it is no secret, another name")
		}
	}
}

// configuredTokens are those with which OpenSwarm acts. Some may be empty.
func (c *Config) configuredTokens() []string {
	tokens := []string{
		c.Linear.APIKey, c.Discord.Token, c.GitHub.Token, c.Web.Token,
		c.Notifications.SlackWebhookURL, c.Notifications.WebhookURL, c.Webhooks.GitHubSecret, c.Webhooks.LinearSecret,
	}
	return append(tokens, c.Database.secrets()...)
}

func (c *Config) serviceTokens() []string {
	tokens := c.configuredTokens()
	for _, name := range serviceVariables {
		tokens = append(tokens, c.Env[name])
	}
	return slices.DeleteFunc(tokens, func(token string) bool { return token == "" })
}
