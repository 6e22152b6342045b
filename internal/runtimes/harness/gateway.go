package harness

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/modelgateway"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/pkg/agent"
)

// Route is how a program reaches its model: through the gateway, or else by itself.
type Route struct {
	// Upstreams are the providers whose keys stay in the node.
	Upstreams []modelgateway.Upstream
	// Hosts are what a program must reach whose credentials have to be inside, as in [proc.Spec].
	Hosts []string
}

// Through returns the route through the gateway to one provider.
func Through(url, key string) Route {
	return Route{Upstreams: []modelgateway.Upstream{{URL: url, Key: key}}}
}

// Direct returns the route of a program that reaches hosts by itself. Empty ones are left out.
func Direct(hosts ...string) Route {
	return Route{Hosts: slices.DeleteFunc(hosts, func(host string) bool { return host == "" })}
}

// Connection is a [Route] that is open for one call.
type Connection struct {
	// Site starts its processes with the route's hosts open, and with tokens in place of the keys.
	Site Site
	// Request lacks the caps that the gateway holds.
	Request agent.Request
	// Endpoints has one for each of the route's upstreams.
	Endpoints []modelgateway.Endpoint
}

// Gateway returns the first endpoint, and false for a direct route.
func (c Connection) Gateway() (modelgateway.Endpoint, bool) {
	if len(c.Endpoints) == 0 {
		return modelgateway.Endpoint{}, false
	}
	return c.Endpoints[0], true
}

// Call is the part of [agent.Runtime.Run] that is a program's own.
type Call func(ctx context.Context, conn Connection) (agent.Result, error)

// Connect makes a call with its route open. What the gateway counts replaces what the program reports.
func (p Program) Connect(
	ctx context.Context, site Site, req agent.Request, route Route, call Call,
) (agent.Result, error) {
	run := site.Run
	if len(route.Upstreams) == 0 {
		site.Run = func(ctx context.Context, spec proc.Spec) error {
			spec.Hosts = route.Hosts
			return run(ctx, spec)
		}
		return call(ctx, Connection{Site: site, Request: req})
	}
	if name := serverWithKey(site.MCPServers, route.Upstreams); name != "" {
		return agent.Result{}, Fail(agent.MissingProgram, "The MCP server %s is given the key that pays for %s, "+
			"and agents can read what their servers get. Make the server a key of its own.", name, p.Name)
	}
	if path := fileWithKey(site.Copied, route.Upstreams); path != "" {
		return agent.Result{}, &ExposedKeyError{Path: path}
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	meter := modelgateway.NewMeter(modelgateway.MeterOptions{
		Pricing: site.Pricing, MaxCostUSD: req.MaxCostUSD, MaxTokens: req.MaxTokens, OnUsage: req.OnUsage,
		OnSpent: func() {
			stop(Fail(agent.CapReached, "%s was stopped at the end of its share of the budget.", p.Name))
		},
	})
	gateway, err := modelgateway.Open(ctx, modelgateway.Options{
		Upstreams: route.Upstreams, Meter: meter, Env: site.Env, Web: req.Web,
		Refused: func(reason string) { Progress{Log: req.Log}.Sayf("The gateway refused a request: %s.", reason) },
	})
	if err != nil {
		return agent.Result{}, Fail(agent.MissingProgram, "%s cannot be connected to its provider: %v.", p.Name, err)
	}
	site.Run = func(ctx context.Context, spec proc.Spec) error {
		spec.Hosts, spec.Env = []string{gateway.Origin}, pastProxies(spec.Env)
		for i, upstream := range route.Upstreams {
			spec.Env = replaceKey(spec.Env, upstream.Key, gateway.Endpoints[i].Token)
			spec.Argv = replaceKey(spec.Argv, upstream.Key, gateway.Endpoints[i].Token)
		}
		return run(ctx, spec)
	}
	req.MaxCostUSD, req.MaxTokens, req.OnUsage = 0, 0, meter.UnlessUsed(req.OnUsage)

	result, err := call(ctx, Connection{Site: site, Request: req, Endpoints: gateway.Endpoints})
	gateway.Close()
	if meter.Used() {
		counted := meter.Result()
		result.Model, result.Metered = cmp.Or(result.Model, counted.Model), true
		result.Usage = reconcile(counted.Usage, result.Usage)
	}
	if cause := context.Cause(ctx); agent.IsKind(cause, agent.CapReached) { // even if the program was quicker to end
		return result, cause
	}
	return result, p.blameProvider(err, meter)
}

// reconcile returns the gateway's count. Where that has had to assume a price, and the program
// reports a cost for the very same tokens, the program is the one to know a new model.
func reconcile(counted, reported agent.Usage) agent.Usage {
	sameTokens := counted.InputTokens == reported.InputTokens && counted.OutputTokens == reported.OutputTokens
	if counted.CostEstimated && sameTokens && reported.CostKnown && reported.CostUSD > 0 {
		counted.CostUSD, counted.CostEstimated = reported.CostUSD, false
	}
	return counted
}

// blameProvider corrects a failure that looks like the work's own, but followed a refusal.
func (p Program) blameProvider(err error, meter *modelgateway.Meter) error {
	trouble, model := meter.Trouble()
	if trouble == nil || !agent.IsKind(err, agent.FailedWork) {
		return err
	}
	return p.Refused(Refusal{
		Kind: trouble.Kind, Words: trouble.Message, Model: model, ResetAt: trouble.ResetAt,
		Remedy: "Check the key and the account's credit, and restart OpenSwarm.",
	})
}

// replaceKey puts the token wherever arguments or variables have the key. A short key may be a
// placeholder such as "ollama", so it is replaced only as the whole value of a variable for secrets.
func replaceKey(entries []string, key, token string) []string {
	replaced := slices.Clone(entries)
	for i, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case len(key) >= modelgateway.MinKeyLength:
			replaced[i] = strings.ReplaceAll(entry, key, token)
		case key != "" && value == key && config.IsSecretName(name):
			replaced[i] = name + "=" + token
		}
	}
	return replaced
}

