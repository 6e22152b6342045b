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
	project := tx.Settings.Projects[t.Path]
	switch {
	case tx.Settings.Paused:
		return task.Reasonf(task.ReasonPaused, "New starts are paused. `auto resume` lifts that.")
	case project.Paused && project.Failures >= maxFailuresInARow:
		return task.Reason{Code: task.ReasonProjectPaused, Text: describeFailures(t)}
	case project.Paused:
		return task.Reasonf(task.ReasonProjectPaused,
			"New starts in %s are paused. `auto resume %[1]s` lifts that.", t.Project)
	}
	return task.Reason{}
}

func describeFailures(t *store.Task) string {
	return fmt.Sprintf(
		"%d runs in a row have failed in %s, so new starts there are paused. Find the cause, then `auto resume %[2]s`.",
		maxFailuresInARow, t.Project)
}

// CountRun notes how a run of t ended, and pauses its project after too many failures in a row.
// A run in the foreground does not count, since it says nothing of how the project fares alone.
func (tx *Txn) CountRun(ctx context.Context, t *store.Task, failed bool) error {
	project := tx.Settings.Projects[t.Path]
	if t.ForegroundNode != "" || tx.engine.KindOf(t).NoRepository || project.Paused {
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
	return tx.Broadcast(ctx, task.EventAlert, describeFailures(t))
}
