package scheduler

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
	"github.com/openswarm/openswarm/pkg/timezone"
)

// NextFiring returns when a schedule next fires. The schedule of an operation keeps SWAT's rule, by which the day
// of the month and the day of the week must both match.
func NextFiring(s store.Schedule, after time.Time) (time.Time, error) {
	schedule, err := runner.ParseSchedule(s.Cron)
	if err != nil {
		return time.Time{}, err
	}
	zone, err := timezone.Load(s.Timezone)
	if err != nil {
		return time.Time{}, err
	}
	if s.Operation == nil {
		return schedule.Next(after.In(zone)), nil
	}
	next := schedule.OnBothDays().Next(after.In(zone))
	if next.IsZero() {
		return next, fmt.Errorf(
			"%q does not fire within five years, since the day of the month and the day of the week must both match", s.Cron)
	}
	return next, nil
}

// Schedules carries out people's commands on their schedules. The commands work in any process.
//
// Schedules are rows of our own, and not River's periodic jobs:
// those live in the memory of one node, and lose the firings that fall while it is down.
type Schedules struct {
	engine *engine.Engine
}

// SchedulesOf returns the schedules of an engine's database.
func SchedulesOf(e *engine.Engine) Schedules { return Schedules{engine: e} }

// Add stores a new schedule, and with fireNow also fires it at once.
func (all Schedules) Add(
	ctx context.Context, s store.Schedule, project config.Project, fireNow bool,
) (store.Schedule, error) {
	err := all.engine.Update(ctx, func(tx *engine.Txn) error {
		_, err := tx.Schedule(ctx, s.Name)
		if err == nil {
			return engine.Refuse("there already is a schedule %s; remove it first, or choose another name", s.Name)
		}
		if !errors.Is(err, store.ErrNotFound) {
			return err
		}
		s.Text, _ = engine.CleanText(tx.Secrets, s.Text)
		if s.Operation != nil {
			s.Operation.Request = s.Operation.Request.Cleaned(tx.Secrets.Clean)
		}
		s.NextAt, err = NextFiring(s, tx.Now)
		if err != nil {
			return err
		}
		if fireNow {
			if _, err := all.fire(ctx, tx, &s, project, tx.Now); err != nil {
				return err
			}
		}
		return tx.SaveSchedule(ctx, s)
	})
	return s, err
}

// Pause pauses or resumes a schedule. What it missed while paused is not made up.
func (all Schedules) Pause(ctx context.Context, name string, paused bool) (store.Schedule, error) {
	return all.update(ctx, name, func(tx *engine.Txn, s *store.Schedule) error {
		if s.Paused && !paused {
			next, err := NextFiring(*s, tx.Now)
			if err != nil {
				return err
			}
			s.NextAt = next
		}
		s.Paused = paused
		return tx.SaveSchedule(ctx, *s)
	})
}

// Remove removes a schedule. A task that it has made goes on.
func (all Schedules) Remove(ctx context.Context, name string) (store.Schedule, error) {
	return all.update(ctx, name, func(tx *engine.Txn, s *store.Schedule) error { return tx.DropSchedule(ctx, s.Name) })
}

// Run fires a schedule now, even a paused one, and returns its task.
func (all Schedules) Run(ctx context.Context, name string, cfg *config.Config) (store.Task, error) {
	var t store.Task
	_, err := all.update(ctx, name, func(tx *engine.Txn, s *store.Schedule) (err error) {
		if HasLostProject(*s, cfg) {
			return engine.Refuse("%s", DescribeLostProject(*s))
		}
		t, err = all.fire(ctx, tx, s, cfg.ProjectAt(s.Path), tx.Now)
		if err != nil {
			return err
		}
		return tx.SaveSchedule(ctx, *s)
	})
	return t, err
}

func (all Schedules) update(
	ctx context.Context, name string, apply func(*engine.Txn, *store.Schedule) error,
) (store.Schedule, error) {
	var s store.Schedule
	err := all.engine.Update(ctx, func(tx *engine.Txn) (err error) {
		s, err = tx.Schedule(ctx, strings.ToLower(name))
		if errors.Is(err, store.ErrNotFound) {
			return engine.Refuse("there is no schedule %s; `schedule list` shows them", name)
		}
		if err != nil {
			return err
		}
		return apply(tx, &s)
	})
	return s, err
}