// serverWithKey returns the name of an MCP server that is given one of the keys, or "".
func serverWithKey(servers map[string]config.MCPServer, upstreams []modelgateway.Upstream) string {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		given := string(Encode(servers[name]))
		for _, upstream := range upstreams {
			if len(upstream.Key) >= modelgateway.MinKeyLength && strings.Contains(given, upstream.Key) {
				return name
			}
		}
	}
	return ""
}

// ExposedKeyError means that no agent was started, since a file of [Site.Copied] holds the key that would pay for it.
type ExposedKeyError struct{ Path string }

func (e *ExposedKeyError) Error() string {
	return e.Path + " holds the key that pays for the agent, and the project's copy would let agents and tests read it"
}

// fileWithKey returns the first of paths that holds one of the keys, or "". It does not look into folders.
func fileWithKey(paths []string, upstreams []modelgateway.Upstream) string {
	const maxSettingsBytes = 1 << 20
	for _, path := range paths {
		resolved, _ := filepath.EvalSymlinks(path) // one that is missing holds nothing
		content := string(ReadInside(filepath.Dir(resolved), filepath.Base(resolved), maxSettingsBytes))
		for _, upstream := range upstreams {
			if len(upstream.Key) >= modelgateway.MinKeyLength && strings.Contains(content, upstream.Key) {
				return path
			}
		}
	}
	return ""
}

// pastProxies keeps a program from sending what is meant for the gateway to the user's proxy.
func pastProxies(environ []string) []string {
	exempt := cmp.Or(ValueIn(environ, "NO_PROXY"), ValueIn(environ, "no_proxy"))
	if exempt != "*" {
		exempt = strings.TrimPrefix(exempt+",127.0.0.1", ",")
	}
	return With(environ, config.Env{"NO_PROXY": exempt, "no_proxy": exempt})
}

// With returns a process's environment with some variables set, or removed where their values are empty.
func With(environ []string, variables config.Env) []string {
	environ = slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, replaced := variables[name]
		return replaced
	})
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if variables[name] != "" {
			environ = append(environ, name+"="+variables[name])
		}
	}
	return environ
}
