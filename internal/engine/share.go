package engine

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// subtasksShare divides what is neither spent nor reserved of a parent's budget
// between the subtasks that may be about to make a call.
func (d *driver) subtasksShare(ctx context.Context, c *change, calls []store.AgentCall) (float64, error) {
	free, calling := unreserved(calls, d.project.Budget)
	if free <= rounding && calling > 0 {
		return 0, &setbackError{queued: true, reason: reasonSiblingsReserved}
	}
	siblings, err := c.Subtasks(ctx, d.task.Parent)
	active := slices.DeleteFunc(siblings, func(t store.Task) bool { return t.Status != task.Running && t.Status != task.Queued })
	return free / float64(max(min(len(active), int(d.node.Config().Autonomous.MaxConcurrentTasks))-calling, 1)), err
}

var reasonSiblingsReserved = because(task.ReasonBudgetReserved, "Other subtasks have reserved what is left of the task's budget. It goes on when a call of theirs ends.")

// siblingsHold keeps a subtask that found its budget reserved from asking again while nothing can have changed.
func (c *change) siblingsHold(ctx context.Context, t *store.Task, budget config.Budget) (task.Reason, error) {
	if !sameReason(t.Reason, reasonSiblingsReserved) {
		return task.Reason{}, nil
	}
	calls, err := c.BudgetCalls(ctx, t)
	if free, calling := unreserved(calls, budget); free <= rounding && calling > 0 {
		return reasonSiblingsReserved, err
	}
	return task.Reason{}, err
}

// unreserved returns what calls leave of a task's budget, and how many of them are under way.
func unreserved(calls []store.AgentCall, budget config.Budget) (usd float64, calling int) {
	usd = float64(budget.PerTaskUSD)
	for _, call := range calls {
		if usd -= max(call.Usage.CostUSD, call.ReservedUSD); call.ReservedUSD > 0 {
			calling++
		}
	}
	return usd, calling
}

// familyIsOutOfTokens reports whether the subtasks have together used up their parent's
// tokens, of which none are reserved.
func (d *driver) familyIsOutOfTokens(ctx context.Context, c *change) (bool, error) {
	if d.task.Parent == "" {
		return false, nil
	}
	parent, err := c.Task(ctx, d.task.Parent)
	if err != nil {
		return false, err
	}
	used, err := c.BudgetUse(ctx, &parent)
	return used.Tokens() >= int64(d.project.Budget.PerTaskTokens), err
}
