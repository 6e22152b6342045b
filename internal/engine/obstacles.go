package engine

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// isOrder reports whether a person asked for t to be done now. No window holds such a task.
func isOrder(t *store.Task) bool { return t.Origin() == task.FromRun || t.Origin() == task.FromOrder }

// obstacle returns what keeps t from starting, apart from rolling windows and slots.
func (a *admission) obstacle(t *store.Task, project config.Project, cast config.Cast) (task.Status, task.Reason) {
	hold := budgetHold(dailyBudgets(a.change, a.node.Config(), project, a.spends))
	switch {
	case t.Attendant != "" && hold.Code == task.ReasonBudgetReserved:
		return task.Queued, hold
	case t.Attendant != "": // its first call says so if a budget is spent
		return task.Queued, task.Reason{}
	case t.Origin() != task.FromRun && !isOperation(t) && !slices.ContainsFunc(a.allowed, func(p config.Project) bool { return p.Path == t.Path }):
		return task.Queued, because(task.ReasonNoProject, "%s is not an allowed project. Add it to autonomous.allowedProjects, and reload the daemon.", t.Path)
	case t.Progress.Publishing: // it costs nothing more
		return task.Queued, task.Reason{}
	case t.Progress.RunID != 0:
		return task.Queued, hold
	}
	if status, reason := a.obstacleToNewRun(t, cast); reason.Code != "" {
		return status, reason
	}
	return task.Queued, hold
}

func (a *admission) obstacleToNewRun(t *store.Task, cast config.Cast) (task.Status, task.Reason) {
	if paused := a.pauseHold(t); paused.Code != "" {
		return task.Queued, paused
	}
	if !a.settings.IsEnabled() && !t.Approval.OrderedAt.After(a.settings.StoppedAt) {
		return task.Queued, because(task.ReasonAutoStopped, "Autonomous mode is stopped. `auto start` lifts that, and `approve %s` starts this task alone.", t.ID)
	}
	if !a.opensAt.IsZero() && !isOrder(t) {
		return task.Queued, task.Reason{Code: task.ReasonTimeWindow, Text: "It is outside autonomous.timeWindow.", Until: a.opensAt}
	}
	// A run that could only wait would use up a start of the window.
	pause := a.pauseOf(cast.Worker.Adapter)
	if fallback := cast.Worker.Fallback.Adapter; fallback != "" && a.pauseOf(fallback).Until.Before(pause.Until) {
		pause = a.pauseOf(fallback)
	}
	return task.Waiting, pause
}

// pauseOf returns the zero reason for a runtime that is not paused.
func (a *admission) pauseOf(adapter string) task.Reason {
	for _, pause := range a.paused {
		if pause.Subject == adapter && pause.Until.After(a.now) {
			return pause.Reason
		}
	}
	return task.Reason{}
}

// forgetLiftedBudgets takes back the warnings about daily budgets that time, or
// a new config, has put right.
func (a *admission) forgetLiftedBudgets(ctx context.Context) error {
	conditions, err := a.Conditions(ctx)
	conditions = slices.DeleteFunc(conditions, func(c store.Condition) bool {
		return c.Code != task.ReasonDailyBudget && c.Code != task.ReasonBudgetLow
	})
	if len(conditions) == 0 {
		return err
	}
	spends, err := a.SpendsOfDay(ctx, a.now)
	if err != nil {
		return err
	}
	cfg := a.node.Config()
	var low []string
	for _, project := range append(cfg.AllowedProjects(), config.Project{}) {
		for _, budget := range dailyBudgets(a.change, cfg, project, spends) {
			if budget.low() {
				low = append(low, budget.name)
			}
		}
	}
	for _, condition := range conditions {
		if !slices.Contains(low, condition.Subject) {
			if err := a.ClearCondition(ctx, condition.Subject); err != nil {
				return err
			}
		}
	}
	return nil
}
