package budget

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// Allowance is what one call may use.
type Allowance struct {
	USD    float64
	Tokens int64
}

// IsExceededBy reports whether a call must be stopped at its priced usage so far. capsItself says that its runtime
// stops at the true cost.
func (a Allowance) IsExceededBy(soFar agent.Result, capsItself bool) bool {
	switch {
	case soFar.Metered: // the gateway refuses the next request, and lets the one that is paid for finish
		return false
	case soFar.Usage.Tokens() >= a.Tokens:
		return true
	case soFar.Usage.CostEstimated && capsItself:
		return false
	}
	return soFar.Usage.CostUSD+rounding >= a.USD
}

// Task applies the budgets to one task. A parent and its subtasks share one budget.
type Task struct {
	Task    *store.Task
	Project config.Project
	Config  *config.Config
}

// Allow returns what the task's next call may use. Its error is a [*flow.StageError] if a budget is spent.
func (b Task) Allow(ctx context.Context, tx *engine.Txn) (Allowance, error) {
	limit := b.Project.Budget
	calls, err := tx.BudgetCalls(ctx, b.Task)
	if err != nil {
		return Allowance{}, err
	}
	used := store.TotalUsage(calls)
	if usedShare(used, limit) >= 1 {
		return Allowance{}, flow.NeedsPerson(task.ReasonTaskBudget,
			"The task has spent its budget: %s.", describeUse(used, limit))
	}
	dailyShare, err := b.dailyShare(ctx, tx)
	if err != nil {
		return Allowance{}, err
	}
	evalShare, err := b.evalShare(ctx, tx.Queries)
	if err != nil {
		return Allowance{}, err
	}
	allowed := Allowance{
		USD:    min(float64(limit.PerTaskUSD)-used.CostUSD, dailyShare, evalShare),
		Tokens: int64(limit.PerTaskTokens) - used.Tokens(),
	}
	if b.Task.Parent == "" {
		return allowed, nil
	}
	subtaskShare, err := b.subtaskShare(ctx, tx, calls)
	allowed.USD = min(allowed.USD, subtaskShare)
	return allowed, err
}

// dailyShare divides what is free of the daily budgets between the running tasks that have reserved nothing.
func (b Task) dailyShare(ctx context.Context, tx *engine.Txn) (float64, error) {
	spends, err := tx.SpendsOfDay(ctx, tx.Now)
	if err != nil {
		return 0, err
	}
	running, err := tx.TasksIn(ctx, task.Running)
	if err != nil {
		return 0, err
	}
	budgets := DailyOf(b.Config, b.Project, spends, tx.Now)
	if hold := budgets.Hold(); hold.Code != "" {
		return 0, &flow.StageError{Recovery: flow.Requeue, Reason: hold}
	}
	share := math.Inf(1)
	for _, daily := range budgets {
		share = min(share, daily.FreeUSD()/float64(daily.claimants(running, spends)))
	}
	return share, nil
}

var reservedBySiblings = task.Reason{
	Code: task.ReasonBudgetReserved,
	Text: "Other subtasks have reserved what is left of the task's budget. It goes on when a call of theirs ends.",
}

// subtaskShare divides what is neither spent nor reserved of a parent's budget between the subtasks that may be
// about to make a call.
func (b Task) subtaskShare(ctx context.Context, tx *engine.Txn, calls []store.AgentCall) (float64, error) {
	free, calling := unreserved(calls, float64(b.Project.Budget.PerTaskUSD))
	if free <= rounding && calling > 0 {
		return 0, &flow.StageError{Recovery: flow.Requeue, Reason: reservedBySiblings}
	}
	siblings, err := tx.Subtasks(ctx, b.Task.Parent)
	active := slices.DeleteFunc(siblings, func(t store.Task) bool {
		return t.Status != task.Running && t.Status != task.Queued
	})
	atOnce := min(len(active), int(b.Config.Autonomous.MaxConcurrentTasks))
	return free / float64(max(atOnce-calling, 1)), err
}

// SiblingsHold keeps a subtask that found its budget reserved from starting again while that is still so.
func (b Task) SiblingsHold(ctx context.Context, tx *engine.Txn) (task.Reason, error) {
	if !b.Task.Equal(reservedBySiblings) {
		return task.Reason{}, nil
	}
	calls, err := tx.BudgetCalls(ctx, b.Task)
	if free, calling := unreserved(calls, float64(b.Project.Budget.PerTaskUSD)); free <= rounding && calling > 0 {
		return reservedBySiblings, err
	}
	return task.Reason{}, err
}

// SiblingsAreOutOfTokens reports whether the subtasks have together used up their parent's tokens.
// Tokens are not reserved, so a subtask has to ask while its call runs.
func (b Task) SiblingsAreOutOfTokens(ctx context.Context, tx *engine.Txn) (bool, error) {
	if b.Task.Parent == "" {
		return false, nil
	}
	parent, err := tx.Task(ctx, b.Task.Parent)
	if err != nil {
		return false, err
	}
	used, err := tx.BudgetUse(ctx, &parent)
	return used.Tokens() >= int64(b.Project.Budget.PerTaskTokens), err
}

// Alert tells people of each budget that has just come near its end.
func (b Task) Alert(ctx context.Context, tx *engine.Txn) error {
	owner, err := tx.Task(ctx, cmp.Or(b.Task.Parent, b.Task.ID))
	if err != nil {
		return err
	}
	used, err := tx.BudgetUse(ctx, &owner)
	if err != nil {
		return err
	}
	if usedShare(used, b.Project.Budget) >= warnAt && !owner.Progress.BudgetWarned {
		owner.Progress.BudgetWarned = true
		text := "It has used 80% of its budget or more: " + describeUse(used, b.Project.Budget) + "."
		if err := tx.SaveAndRecord(ctx, &owner, task.EventBudgetWarning, text); err != nil {
			return err
		}
	}
	daily, err := ReadDaily(ctx, tx, b.Config, b.Project)
	if err != nil {
		return err
	}
	return daily.Alert(ctx, tx)
}

// unreserved returns what calls leave of a budget, and how many of them are under way.
func unreserved(calls []store.AgentCall, limitUSD float64) (usd float64, calling int) {
	usd = limitUSD
	for _, call := range calls {
		usd -= max(call.Usage.CostUSD, call.ReservedUSD)
		if call.ReservedUSD > 0 {
			calling++
		}
	}
	return usd, calling
}

// usedShare returns how much of a task's budget is used, by whichever measure says more.
func usedShare(used agent.Usage, limit config.Budget) float64 {
	return max(used.CostUSD/float64(limit.PerTaskUSD), float64(used.Tokens())/float64(limit.PerTaskTokens)) + rounding
}

func describeUse(used agent.Usage, limit config.Budget) string {
	return fmt.Sprintf("%s, of perTaskUsd %g and perTaskTokens %d", used, limit.PerTaskUSD, limit.PerTaskTokens)
}
