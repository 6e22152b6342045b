package codex

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/modelgateway"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

const (
	openAIURL = "https://api.openai.com/v1"
	// maxLoginAge is when Codex refreshes a login whose token names no expiry.
	maxLoginAge = 8 * 24 * time.Hour
	// standInProvider takes the place of one of localProviders, which cannot be redefined.
	standInProvider = "gateway"
)

// localProviders are the providers that Codex brings along for models on the user's own machine.
var localProviders = map[string]string{"ollama": "http://localhost:11434/v1", "lmstudio": "http://localhost:1234/v1"}

// baseURL returns the address that the user has chosen, or "" for OpenAI's own.
func (c choice) baseURL() string {
	if c.Provider == "" || c.Provider == "openai" {
		return c.BaseURL
	}
	return cmp.Or(c.Providers[c.Provider].BaseURL, localProviders[c.Provider])
}

func (r Runtime) routeWithLogin(user user) harness.Route {
	refreshURL := cmp.Or(r.named("CODEX_REFRESH_TOKEN_URL_OVERRIDE"), "https://auth.openai.com")
	return harness.Direct("https://chatgpt.com", refreshURL, user.choice.baseURL())
}

func (r Runtime) routeWithKey(user user) harness.Route {
	chosen, key := user.choice, r.key(user)
	own, defined := chosen.Providers[chosen.Provider]
	base := cmp.Or(chosen.baseURL(), openAIURL)
	switch {
	case chosen.Provider == "amazon-bedrock":
		return harness.Direct(append(harness.BedrockHosts(r.environment(user)), own.BaseURL)...)
	case key == "" && own.KeyVariable != "", !defined && !chosen.paysOpenAI() && chosen.baseURL() == "":
		return harness.Direct() // Codex will say what is missing
	}
	query, header := url.Values{}, http.Header{}
	for name, value := range own.Query {
		query.Set(name, value)
	}
	if len(query) > 0 {
		base += "?" + query.Encode()
	}
	for name, value := range own.Headers {
		header.Set(name, value)
	}
	for name, variable := range own.HeaderVariable {
		if value := r.named(variable); value != "" {
			header.Set(name, value)
		}
	}
	return harness.Route{Upstreams: []modelgateway.Upstream{{URL: base, Key: key, Header: header}}}
}

// variablesFor gives Codex the gateway's token, and removes the variables whose headers the gateway adds.
func (c choice) variablesFor(gateway modelgateway.Endpoint) config.Env {
	variables := config.Env{}
	for _, name := range c.Providers[c.Provider].HeaderVariable {
		variables[name] = ""
	}
	variables[keyVariable] = gateway.Token
	return variables
}

// through returns the choice with the gateway in its provider's place.
func (c choice) through(gateway modelgateway.Endpoint) choice {
	if c.Provider == "" || c.Provider == "openai" {
		c.BaseURL = gateway.URL
		return c
	}
	own := c.Providers[c.Provider]
	if localProviders[c.Provider] != "" {
		c.Provider = standInProvider
	}
	c.BaseURL = ""
	c.Providers = map[string]provider{c.Provider: {
		Name: cmp.Or(own.Name, c.Provider), BaseURL: gateway.URL, KeyVariable: keyVariable,
		RequestRetries: own.RequestRetries, StreamRetries: own.StreamRetries,
	}}
	return c
}

// isDueForRenewal reports whether Codex would refresh the login as it starts.
func isDueForRenewal(content []byte) bool {
	login := harness.Decode[struct {
		Refreshed time.Time `json:"last_refresh"`
		Tokens    struct {
			Access string `json:"access_token"`
		} `json:"tokens"`
	}](content)
	_, rest, _ := strings.Cut(login.Tokens.Access, ".")
	payload, _, _ := strings.Cut(rest, ".")
	claims, _ := base64.RawURLEncoding.DecodeString(payload) // a token that is no JWT names no expiry
	if expiry := harness.Decode[struct{ Exp int64 }](claims).Exp; expiry > 0 {
		return time.Until(time.Unix(expiry, 0)) < harness.RenewalMargin
	}
	return !login.Refreshed.IsZero() && time.Since(login.Refreshed) > maxLoginAge
}
