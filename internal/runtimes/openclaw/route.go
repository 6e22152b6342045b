package openclaw

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/modelgateway"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

// bundledProvider is a provider that OpenClaw brings along, and that takes a key.
type bundledProvider struct {
	url, api string
	// keyVariables count without being named in the config.
	keyVariables []string
}

const (
	messagesAPI    = "anthropic-messages"
	responsesAPI   = "openai-responses"
	completionsAPI = "openai-completions"
)

var bundledProviders = map[string]bundledProvider{
	"anthropic": {"https://api.anthropic.com", messagesAPI, []string{"ANTHROPIC_API_KEY"}},
	"openai":    {"https://api.openai.com/v1", responsesAPI, []string{"OPENAI_API_KEY"}},
	"google": {
		"https://generativelanguage.googleapis.com/v1beta", "google-generative-ai",
		[]string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
	},
	"huggingface":  {"https://router.huggingface.co/v1", completionsAPI, []string{"HUGGINGFACE_HUB_TOKEN"}},
	"minimax":      {"https://api.minimax.io/anthropic", messagesAPI, []string{"MINIMAX_API_KEY"}},
	"nvidia":       {"https://integrate.api.nvidia.com/v1", completionsAPI, []string{"NVIDIA_API_KEY"}},
	"ollama-cloud": {"https://ollama.com", "ollama", []string{"OLLAMA_API_KEY"}},
	"opencode-go":  {"https://opencode.ai/zen/go/v1", completionsAPI, []string{"OPENCODE_API_KEY"}},
	"openrouter":   {"https://openrouter.ai/api/v1", completionsAPI, []string{"OPENROUTER_API_KEY"}},
	"together":     {"https://api.together.xyz/v1", completionsAPI, []string{"TOGETHER_API_KEY"}},
	"xai":          {"https://api.x.ai/v1", responsesAPI, []string{"XAI_API_KEY"}},

	"litellm":  {"http://localhost:4000", completionsAPI, []string{"LITELLM_API_KEY"}},
	"lmstudio": {"http://localhost:1234/v1", completionsAPI, []string{"LM_API_TOKEN"}},
	"ollama":   {"http://127.0.0.1:11434", "ollama", []string{"OLLAMA_API_KEY"}},
	"sglang":   {"http://127.0.0.1:30000/v1", completionsAPI, []string{"SGLANG_API_KEY"}},
	"vllm":     {"http://127.0.0.1:8000/v1", completionsAPI, []string{"VLLM_API_KEY"}},
}

// defined returns the user's definition of the provider, which may be empty.
func (c choice) defined() provider { return *cmp.Or(c.definition, &provider{}) }

// baseURL is empty for a provider whose address is not known.
func (c choice) baseURL() string {
	return cmp.Or(c.defined().BaseURL, bundledProviders[c.provider].url)
}

// mayLackKey reports whether the provider is a server on the user's own machine, for which no key is named.
func (c choice) mayLackKey() bool {
	return c.defined().Key == "" && strings.HasPrefix(bundledProviders[c.provider].url, "http://")
}

func (r Runtime) route(chosen choice) harness.Route {
	own, environ := chosen.defined(), r.environment(chosen)
	base := chosen.baseURL()
	wanted := chosen.wantedKeyVariables()
	key := harness.ValueIn(environ, harness.FirstSet(environ, wanted...))
	switch {
	case own.API == "bedrock-converse-stream":
		return harness.Direct(append(harness.BedrockHosts(environ), base)...)
	case own.API == "google-vertex", chosen.provider == "google-vertex":
		return harness.Direct(append(harness.VertexHosts(harness.ValueIn(environ, "GOOGLE_CLOUD_LOCATION")), base)...)
	case chosen.provider == "github-copilot":
		return harness.Direct("api.github.com", "*.githubcopilot.com", base)
	case base == "":
		return harness.Direct()
	case len(wanted) == 0:
		key = string(own.Key)
	case key == "" && own.BaseURL == "" && !chosen.mayLackKey(): // OpenClaw will say that it has none
		return harness.Direct()
	}
	return harness.Through(base, key)
}

// through returns the choice with the gateway in its provider's place.
func (c choice) through(gateway modelgateway.Endpoint) choice {
	own := c.defined()
	if own.BaseURL == "" {
		own.API = cmp.Or(own.API, bundledProviders[c.provider].api)
	}
	own.BaseURL, own.Key, own.Models = gateway.URL, key(gateway.Token), slices.Clone(own.Models)
	for i, model := range own.Models {
		// A model's own address would lead past the gateway, and its headers may hold a key.
		members := harness.Decode[map[string]json.RawMessage](model)
		delete(members, "baseUrl")
		delete(members, "headers")
		own.Models[i] = harness.Encode(members)
	}
	c.definition = &own
	return c
}

// withoutKeys removes the provider's keys from an environment, as [harness.With] takes it.
func (c choice) withoutKeys() config.Env {
	removed := config.Env{}
	for _, name := range c.wantedKeyVariables() {
		removed[name] = ""
	}
	return removed
}

// pricesUnder adds the price that the user's definition gives the chosen model, unless the config has one.
func (c choice) pricesUnder(configured config.Pricing) config.Pricing {
	for name := range configured {
		if strings.Contains(strings.ToLower(c.model), strings.ToLower(name)) {
			return configured
		}
	}
	prices := config.Pricing{}
	maps.Copy(prices, configured)
	for _, definition := range c.defined().Models {
		model := harness.Decode[struct {
			ID   string
			Cost struct{ Input, Output, CacheRead, CacheWrite float64 }
		}](definition)
		if cost := model.Cost; model.ID == c.model && cost.Input+cost.Output > 0 {
			prices[model.ID] = config.Price{
				Input: cost.Input, Output: cost.Output, CachedInput: cost.CacheRead, CacheWrite: cost.CacheWrite,
			}
		}
	}
	return prices
}
