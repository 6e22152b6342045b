package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// NextFiring returns when a cron expression next fires in the named time zone.
func NextFiring(expression, timezone string, after time.Time) (time.Time, error) {
	return NextFiringOf(store.Schedule{Cron: expression, Timezone: timezone}, after)
}

// NextFiringOf returns when a schedule next fires. That of an operation keeps SWAT's rule for days.
func NextFiringOf(s store.Schedule, after time.Time) (time.Time, error) {
	schedule, err := runner.ParseSchedule(s.Cron)
	if err != nil {
		return time.Time{}, err
	}
	zone, err := config.Zone(s.Timezone)
	if err != nil {
		return time.Time{}, err
	}
	if s.Operation == nil {
		return schedule.Next(after.In(zone)), nil
	}
	next := schedule.OnBothDays().Next(after.In(zone))
	if next.IsZero() {
		return next, fmt.Errorf("%q does not fire within five years, since the day of the month and the day of the week must both match", s.Cron)
	}
	return next, nil
}

// AddSchedule stores a new schedule, and with now also fires it at once.
func (e *Engine) AddSchedule(ctx context.Context, s store.Schedule, project config.Project, now bool) (store.Schedule, error) {
	err := e.update(ctx, func(c *change) (err error) {
		if _, err := c.Schedule(ctx, s.Name); !errors.Is(err, store.ErrNotFound) {
			return errors.Join(err, refuse("there already is a schedule %s; remove it first, or choose another name", s.Name))
		}
		s.Text, _ = cleanText(c.secrets, s.Text)
		if s.Operation != nil {
			s.Operation.Request = c.cleanRequest(s.Operation.Request)
		}
		if s.NextAt, err = NextFiringOf(s, c.now); err != nil {
			return err
		}
		if now {
			if _, err := c.fire(ctx, &s, project, true); err != nil {
				return err
			}
		}
		return c.SaveSchedule(ctx, s)
	})
	return s, err
}

func (e *Engine) changeSchedule(ctx context.Context, name string, apply func(*change, *store.Schedule) error) (store.Schedule, error) {
	var s store.Schedule
	err := e.update(ctx, func(c *change) (err error) {
		if s, err = c.Schedule(ctx, strings.ToLower(name)); errors.Is(err, store.ErrNotFound) {
			return refuse("there is no schedule %s; `schedule list` shows them", name)
		} else if err != nil {
			return err
		}
		return apply(c, &s)
	})
	return s, err
}

// PauseSchedule pauses or resumes a schedule. What it missed while paused is not made up.
func (e *Engine) PauseSchedule(ctx context.Context, name string, paused bool) (store.Schedule, error) {
	return e.changeSchedule(ctx, name, func(c *change, s *store.Schedule) (err error) {
		if s.Paused && !paused {
			s.NextAt, err = NextFiringOf(*s, c.now)
		}
		s.Paused = paused
		return errors.Join(err, c.SaveSchedule(ctx, *s))
	})
}

// RemoveSchedule removes a schedule. A task that it has made goes on.
func (e *Engine) RemoveSchedule(ctx context.Context, name string) (store.Schedule, error) {
	return e.changeSchedule(ctx, name, func(c *change, s *store.Schedule) error { return c.DropSchedule(ctx, s.Name) })
}

// RunSchedule fires a schedule now, even a paused one, and returns its task.
func (e *Engine) RunSchedule(ctx context.Context, name string, cfg *config.Config) (store.Task, error) {
	var t store.Task
	_, err := e.changeSchedule(ctx, name, func(c *change, s *store.Schedule) (err error) {
		if t, err = c.fire(ctx, s, cfg.ProjectAt(s.Path), true); err != nil {
			return err
		}
		return c.SaveSchedule(ctx, *s)
	})
	return t, err
}

// fire makes a schedule's task. While its last one has not ended, it returns
// that one with a refusal. The caller saves s.
func (c *change) fire(ctx context.Context, s *store.Schedule, project config.Project, ordered bool) (store.Task, error) {
	if s.LastTask != "" {
		if last, err := c.Task(ctx, s.LastTask); err != nil {
			return last, err
		} else if !last.Status.Ended() {
			return last, refuse("the last task of %s has not ended: %s", s.Name, standing(&last))
		}
	}
	t := store.Task{Task: task.Task{Source: task.FromSchedule, Project: project.Name, Path: project.Path}, Rank: rankUnranked}
	if t.Order.Workflow.ID = s.Workflow; ordered {
		t.Approval.OrderedAt = c.now
	}
	var err error
	if s.Operation != nil {
		err = c.fireOperation(ctx, s, &t)
	} else {
		err = c.create(ctx, &t, s.Text)
	}
	s.LastTask = t.ID
	return t, err
}

// fireSchedules fires each schedule that is due, once however many firings were missed.
func (a *admission) fireSchedules(ctx context.Context) error {
	soon, err := a.SchedulesDueBy(ctx, a.due)
	if err != nil {
		return err
	}
	for _, s := range soon {
		if a.standingIn && s.Operation == nil {
			continue
		}
		if !s.NextAt.After(a.now) {
			if err := a.fireDue(ctx, &s); err != nil {
				return fmt.Errorf("fire the schedule %s: %w", s.Name, err)
			}
		}
		a.wakeAt(s.NextAt)
	}
	return nil
}

func (a *admission) fireDue(ctx context.Context, s *store.Schedule) error {
	var err error
	if s.NextAt, err = NextFiringOf(*s, a.now); err != nil {
		s.Paused = true // it must not hold the others up
		return errors.Join(a.SaveSchedule(ctx, *s), a.tell(ctx, task.EventAlert, fmt.Sprintf("The schedule %s is paused: %v. Remove it, and add it again.", s.Name, err)))
	}
	last, err := a.fire(ctx, s, a.node.Config().ProjectAt(s.Path), false)
	if _, overlaps := errors.AsType[*RefusalError](err); overlaps {
		err = a.noteSkip(ctx, &last, s.Name)
	}
	return errors.Join(err, a.SaveSchedule(ctx, *s))
}

func (c *change) noteSkip(ctx context.Context, t *store.Task, schedule string) error {
	if t.Progress.SkipNoted {
		return nil
	}
	t.Progress.SkipNoted = true
	return c.move(ctx, t, t.Status, t.Reason, task.EventNote, "The schedule "+schedule+" skipped a firing, and skips each one until this task has ended.")
}
