// Package budget has the rules that bound spend: the daily budgets, each task's own, and the share of them that
// one call to an agent may use. A call reserves its share before it starts, so calls at once cannot overspend.
package budget

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// warnAt is the share of a budget at which people are told, once.
	warnAt = 0.8
	// rounding is what floating point can leave of a budget that is really spent.
	rounding = 1e-9
)

// Daily has the daily budgets that hold one project's work: the overall one, and then the project's own if it has one.
type Daily []dailyBudget

type dailyBudget struct {
	ratelimit.BudgetUse
	// name is also the subject of the budget's condition. path is empty for the overall budget.
	name, path string
}

func (b dailyBudget) isLow() bool { return b.SpentUSD+rounding >= warnAt*b.LimitUSD }

// DailyOf returns the daily budgets of a project, as spends leave them at now.
func DailyOf(cfg *config.Config, project config.Project, spends []ratelimit.Spend, now time.Time) Daily {
	overall := ratelimit.UseOfBudget(float64(cfg.Autonomous.Budget.DailyUSD), "", spends, now)
	budgets := Daily{{BudgetUse: overall, name: "the daily budget"}}
	if limit := float64(project.Budget.DailyUSD); limit > 0 {
		own := ratelimit.UseOfBudget(limit, project.Path, spends, now)
		budgets = append(budgets, dailyBudget{
			BudgetUse: own, name: "the daily budget of " + project.Name, path: project.Path,
		})
	}
	return budgets
}

// ReadDaily is [DailyOf] with the spends that are stored.
func ReadDaily(ctx context.Context, tx *engine.Txn, cfg *config.Config, project config.Project) (Daily, error) {
	spends, err := tx.SpendsOfDay(ctx, tx.Now)
	return DailyOf(cfg, project, spends, tx.Now), err
}

// Hold returns why no call may begin, or the zero reason.
func (d Daily) Hold() task.Reason {
	var hold task.Reason
	for _, budget := range d {
		switch {
		case budget.Spent() && budget.FreesAt.After(hold.Until):
			hold = task.Reasonf(task.ReasonDailyBudget,
				"All of %s is spent (dailyUsd is %g). Wait, or raise it in the config.", budget.name, budget.LimitUSD)
			hold.Until = budget.FreesAt
		case budget.FreeUSD() == 0 && hold.Code == "":
			hold = task.Reasonf(task.ReasonBudgetReserved,
				"Running agents have reserved what is left of %s. That is freed when one of them ends.", budget.name)
		}
	}
	return hold
}

// Share returns what each of the given number of calls may reserve.
func (d Daily) Share(calls int) float64 {
	share := math.Inf(1)
	for _, budget := range d {
		share = min(share, budget.FreeUSD()/float64(calls))
	}
	return share
}

// Alert tells people once at 80% of a budget and once at 100%. It does so again only after spend has fallen below
// 80%, since a rolling budget frees a little at a time.
func (d Daily) Alert(ctx context.Context, tx *engine.Txn) error {
	for _, budget := range d {
		known, err := tx.Condition(ctx, budget.name)
		if err != nil {
			return err
		}
		var problem task.Reason
		switch {
		case budget.Spent():
			problem = task.Reasonf(task.ReasonDailyBudget,
				"Spend has reached %s ($%g). Work waits until earlier spend is 24 hours old.",
				budget.name, budget.LimitUSD)
		case budget.isLow() && known.Code == "":
			problem = task.Reasonf(task.ReasonBudgetLow, "Spend has reached 80%% of %s ($%g).", budget.name, budget.LimitUSD)
		default:
			continue
		}
		if err := tx.ReportProblem(ctx, budget.name, problem); err != nil {
			return err
		}
	}
	return nil
}

// ClearLiftedAlerts takes back the alerts about daily budgets that time, or a new config, has put right.
func ClearLiftedAlerts(ctx context.Context, tx *engine.Txn, cfg *config.Config) error {
	conditions, err := tx.Conditions(ctx)
	alerts := slices.DeleteFunc(conditions, func(condition store.Condition) bool {
		return condition.Code != task.ReasonDailyBudget && condition.Code != task.ReasonBudgetLow
	})
	if err != nil || len(alerts) == 0 {
		return err
	}
	spends, err := tx.SpendsOfDay(ctx, tx.Now)
	if err != nil {
		return err
	}
	stillLow := map[string]bool{}
	for _, project := range append(cfg.AllowedProjects(), config.Project{}) {
		for _, budget := range DailyOf(cfg, project, spends, tx.Now) {
			stillLow[budget.name] = stillLow[budget.name] || budget.isLow()
		}
	}
	for _, alert := range alerts {
		if stillLow[alert.Subject] {
			continue
		}
		if err := tx.ClearCondition(ctx, alert.Subject); err != nil {
			return err
		}
	}
	return nil
}

// claimants counts the running tasks that have no share of the budget yet.
func (b dailyBudget) claimants(running []store.Task, spends []ratelimit.Spend) int {
	applies := func(path string) bool { return b.path == "" || path == b.path }
	count := 0
	for i := range running {
		if applies(running[i].Path) {
			count++
		}
	}
	for _, spend := range spends {
		if spend.ReservedUSD > 0 && applies(spend.Project) {
			count--
		}
	}
	return max(count, 1)
}
