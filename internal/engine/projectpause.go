package engine

import (
	"context"
	"fmt"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxFailuresInARow is how many failed runs pause their project.
const maxFailuresInARow = 5

// PauseHold returns why a person's or a project's pause holds a new run of t, or the zero reason.
func (tx *Txn) PauseHold(t *store.Task) task.Reason {
	if tx.Settings.Paused {
		return OverallPause(tx.Settings)
	}
	return ProjectPause(t.Project, tx.Settings.Projects[t.Path])
}

// OverallPause returns the reason that holds new runs while every project is paused.
func OverallPause(settings store.Settings) task.Reason {
	if restored := RestoreHold(settings); restored.Code != "" {
		return restored
	}
	return task.Reasonf(task.ReasonPaused, "New starts are paused.").Offering(task.ResumeAuto.To("lift the pause", ""))
}

// ProjectPause returns the reason that holds new runs in the named project, or the zero reason if it is not paused.
func ProjectPause(name string, project store.ProjectState) task.Reason {
	if !project.Paused {
		return task.Reason{}
	}
	reason := task.Reasonf(task.ReasonProjectPaused, "New starts in %s are paused.", name)
	if project.Failures >= maxFailuresInARow {
		reason.Text = fmt.Sprintf("%d runs in a row have failed in %s, so new starts there are paused. Find the cause first.",
			maxFailuresInARow, name)
	}
	return reason.Offering(task.ResumeAuto.To("lift the pause", name))
}

// CountRun notes how a run of t ended, and pauses its project after too many failures in a row.
// A run in the foreground or a replay does not count, since it says nothing of how the project fares alone.
func (tx *Txn) CountRun(ctx context.Context, t *store.Task, failed bool) error {
	project := tx.Settings.Projects[t.Path]
	if t.ForegroundNode != "" || t.IsReplay() || tx.engine.KindOf(t).NoRepository || project.Paused {
		return nil
	}
	if failed {
		project.Failures++
	} else {
		project.Failures = 0
	}
	project.Paused = project.Failures >= maxFailuresInARow
	tx.Settings.SetProject(t.Path, project)
	if err := tx.SaveSettings(ctx, tx.Settings); err != nil || !project.Paused {
		return err
	}
	pause := ProjectPause(t.Project, project)
	return tx.Broadcast(ctx, task.EventAlert, pause.Text, pause.Actions...)
}
