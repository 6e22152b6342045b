// Package agentexec is the one way in which an agent is called, for a task's stage or for the chat. Each call is
// metered against the budgets, and its runtime's processes start in the sandbox.
package agentexec

import (
	"context"
	"errors"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/proc/limit"
	"github.com/openswarm/openswarm/internal/runtimes"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// Launch is a runtime with the place where it runs.
type Launch struct {
	Config  *config.Config
	Adapter string
	// Site leaves its Run and Sandboxed fields unset: they come from the Launcher.
	Site     harness.Site
	Launcher execenv.Launcher
	// Variables are added to the environment of each process. The runtime's own variables go before them.
	Variables []string
}

// Run calls the runtime once, and does not meter it. A failure that the sandbox can explain begins with that hint.
// If the agent never started because a service did not, the error is a [*proc.NotReadyError]. If it was stopped at
// one of the machine's limits, the error is a [*limit.ExceededError], whatever the runtime has made of its sudden end.
func (l Launch) Run(ctx context.Context, request agent.Request) (agent.Result, error) {
	var notReady *proc.NotReadyError
	var exceeded *limit.ExceededError
	site := l.Site
	site.Sandboxed = l.Launcher.Cell != nil
	site.Run = func(ctx context.Context, spec proc.Spec) error {
		spec.Env = slices.Concat(l.Variables, spec.Env)
		err := l.Launcher.Run(ctx, spec)
		notReady, _ = errors.AsType[*proc.NotReadyError](err)
		if exceeded == nil {
			exceeded, _ = errors.AsType[*limit.ExceededError](err)
		}
		return err
	}
	result, err := runtimes.New(l.Adapter, l.Config, site).Run(ctx, request)
	switch {
	case notReady != nil:
		return result, notReady
	case exceeded != nil && ctx.Err() == nil:
		return result, exceeded
	}
	if failure, failed := errors.AsType[*agent.Failure](err); failed {
		providerAnswered := failure.Kind == agent.RateLimited || failure.Kind == agent.UnknownModel
		if hint := l.Launcher.Explain(failure.Message); hint != "" && !providerAnswered {
			failure.Message = hint + " " + failure.Message // reports quote only the start
		}
	}
	return result, err
}
