package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Provider is a model provider whose key the gateway keeps from the command adapter's program.
type Provider struct {
	// URL is the base URL, in the form that the program expects.
	URL string `yaml:"url"`
	// KeyVariable holds the key. The program finds the gateway's token there, and its URL in each of URLVariables.
	KeyVariable  string    `yaml:"keyVariable"`
	URLVariables OneOrMany `yaml:"urlVariable"`
}

// knownProviders are found by their keys. Each lists the variables that its own client library and LiteLLM read.
var knownProviders = []struct{ name, url, keyVariables, urlVariables string }{
	{
		"anthropic", "https://api.anthropic.com",
		"ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL ANTHROPIC_API_BASE",
	},
	{"openai", "https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL OPENAI_API_BASE"},
	{"google", "https://generativelanguage.googleapis.com", "GEMINI_API_KEY GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL"},
	{"openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "OPENROUTER_BASE_URL OPENROUTER_API_BASE"},
	{"deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL DEEPSEEK_API_BASE"},
	{"xai", "https://api.x.ai/v1", "XAI_API_KEY", "XAI_BASE_URL XAI_API_BASE"},
}

// ProvidersIn returns, by name, the providers that the program reaches through the gateway.
// Those are the configured providers, and each known provider whose key is named in a.Env and set in env.
func (a CommandAdapter) ProvidersIn(env Env) map[string]Provider {
	providers := map[string]Provider{}
	if a.Direct {
		return providers
	}
	configured := slices.Collect(maps.Values(a.Providers))
	for _, known := range knownProviders {
		provider := Provider{URLVariables: strings.Fields(known.urlVariables)}
		for name := range strings.FieldsSeq(known.keyVariables) {
			taken := slices.ContainsFunc(configured, func(p Provider) bool { return p.KeyVariable == name })
			if !taken && slices.Contains(a.Env, name) && env[name] != "" {
				provider.KeyVariable = cmp.Or(provider.KeyVariable, name)
			}
		}
		for _, name := range provider.URLVariables {
			provider.URL = cmp.Or(provider.URL, env[name])
		}
		if provider.KeyVariable != "" {
			provider.URL = cmp.Or(provider.URL, known.url)
			providers[known.name] = provider
		}
	}
	maps.Copy(providers, a.Providers)
	return providers
}

// OtherKeyVariables returns the variables that a known provider takes in place of keyVariable.
func OtherKeyVariables(keyVariable string) []string {
	for _, known := range knownProviders {
		names := strings.Fields(known.keyVariables)
		if slices.Contains(names, keyVariable) {
			return slices.DeleteFunc(names, func(name string) bool { return name == keyVariable })
		}
	}
	return nil
}

// IsSecretName reports whether a variable's name says that it holds a secret.
func IsSecretName(name string) bool { return secretName().MatchString(name) }

func (r *reader) validateProviders() {
	command := r.cfg.Adapters.Command
	for _, name := range slices.Sorted(maps.Keys(command.Providers)) {
		key, provider := "adapters.command.providers."+name, command.Providers[name]
		variables := slices.Concat([]string{provider.KeyVariable}, provider.URLVariables)
		misnamed := slices.ContainsFunc(variables, func(name string) bool { return !variableName().MatchString(name) })
		switch {
		case command.Direct:
			r.fail(key, "providers are reached through the gateway; remove them, or direct: true")
		case provider.URL == "" || len(provider.URLVariables) == 0 || misnamed:
			r.fail(key, "set url, and in keyVariable and urlVariable the names of the variables that the program reads")
		case r.cfg.Env[provider.KeyVariable] != "": // a server that takes no key may well speak plain HTTP
			r.validateURL(key+".url", provider.URL)
			r.validatePassedEnv(key+".keyVariable", []string{provider.KeyVariable})
		}
	}
}
