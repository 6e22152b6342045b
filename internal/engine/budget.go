package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// warnAt is the share of a budget at which people are told, once.
	warnAt = 0.8
	// rounding is what floating point can leave of a budget that is really spent.
	rounding = 1e-9
)

// dailyBudget is the overall daily budget, or a project's.
type dailyBudget struct {
	ratelimit.BudgetUse
	// name is also the subject of its condition, and path is empty for the overall one.
	name, path string
}

func (b dailyBudget) low() bool { return b.SpentUSD+rounding >= warnAt*b.LimitUSD }

// dailyBudgets returns those that hold a project's work, the overall one first.
func dailyBudgets(c *change, cfg *config.Config, project config.Project, spends []ratelimit.Spend) []dailyBudget {
	budgets := []dailyBudget{{ratelimit.UseOfBudget(float64(cfg.Autonomous.Budget.DailyUSD), "", spends, c.now), "the daily budget", ""}}
	if own := float64(project.Budget.DailyUSD); own > 0 {
		budgets = append(budgets, dailyBudget{ratelimit.UseOfBudget(own, project.Path, spends, c.now), "the daily budget of " + project.Name, project.Path})
	}
	return budgets
}

// budgetHold returns why no call may begin, or the zero reason.
func budgetHold(budgets []dailyBudget) task.Reason {
	var hold task.Reason
	for _, budget := range budgets {
		switch {
		case budget.Spent() && budget.FreesAt.After(hold.Until):
			hold = because(task.ReasonDailyBudget, "All of %s is spent (dailyUsd is %g). Wait, or raise it in the config.", budget.name, budget.LimitUSD)
			hold.Until = budget.FreesAt
		case budget.FreeUSD() == 0 && hold.Code == "":
			hold = because(task.ReasonBudgetReserved, "Running agents have reserved what is left of %s. It goes on when one of them ends.", budget.name)
		}
	}
	return hold
}

// grantBudget gives t a whole new budget, whatever it has spent. A parent and its subtasks have only one.
func (c *change) grantBudget(ctx context.Context, t *store.Task) error {
	calls, err := c.BudgetCalls(ctx, t)
	if len(calls) == 0 {
		return err
	}
	grant := func(to *store.Task) error {
		if to.Progress.BudgetAfterCall, to.Progress.BudgetWarned = calls[len(calls)-1].ID, false; to.Code == task.ReasonTaskBudget {
			return c.enqueue(ctx, to)
		}
		return c.SaveTask(ctx, to)
	}
	if err := grant(t); err != nil || t.Parent == "" {
		return err
	}
	family, familyErr := c.Subtasks(ctx, t.Parent)
	parent, err := c.Task(ctx, t.Parent)
	for _, member := range append(family, parent) {
		err = errors.Join(err, grant(&member))
	}
	return errors.Join(err, familyErr)
}

// usedShare is how much of a task's budget is used, by whichever measure says more.
func usedShare(used agent.Usage, budget config.Budget) float64 {
	return max(used.CostUSD/float64(budget.PerTaskUSD), float64(used.Tokens())/float64(budget.PerTaskTokens)) + rounding
}

func describeUse(used agent.Usage, budget config.Budget) string {
	return fmt.Sprintf("%s, of perTaskUsd %g and perTaskTokens %d", used, budget.PerTaskUSD, budget.PerTaskTokens)
}

// allowance is what one call may use.
type allowance struct {
	usd    float64
	tokens int64
}

// allow checks the budgets before a call. Its error is a setback if one is spent.
func (d *driver) allow(ctx context.Context, c *change) (allowance, error) {
	budget := d.project.Budget
	calls, useErr := c.BudgetCalls(ctx, &d.task)
	spends, spendsErr := c.SpendsOfDay(ctx, c.now)
	running, runningErr := c.TasksIn(ctx, task.Running)
	if err := errors.Join(useErr, spendsErr, runningErr); err != nil {
		return allowance{}, err
	}
	used := store.TotalUsage(calls)
	if usedShare(used, budget) >= 1 {
		return allowance{}, &setbackError{lasting: true, reason: because(task.ReasonTaskBudget, "The task has spent its budget: %s.", describeUse(used, budget))}
	}
	budgets := dailyBudgets(c, d.node.Config(), d.project, spends)
	if hold := budgetHold(budgets); hold.Code != "" {
		return allowance{}, &setbackError{queued: true, reason: hold}
	}

	allowed := allowance{usd: float64(budget.PerTaskUSD) - used.CostUSD, tokens: int64(budget.PerTaskTokens) - used.Tokens()}
	for _, daily := range budgets {
		allowed.usd = min(allowed.usd, daily.FreeUSD()/float64(daily.claimants(running, spends)))
	}
	if d.task.Parent == "" {
		return allowed, nil
	}
	share, err := d.subtasksShare(ctx, c, calls)
	allowed.usd = min(allowed.usd, share)
	return allowed, err
}

// claimants counts the running tasks that have no share of the budget yet.
func (b dailyBudget) claimants(running []store.Task, spends []ratelimit.Spend) int {
	count := 0
	for i := range running {
		if running[i].Path == cmp.Or(b.path, running[i].Path) {
			count++
		}
	}
	for _, spend := range spends {
		if spend.ReservedUSD > 0 && spend.Project == cmp.Or(b.path, spend.Project) {
			count--
		}
	}
	return max(count, 1)
}

// warnOfBudgets tells people of each budget that has just come near its end.
func (d *driver) warnOfBudgets(ctx context.Context, c *change) error {
	t, err := c.Task(ctx, cmp.Or(d.task.Parent, d.task.ID))
	if err != nil {
		return err
	}
	used, useErr := c.BudgetUse(ctx, &t)
	spends, spendsErr := c.SpendsOfDay(ctx, c.now)
	if err := errors.Join(useErr, spendsErr); err != nil {
		return err
	}
	if usedShare(used, d.project.Budget) >= warnAt && !t.Progress.BudgetWarned {
		t.Progress.BudgetWarned = true
		text := "It has used 80% of its budget or more: " + describeUse(used, d.project.Budget) + "."
		if err := c.move(ctx, &t, t.Status, t.Reason, task.EventBudgetWarning, text); err != nil {
			return err
		}
	}
	return c.watchDailyBudgets(ctx, dailyBudgets(c, d.node.Config(), d.project, spends))
}

// watchDailyBudgets alerts once at 80% and once at 100%. It does so again only
// after spend has fallen below 80%, since a rolling budget frees in crumbs.
func (c *change) watchDailyBudgets(ctx context.Context, budgets []dailyBudget) error {
	for _, budget := range budgets {
		known, err := c.Condition(ctx, budget.name)
		switch {
		case err != nil:
		case budget.Spent():
			err = c.noteProblem(ctx, budget.name, because(task.ReasonDailyBudget,
				"Spend has reached %s ($%g). Work waits while it is spent; `limits` says until when.", budget.name, budget.LimitUSD))
		case budget.low() && known.Code == "":
			err = c.noteProblem(ctx, budget.name, because(task.ReasonBudgetLow, "Spend has reached 80%% of %s ($%g).", budget.name, budget.LimitUSD))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
