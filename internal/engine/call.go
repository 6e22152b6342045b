package engine

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// callAgent undoes what an agent that may not edit has done to the worktree. An operation has none.
func (d *driver) callAgent(ctx context.Context, call flow.AgentCall) (agent.Result, error) {
	call.TaskID, call.Dir, call.Log = d.task.ID, d.premises().dir(), d.log
	call.Prompt = d.node.engine.secrets.Hide(call.Prompt)
	if (!call.ReadOnly && !call.NoEdits) || isOperation(&d.task) {
		return d.callOrFallBack(ctx, call)
	}
	var result agent.Result
	var callErr error
	if err := d.worktree.Scratch(ctx, workspace.ScratchOptions{}, func([]string) { result, callErr = d.callOrFallBack(ctx, call) }); err != nil {
		return result, err
	}
	return result, callErr
}

// callOrFallBack gives the call to the role's fallback while its own runtime is paused.
func (d *driver) callOrFallBack(ctx context.Context, call flow.AgentCall) (agent.Result, error) {
	result, err := d.callInSession(ctx, call)
	own, fallback := pauseIn(err), d.player(call.Role).Fallback
	if own == nil || fallback.Adapter == "" || fallback.Adapter == call.Adapter {
		return result, err
	}
	d.log.printf("%s is paused, so %s stands in. %s\n", call.Adapter, fallback.Adapter, d.node.engine.secrets.Clean(own.reason.Text))
	call.Adapter, call.Model = fallback.Adapter, fallback.Model
	result, err = d.callInSession(ctx, call)
	if second := pauseIn(err); second != nil && own.reason.Until.Before(second.reason.Until) {
		return result, own
	}
	return result, err
}

// checkPause returns the setback of a runtime that is paused.
func (d *driver) checkPause(ctx context.Context, db store.Queries, adapter string) error {
	pause, err := db.Condition(ctx, adapter)
	// A person who orders a run now may know better than the pause does.
	if err != nil || !pause.Until.After(d.node.engine.now()) || d.task.Attendant != "" {
		return err
	}
	return &setbackError{reason: pause.Reason, cause: &agent.Failure{Kind: agent.Outage, Message: pause.Text}}
}

// pauseIn returns the setback of a paused runtime, if err is one.
func pauseIn(err error) *setbackError {
	if setback, ok := errors.AsType[*setbackError](err); ok && setback.cause != nil && !setback.reason.Until.IsZero() {
		return setback
	}
	return nil
}

// callInSession marks each session with its adapter, so that no other is handed it.
func (d *driver) callInSession(ctx context.Context, call flow.AgentCall) (agent.Result, error) {
	mark := call.Adapter + ":"
	if call.Session != "" && !strings.HasPrefix(call.Session, mark) {
		// The conversation may be the fallback's, which goes on with it for as long as the pause does.
		if err := d.checkPause(ctx, d.node.engine.store.Queries, call.Adapter); err != nil {
			return agent.Result{}, err
		}
		return agent.Result{}, &agent.Failure{Kind: agent.LostSession, Message: "the conversation was another runtime's"}
	}
	call.Session = strings.TrimPrefix(call.Session, mark)
	result, err := d.meteredCall(ctx, call)
	if result.Session != "" {
		result.Session = mark + result.Session
	}
	return result, err
}

// classifyAgent returns nil for the work's own failure. A reason with a time
// pauses the whole runtime.
func classifyAgent(failure *agent.Failure, now time.Time) *setbackError {
	setback := &setbackError{reason: task.Reason{Text: failure.Message, Until: now.Add(runtimePause)}, cause: failure}
	switch reason := &setback.reason; failure.Kind {
	case agent.RateLimited:
		reason.Code = task.ReasonRateLimited
		if failure.ResetAt.After(now) {
			reason.Until = failure.ResetAt
		}
	case agent.BadCredentials:
		reason.Code = task.ReasonCredentials
	case agent.MissingProgram:
		reason.Code = task.ReasonMissingAgent
	case agent.Outage:
		reason.Code, reason.Until = task.ReasonOutage, time.Time{}
	case agent.UnknownModel:
		reason.Code, reason.Until, setback.lasting = task.ReasonUnknownModel, time.Time{}, true
	case agent.CapReached:
		// The check before the next call finds out which budget, if any, is spent.
		return &setbackError{again: true, reason: because(task.ReasonTaskBudget, "The agent was stopped at the end of its share of the budget.")}
	case agent.FailedWork, agent.LostSession:
		return nil
	}
	return setback
}
