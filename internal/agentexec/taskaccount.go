package agentexec

import (
	"context"
	"errors"
	"time"

	"github.com/openswarm/openswarm/internal/budget"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// runtimePause is how long a runtime rests when its provider names no time.
const runtimePause = 5 * time.Minute

// taskAccount pays for one call of a task. It also keeps the condition of the call's runtime current.
type taskAccount struct {
	budget  budget.Task
	record  store.AgentCall
	allowed budget.Allowance
}

func (a *taskAccount) open(ctx context.Context, tx *engine.Txn) (budget.Allowance, error) {
	err := checkPause(ctx, tx.Queries, a.budget.Task, a.record.Adapter, tx.Now)
	if err != nil {
		return budget.Allowance{}, err
	}
	a.allowed, err = a.budget.Allow(ctx, tx)
	if err != nil {
		return budget.Allowance{}, err
	}
	a.record.EndedAt = tx.Now
	if a.budget.Config.CountsUsage(a.record.Adapter) {
		a.record.ReservedUSD = a.allowed.USD
	}
	return a.allowed, tx.AddAgentCall(ctx, &a.record)
}

// recordOf returns the call as it is stored with the given usage.
func (a *taskAccount) recordOf(tx *engine.Txn, result agent.Result) store.AgentCall {
	record := a.record
	record.Model, record.Usage, record.EndedAt = tx.Secrets.Clean(result.Model), result.Usage, tx.Now
	return record
}

func (a *taskAccount) update(ctx context.Context, tx *engine.Txn, soFar agent.Result) (stop bool, err error) {
	if err := tx.SaveAgentCall(ctx, a.recordOf(tx, soFar)); err != nil {
		return false, err
	}
	if err := a.budget.Alert(ctx, tx); err != nil {
		return false, err
	}
	return a.budget.SiblingsAreOutOfTokens(ctx, tx)
}

func (a *taskAccount) close(
	ctx context.Context, tx *engine.Txn, result agent.Result, callErr error,
) (forCaller, err error) {
	tx.Quiet = a.record.ReservedUSD == 0 // other tasks may be waiting for the share
	if err := a.storeFinalUsage(ctx, tx, result, callErr); err != nil {
		return nil, err
	}
	if callErr == nil {
		return nil, a.noteWorking(ctx, tx)
	}
	failure, isAgents := errors.AsType[*agent.Failure](callErr)
	if !isAgents {
		return callErr, nil
	}
	stageErr := classify(failure, tx.Now)
	switch {
	case stageErr == nil:
		return callErr, nil
	case stageErr.Reason.Until.IsZero():
		return stageErr, nil
	case a.budget.Task.ForegroundNode != "" && failure.Kind != agent.RateLimited:
		return stageErr, nil // a `run` has its own environment, so this says nothing of the daemon's
	}
	tx.Quiet = false
	return stageErr, tx.ReportProblem(ctx, a.record.Adapter, stageErr.Reason)
}

func (a *taskAccount) storeFinalUsage(ctx context.Context, tx *engine.Txn, result agent.Result, callErr error) error {
	record := a.recordOf(tx, result)
	record.ReservedUSD = 0
	usage := &record.Usage
	// A call that a runtime says has reached its cap must cost the whole cap, or the stage could repeat for ever.
	if agent.IsKind(callErr, agent.CapReached) && !errors.Is(callErr, errOverAllowance) && !result.Metered {
		usage.CostUSD, usage.CostKnown = max(usage.CostUSD, a.allowed.USD), true
	}
	neverStarted := agent.IsKind(callErr, agent.MissingProgram) || agent.IsKind(callErr, agent.LostSession)
	if neverStarted && usage.Tokens() == 0 {
		return tx.DropAgentCall(ctx, record.ID)
	}
	if err := tx.SaveAgentCall(ctx, record); err != nil || (usage.Tokens() == 0 && usage.CostUSD == 0) {
		return err
	}
	return a.budget.Alert(ctx, tx)
}

// noteWorking clears the runtime's problem, and requeues the tasks that wait for it.
func (a *taskAccount) noteWorking(ctx context.Context, tx *engine.Txn) error {
	known, err := tx.Condition(ctx, a.record.Adapter)
	beganBeforePause := known.Until.After(tx.Now) && a.budget.Task.ForegroundNode == ""
	if err != nil || known.Code == "" || beganBeforePause {
		return err
	}
	tx.Quiet = false
	if err := tx.ClearCondition(ctx, a.record.Adapter); err != nil {
		return err
	}
	return tx.RequeueWaiting(ctx, func(code task.ReasonCode) bool { return code == known.Code })
}

// classify returns nil for a failure that is the work's own. A reason with a time pauses the whole runtime.
func classify(failure *agent.Failure, now time.Time) *flow.StageError {
	stageErr := &flow.StageError{Reason: task.Reason{Text: failure.Message}, Cause: failure}
	reason := &stageErr.Reason
	switch failure.Kind {
	case agent.RateLimited:
		reason.Code, reason.Until = task.ReasonRateLimited, now.Add(runtimePause)
		if failure.ResetAt.After(now) {
			reason.Until = failure.ResetAt
		}
	case agent.BadCredentials:
		reason.Code, reason.Until = task.ReasonCredentials, now.Add(runtimePause)
	case agent.MissingProgram:
		reason.Code, reason.Until = task.ReasonMissingAgent, now.Add(runtimePause)
	case agent.Outage:
		reason.Code = task.ReasonOutage
	case agent.UnknownModel:
		reason.Code, stageErr.Recovery = task.ReasonUnknownModel, flow.AskPerson
	case agent.CapReached:
		// The check before the next call finds out which budget, if any, is spent.
		stopped := task.Reasonf(task.ReasonTaskBudget, "The agent was stopped at the end of its share of the budget.")
		return &flow.StageError{Recovery: flow.RetryNow, Reason: stopped}
	case agent.FailedWork, agent.LostSession:
		return nil
	}
	return stageErr
}

// checkPause returns a [*flow.StageError] if the runtime is paused.
// A person who runs a task in the foreground may know better than the pause does, so no pause holds that task.
func checkPause(ctx context.Context, db store.Queries, t *store.Task, adapter string, now time.Time) error {
	pause, err := db.Condition(ctx, adapter)
	if err != nil || !pause.Until.After(now) || t.ForegroundNode != "" {
		return err
	}
	return &flow.StageError{Reason: pause.Reason, Cause: &agent.Failure{Kind: agent.Outage, Message: pause.Text}}
}

// asPause returns err if it tells of a paused runtime, and else nil.
func asPause(err error) *flow.StageError {
	stageErr, ok := errors.AsType[*flow.StageError](err)
	if !ok || stageErr.Cause == nil || stageErr.Reason.Until.IsZero() {
		return nil
	}
	return stageErr
}
