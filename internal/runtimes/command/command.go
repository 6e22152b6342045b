// Package command lets any program be an agent: the prompt is its standard
// input, and its standard output is the reply.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/modelgateway"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

const maxReplyBytes = 1 << 20

// Runtime runs one program for every call.
type Runtime struct {
	Site     harness.Site
	Settings config.CommandAdapter
}

var _ agent.Runtime = Runtime{}

var program = harness.Program{Name: "The command adapter"}

// Run implements [agent.Runtime]. A program reports no usage, so only what passes the gateway is counted.
func (r Runtime) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	providers := r.providers()
	var route harness.Route
	for _, provider := range providers {
		upstream := modelgateway.Upstream{URL: provider.URL, Key: r.Site.Env[provider.KeyVariable]}
		route.Upstreams = append(route.Upstreams, upstream)
	}
	run := func(ctx context.Context, conn harness.Connection) (agent.Result, error) {
		r.Site = conn.Site
		return r.run(ctx, conn.Request, r.environment(providers, conn.Endpoints))
	}
	result, err := program.Connect(ctx, r.Site, req, route, run)
	if failure, ok := errors.AsType[*agent.Failure](err); ok && failure.Kind == agent.FailedWork && !result.Metered {
		failure.Message = strings.TrimSpace(failure.Message + "\n" + r.adviceOnGateway(providers))
	}
	return result, err
}

// adviceOnGateway is for a program that has failed without a request to the gateway. It is empty if that has no key.
func (r Runtime) adviceOnGateway(providers []config.Provider) string {
	switch {
	case len(providers) > 0:
		return fmt.Sprintf("It sent no request to the model gateway. Its key works only at the base URL in %s; "+
			"if it takes none, set adapters.command.direct, and allow its host.",
			strings.Join(providers[0].URLVariables, " or "))
	case !r.Settings.Direct && slices.ContainsFunc(r.Settings.Env, config.IsSecretName):
		return "If it calls a model, name that provider in adapters.command.providers, which keeps the key out of the sandbox."
	}
	return ""
}

// providers returns the providers behind the gateway, in the order of their names.
func (r Runtime) providers() []config.Provider {
	byName := r.Settings.ProvidersIn(r.Site.Env)
	var providers []config.Provider
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		providers = append(providers, byName[name])
	}
	return providers
}

// environment has each provider's endpoint in place of its key and its URL.
func (r Runtime) environment(providers []config.Provider, endpoints []modelgateway.Endpoint) []string {
	changes := config.Env{}
	for i, provider := range providers {
		for _, name := range config.OtherKeyVariables(provider.KeyVariable) {
			if slices.Contains(r.Settings.Env, name) && changes[name] == "" {
				changes[name] = endpoints[i].Token
			}
		}
		changes[provider.KeyVariable] = endpoints[i].Token
		for _, name := range provider.URLVariables {
			changes[name] = endpoints[i].URL
		}
	}
	return harness.With(r.Site.Env.ForChild(r.Settings.Env...), changes)
}

func (r Runtime) run(ctx context.Context, req agent.Request, environ []string) (agent.Result, error) {
	reply, complaints := proc.NewCapture(maxReplyBytes), proc.NewCapture(harness.MaxComplaintBytes)
	err := r.Site.Run(ctx, proc.Spec{
		Argv: r.Settings.Argv, Dir: req.Dir,
		Env: append(slices.Concat(environ, attachmentVariables(req)),
			"OPENSWARM_ROLE="+req.Role, "OPENSWARM_MODEL="+req.Model,
			"OPENSWARM_TASK_ID="+req.TaskID, "OPENSWARM_ITERATION="+strconv.Itoa(req.Iteration)),
		Stdin:  strings.NewReader(req.Prompt),
		Stdout: io.MultiWriter(reply, req.Log), Stderr: io.MultiWriter(complaints, req.Log),
		Timeout: req.Timeout, Silence: req.Silence,
	})
	result := agent.Result{Text: reply.String(), Model: req.Model}
	if err == nil {
		return result, nil
	}
	if ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	if _, ok := errors.AsType[*proc.StartError](err); ok {
		return result, &agent.Failure{
			Kind: agent.MissingProgram, Message: fmt.Sprintf("OpenSwarm %v. Install it, or correct adapters.command.argv.", err),
		}
	}
	return result, &agent.Failure{
		Kind: agent.FailedWork, Message: strings.TrimSpace(fmt.Sprintf("%v\n%s", err, complaints)),
	}
}

// attachmentVariables name the folder of the task's files and, one to a line, the images that a model can be sent.
func attachmentVariables(req agent.Request) []string {
	var images []string
	for _, image := range req.Images {
		images = append(images, image.Path)
	}
	return []string{"OPENSWARM_ATTACHMENTS=" + req.AttachmentDir, "OPENSWARM_IMAGES=" + strings.Join(images, "\n")}
}

// Account names the providers behind the gateway. Its Payer is empty if there are none.
func (r Runtime) Account() (harness.Account, error) {
	names := slices.Sorted(maps.Keys(r.Settings.ProvidersIn(r.Site.Env)))
	return harness.Account{Program: program, Payer: strings.Join(names, " and ")}, nil
}
