package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

const maxCommandOutput = 1 << 20

func (d *driver) means() flow.Means {
	return flow.Means{
		CallAgent: d.callAgent, RunCommand: d.runCommand, Publish: d.publish,
		Snapshot: d.worktree.Snapshot, Restore: d.worktree.Restore, Diff: d.diff, FindSecrets: d.findSecrets,
		ReadBase: d.worktree.Root(d.task.Progress.BaseTree).Read,
	}
}

func (d *driver) findSecrets(ctx context.Context, tree string) ([]string, error) {
	return d.worktree.Introduced(ctx, d.node.engine.secrets.Values(), d.task.Progress.BaseTree, tree)
}

func (d *driver) diff(ctx context.Context, from, to string) (flow.Diff, error) {
	diff, err := d.worktree.Diff(ctx, from, to)
	diff.Patch = d.node.engine.secrets.Clean(diff.Patch)
	return diff, err
}

func (d *driver) callAgent(ctx context.Context, call flow.AgentCall) (agent.Result, error) {
	pause, err := d.node.engine.store.Condition(ctx, call.Adapter)
	if err != nil {
		return agent.Result{}, err
	}
	// A person who orders a run now may know better than the pause does.
	if pause.Until.After(d.node.engine.now()) && d.task.Attendant == "" {
		return agent.Result{}, &setbackError{reason: pause.Reason, cause: &agent.Failure{Kind: agent.Outage, Message: pause.Text}}
	}

	call.TaskID, call.Dir, call.Log = d.task.ID, d.worktree.Dir, d.log
	call.Prompt = d.node.engine.secrets.Hide(call.Prompt)
	var result agent.Result
	var callErr error
	run := func([]string) {
		result, callErr = d.runtime(call.Adapter).Run(ctx, call.Request)
		callErr = d.recordCall(context.WithoutCancel(ctx), call, result, callErr)
	}
	if !call.ReadOnly {
		run(nil)
	} else if err := d.worktree.Scratch(ctx, workspace.ScratchOptions{}, run); err != nil {
		return result, err
	}
	return result, callErr
}

// recordCall stores a call's usage and what it shows of the runtime's health. It
// returns the error that the flow is to see.
func (d *driver) recordCall(ctx context.Context, call flow.AgentCall, result agent.Result, callErr error) error {
	err := d.node.engine.update(ctx, func(c *change) error {
		var setback *setbackError
		failure, failed := errors.AsType[*agent.Failure](callErr)
		if failed {
			if setback = classifyAgent(failure, c.now); setback != nil {
				setback.cause, callErr = failure, setback
			}
		}
		if !failed || failure.Kind != agent.MissingProgram {
			record := store.AgentCall{Role: call.Role, Adapter: call.Adapter, Model: c.secrets.Clean(result.Model), Usage: result.Usage, EndedAt: c.now}
			if err := c.AddAgentCall(ctx, d.task.ID, record); err != nil {
				return err
			}
		}
		// A `run` has an environment of its own: only a provider's limit says anything of the daemon's.
		if setback != nil && !setback.reason.Until.IsZero() && (d.task.Attendant == "" || failure.Kind == agent.RateLimited) {
			return c.noteProblem(ctx, call.Adapter, setback.reason)
		}
		// A call that began before a pause says nothing against it.
		known, err := c.Condition(ctx, call.Adapter)
		lifted := !known.Until.After(c.now) || d.task.Attendant != ""
		if c.quiet = known.Code == "" || callErr != nil || !lifted; c.quiet {
			return err
		}
		return c.ClearCondition(ctx, call.Adapter)
	})
	if err != nil {
		return err
	}
	return callErr
}

func (d *driver) runtime(adapter string) agent.Runtime {
	if runtime, ok := d.node.runtimes[adapter]; ok {
		return runtime
	}
	return absentRuntime{why: d.node.opts.Config.CheckAdapter(adapter)}
}

// absentRuntime stands in for an adapter that is not configured.
type absentRuntime struct {
	why error
}

func (r absentRuntime) Run(context.Context, agent.Request) (agent.Result, error) {
	return agent.Result{}, &agent.Failure{Kind: agent.MissingProgram, Message: fmt.Sprintf("No agent can run: %v, then restart the daemon.", r.why)}
}

func (d *driver) runCommand(ctx context.Context, cmd flow.Command) (flow.CommandResult, error) {
	captured := proc.NewCapture(maxCommandOutput)
	output := io.MultiWriter(captured, d.log)
	var runErr error
	err := d.worktree.Scratch(ctx, workspace.ScratchOptions{Tree: cmd.Tree, KeepNewFiles: cmd.KeepNewFiles}, func(hidden []string) {
		d.log.printf("$ %s\n", d.node.engine.secrets.Clean(cmd.Script))
		runErr = d.node.runner.Run(ctx, proc.Spec{
			// With -e, a script stops at a line that fails. CI keeps test runners from watching for ever.
			Argv: []string{"sh", "-ec", cmd.Script}, Dir: d.worktree.Dir, Env: append(d.node.opts.Config.Env.ForChild(), "CI=true"),
			Stdout: output, Stderr: output, Timeout: cmd.Timeout, Silence: cmd.Silence,
		})
		if runErr != nil && len(hidden) > 0 {
			_, _ = fmt.Fprintf(output, "\nOpenSwarm ran this without these files, which git ignores and so would not publish: %.300s\n", strings.Join(hidden, ", "))
		}
	})
	result := flow.CommandResult{Output: captured.String()}
	_, exited := errors.AsType[*proc.ExitError](runErr)
	_, timedOut := errors.AsType[*proc.TimeoutError](runErr)
	if exited || timedOut {
		result.Failure, runErr = runErr.Error(), nil
	}
	return result, errors.Join(err, runErr)
}
