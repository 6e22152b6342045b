package claude

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

const (
	bedrockSwitch = "CLAUDE_CODE_USE_BEDROCK"
	vertexSwitch  = "CLAUDE_CODE_USE_VERTEX"
	foundrySwitch = "CLAUDE_CODE_USE_FOUNDRY"

	// headersVariable has one header to a line, which may hold the key of a company's proxy.
	headersVariable = "ANTHROPIC_CUSTOM_HEADERS"

	anthropicURL = "https://api.anthropic.com"
	// refreshURL is where a login's tokens are refreshed.
	refreshURL = "https://platform.claude.com"
)

// variables returns the environment as Claude Code sees it, with its settings on top.
func (c call) variables() []string {
	environ := slices.Clone(c.environ)
	for name, value := range c.taken.Env {
		environ = append(environ, name+"="+cmp.Or(harness.Decode[string](value), strings.Trim(string(value), `"`)))
	}
	return environ
}

func (c call) route() harness.Route {
	environ := c.variables()
	value := func(name string) string { return harness.ValueIn(environ, name) }
	isOn := func(name string) bool {
		return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value(name)))
	}
	base, key, bearer := value(baseURLVariable), value(keyVariable), value(bearerVariable)
	switch {
	case isOn(bedrockSwitch):
		return harness.Direct(append(harness.BedrockHosts(environ), value("ANTHROPIC_BEDROCK_BASE_URL"))...)
	case isOn(vertexSwitch):
		hosts := harness.VertexHosts(cmp.Or(value("CLOUD_ML_REGION"), "us-east5"))
		return harness.Direct(append(hosts, value("ANTHROPIC_VERTEX_BASE_URL"))...)
	case isOn(foundrySwitch):
		resource := "https://" + value("ANTHROPIC_FOUNDRY_RESOURCE") + ".services.ai.azure.com"
		resource = cmp.Or(value("ANTHROPIC_FOUNDRY_BASE_URL"), resource)
		return harness.Direct(resource, "https://login.microsoftonline.com")
	case c.billing == config.BillingSubscription:
		return harness.Direct(anthropicURL, refreshURL, base)
	case key == "" && bearer == "": // it will say that it is not logged in
		return harness.Direct()
	}
	route := harness.Through(cmp.Or(base, anthropicURL), cmp.Or(key, bearer))
	header := http.Header{}
	if key != "" && bearer != "" {
		header.Set("Authorization", "Bearer "+bearer)
	}
	for line := range strings.Lines(value(headersVariable)) {
		if name, content, found := strings.Cut(line, ":"); found {
			header.Set(strings.TrimSpace(name), strings.TrimSpace(content))
		}
	}
	route.Upstreams[0].Header = header
	return route
}

// connected points a call at the gateway, if it has one. No key is left in its environment either way.
func (c call) connected(conn harness.Connection) call {
	changes := config.Env{keyVariable: "", bearerVariable: ""}
	if gateway, has := conn.Gateway(); has {
		changes[harness.FirstSet(c.environ, keyVariable, bearerVariable)] = gateway.Token
		changes[baseURLVariable], changes[headersVariable] = gateway.URL, ""
		c.taken.Env, c.taken.SkipsPreflight = maps.Clone(c.taken.Env), true
		delete(c.taken.Env, baseURLVariable)
	}
	c.environ = harness.With(c.environ, changes)
	return c
}
