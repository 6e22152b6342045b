// Package command lets any program be an agent: the prompt is its standard
// input, and its standard output is the reply.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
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

// Run implements [agent.Runtime]. A program reports no usage, so its cost is unknown.
func (r Runtime) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	reply, complaints := proc.NewCapture(maxReplyBytes), proc.NewCapture(harness.MaxComplaintBytes)
	err := r.Site.Run(ctx, proc.Spec{
		Argv: r.Settings.Argv, Dir: req.Dir,
		Env: append(r.Site.Env.ForChild(r.Settings.Env...),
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
		return result, &agent.Failure{Kind: agent.MissingProgram, Message: fmt.Sprintf("OpenSwarm %v. Install it, or correct adapters.command.argv.", err)}
	}
	return result, &agent.Failure{Kind: agent.FailedWork, Message: strings.TrimSpace(fmt.Sprintf("%v\n%s", err, complaints))}
}

// Account names the program as its own payer, since nothing is known of it.
func (Runtime) Account() (harness.Account, error) {
	return harness.Account{Payer: "the program itself"}, nil
}
