package engine

import (
	"context"
	"fmt"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxFailuresInARow is how many failed runs pause their project.
const maxFailuresInARow = 5

// pauseHold returns why a person's or a project's pause holds a new run, or the zero reason.
func (c *change) pauseHold(t *store.Task) task.Reason {
	switch project := c.settings.Projects[t.Path]; {
	case c.settings.Paused:
		return because(task.ReasonPaused, "New starts are paused. `auto resume` lifts that.")
	case project.Paused && project.Failures >= maxFailuresInARow:
		return because(task.ReasonProjectPaused, "%s", describeFailures(t))
	case project.Paused:
		return because(task.ReasonProjectPaused, "New starts in %s are paused. `auto resume %[1]s` lifts that.", t.Project)
	}
	return task.Reason{}
}

func describeFailures(t *store.Task) string {
	return fmt.Sprintf("%d runs in a row have failed in %s, so new starts there are paused. Find the cause, then `auto resume %[2]s`.", maxFailuresInARow, t.Project)
}

// countRun notes how a run ended. One that a person watches says nothing of how
// the project fares alone.
func (c *change) countRun(ctx context.Context, t *store.Task, failed bool) error {
	project := c.settings.Projects[t.Path]
	if t.Attendant != "" || isOperation(t) || project.Paused {
		return nil
	}
	if project.Failures++; !failed {
		project.Failures = 0
	}
	project.Paused = project.Failures >= maxFailuresInARow
	c.settings.SetProject(t.Path, project)
	if err := c.SaveSettings(ctx, c.settings); err != nil || !project.Paused {
		return err
	}
	return c.tell(ctx, task.EventAlert, describeFailures(t))
}