// fire makes a schedule's task. While the schedule's last task has not ended, it returns that task with a refusal.
// orderedAt is zero unless a person has asked for the firing. The caller saves s.
func (all Schedules) fire(
	ctx context.Context, tx *engine.Txn, s *store.Schedule, project config.Project, orderedAt time.Time,
) (store.Task, error) {
	if s.LastTask != "" {
		last, err := tx.Task(ctx, s.LastTask)
		if err != nil {
			return last, err
		}
		if !last.Status.Ended() {
			return last, engine.RefuseAsItStands("the last task of "+s.Name+" has not ended", &last)
		}
	}
	t := store.Task{
		Task: task.Task{Source: task.FromSchedule, Project: project.Name, Path: project.Path}, Rank: engine.RankLast,
		Options:  store.RunOptions{Workflow: store.WorkflowOptions{ID: s.Workflow}},
		Approval: store.Approval{OrderedAt: orderedAt},
	}
	err := all.create(ctx, tx, s, &t)
	s.LastTask = t.ID
	return t, err
}

func (all Schedules) create(ctx context.Context, tx *engine.Txn, s *store.Schedule, t *store.Task) error {
	for _, kind := range all.engine.Kinds() {
		if kind.CreateScheduled == nil {
			continue
		}
		if created, err := kind.CreateScheduled(ctx, tx, s, t); created || err != nil {
			return err
		}
	}
	return tx.Create(ctx, t, s.Text)
}

// fireSchedules fires each schedule that is due: once, however many firings were missed.
func (r *round) fireSchedules(ctx context.Context) error {
	soon, err := r.tx.SchedulesDueBy(ctx, r.due)
	if err != nil {
		return err
	}
	for _, s := range soon {
		if r.standingIn && s.Operation == nil { // only the schedules of operations come over MCP
			continue
		}
		if !s.NextAt.After(r.tx.Now) {
			if err := r.fireDue(ctx, &s); err != nil {
				return fmt.Errorf("fire the schedule %s: %w", s.Name, err)
			}
		}
		r.wakeAt(s.NextAt)
	}
	return nil
}

func (r *round) fireDue(ctx context.Context, s *store.Schedule) error {
	var err error
	s.NextAt, err = NextFiring(*s, r.tx.Now)
	if err != nil {
		s.Paused = true // so that it does not hold the others up
		text := fmt.Sprintf("The schedule %s is paused: %v. Remove it, and add it again.", s.Name, err)
		err = r.tx.Broadcast(ctx, task.EventAlert, text)
	} else {
		err = r.fireOrSkip(ctx, s)
	}
	if err != nil {
		return err
	}
	return r.tx.SaveSchedule(ctx, *s)
}

// HasLostProject reports whether a schedule is for a project that the config does not allow.
func HasLostProject(s store.Schedule, cfg *config.Config) bool {
	return s.Operation == nil && !cfg.Allows(s.Path)
}

// DescribeLostProject says why such a schedule makes no task.
func DescribeLostProject(s store.Schedule) string {
	return s.Path + " is no longer an allowed project. Add it to the config's projects, or remove the schedule."
}

// fireOrSkip fires a schedule, unless its project is gone or its last task has not ended.
// The first skip causes an alert, or a note on that task.
func (r *round) fireOrSkip(ctx context.Context, s *store.Schedule) error {
	wasAlerted := s.Alerted
	s.Alerted = HasLostProject(*s, r.cfg)
	switch {
	case s.Alerted && wasAlerted:
		return nil
	case s.Alerted:
		return r.tx.Broadcast(ctx, task.EventAlert, "The schedule "+s.Name+" is skipped. "+DescribeLostProject(*s))
	}
	last, err := SchedulesOf(r.scheduler.Engine).fire(ctx, r.tx, s, r.cfg.ProjectAt(s.Path), time.Time{})
	if _, overlaps := errors.AsType[*engine.RefusalError](err); !overlaps {
		return err
	}
	if last.Progress.SkipNoted {
		return nil
	}
	last.Progress.SkipNoted = true
	return r.tx.SaveAndRecord(ctx, &last, task.EventNote,
		"The schedule "+s.Name+" skipped a firing, and skips each one until this task has ended.")
}
