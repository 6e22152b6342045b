package scheduler

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/budget"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// isOrderedNow reports whether a person asked for t to be done now. No window holds such a task.
func isOrderedNow(t *store.Task) bool {
	return t.Origin() == task.FromRun || t.Origin() == task.FromOrder || t.ForegroundNode != "" ||
		t.Progress.Takeover.Submitted != nil || t.IsReplay()
}

// countsAsStart reports whether a new run of t counts against the rolling windows.
// A subtask shares its parent's start, an update normally calls no agent, and a replay is no work of the backlog.
func countsAsStart(t *store.Task) bool {
	return t.Parent == "" && !t.Progress.OnlyUpdates && !t.IsReplay()
}

// holdOf returns what keeps t from starting, apart from rolling windows and slots, and the status in which t waits
// for it. The reason is zero if nothing does.
func (a *admission) holdOf(
	ctx context.Context, t *store.Task, kind engine.Kind, project config.Project, roles config.ResolvedRoles,
) (task.Status, task.Reason, error) {
	if status, hold := a.limitOn(t, project, roles); hold.Code != "" {
		return status, hold, nil
	}
	if hold, err := a.holdOnNewWork(ctx, t, project); err != nil || hold.Code != "" {
		return task.Queued, hold, err
	}
	if hold, err := a.tx.OverlapHold(ctx, t); err != nil || hold.Code != "" {
		return task.Queued, hold, err
	}
	siblings := budget.Task{Task: t, Project: project, Config: a.cfg}
	if hold, err := siblings.SiblingsHold(ctx, a.tx); err != nil || hold.Code != "" || kind.Hold == nil {
		return task.Queued, hold, err
	}
	hold, err := kind.Hold(ctx, a.tx, t)
	return task.Queued, hold, err
}

// limitOn returns the budget, setting or pause that holds t.
func (a *admission) limitOn(
	t *store.Task, project config.Project, roles config.ResolvedRoles,
) (task.Status, task.Reason) {
	overBudget := budget.DailyOf(a.cfg, project, a.spends, a.tx.Now).Hold()
	restored := engine.RestoreHold(a.tx.Settings)
	isAllowed := slices.ContainsFunc(a.projects, func(allowed config.Project) bool { return allowed.Path == t.Path })
	switch {
	case t.ForegroundNode != "" && overBudget.Code == task.ReasonBudgetReserved:
		return task.Queued, overBudget
	case t.ForegroundNode != "": // if a budget is spent, its first call tells the person so
		return task.Queued, task.Reason{}
	case !isAllowed && a.scheduler.Engine.NeedsAllowedProject(t):
		return task.Queued, engine.ProjectNotAllowed(t)
	case restored.Code != "":
		return task.Queued, restored
	case t.Progress.Publishing: // it costs nothing more
		return task.Queued, task.Reason{}
	case t.Progress.RunID != 0:
		return task.Queued, overBudget
	}
	if hold := a.limitOnNewRun(t); hold.Code != "" {
		return task.Queued, hold
	}
	// A run that could only wait for its Worker would use up a start of the window.
	if pause := a.pauseOf(roles.Worker); pause.Code != "" {
		return task.Waiting, pause
	}
	return task.Queued, overBudget
}

func (a *admission) limitOnNewRun(t *store.Task) task.Reason {
	if paused := a.tx.PauseHold(t); paused.Code != "" {
		return paused
	}
	if settings := &a.tx.Settings; !settings.IsEnabled() && !t.Approval.OrderedAt.After(settings.StoppedAt) {
		return task.Reasonf(task.ReasonAutoStopped, "Autonomous mode is stopped.").Offering(
			task.StartAuto.To("start autonomous mode", ""), task.Approve.To("start this task alone", t.ID))
	}
	if a.outsideHours.Code != "" && !isOrderedNow(t) && !t.Progress.OnlyUpdates {
		return a.outsideHours
	}
	return task.Reason{}
}

// pauseOf returns the pause that ends first among a role's runtime and its fallback. It is zero if either can run.
func (a *admission) pauseOf(role config.ResolvedRole) task.Reason {
	own := a.pauseOfRuntime(role.Adapter)
	if role.Fallback.Adapter == "" {
		return own
	}
	if fallback := a.pauseOfRuntime(role.Fallback.Adapter); fallback.Until.Before(own.Until) {
		return fallback
	}
	return own
}

func (a *admission) pauseOfRuntime(adapter string) task.Reason {
	for _, condition := range a.conditions {
		if condition.Subject == adapter && condition.Until.After(a.tx.Now) {
			return condition.Reason
		}
	}
	return task.Reason{}
}
