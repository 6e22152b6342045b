package squads

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
)

// NewSquadSchedule asks for a schedule of operations.
type NewSquadSchedule struct {
	Request squad.Request
	// Timezone is empty for UTC.
	Cron, Timezone string
	// Immediate also fires the schedule at once.
	Immediate bool
}

// stored returns the schedule as it is stored under name, or an error if its cron expression or time zone is unusable.
func (wanted NewSquadSchedule) stored(name string) (store.Schedule, error) {
	fields := strings.Fields(wanted.Cron)
	schedule := store.Schedule{
		Name: name, Cron: strings.Join(fields, " "), Timezone: cmp.Or(strings.TrimSpace(wanted.Timezone), "UTC"),
		Text:      wanted.Request.Text(),
		Operation: &store.ScheduledOperation{Request: wanted.Request, CreatedAt: time.Now()},
	}
	const advice = `write five fields, for the minute, hour, day, month and weekday, such as "0 9 * * 1-5"`
	if len(fields) != 5 {
		return schedule, control.Invalid("%.100q is not a usable cron expression; %s", wanted.Cron, advice)
	}
	if _, err := runner.ParseSchedule(schedule.Cron); err != nil { // its own advice names forms that are not taken here
		return schedule, control.Invalid("%.100q is not a usable cron expression: %v; %s", wanted.Cron,
			cmp.Or(errors.Unwrap(err), err), advice)
	}
	if _, err := scheduler.NextFiring(schedule, time.Now()); err != nil {
		return schedule, control.Invalid("%v", err)
	}
	return schedule, nil
}

func publicSquadSchedule(s store.Schedule) squad.Schedule {
	request := s.Operation.Request
	public := squad.Schedule{
		ID: s.Name, Brief: request.Brief, Details: request.Details, Squad: request.Squad, Cron: s.Cron,
		Project: request.Project, Timezone: s.Timezone, Enabled: !s.Paused,
		CreatedAt: squad.Stamp(s.Operation.CreatedAt), LastRun: squad.Stamp(s.Operation.FiredAt),
	}
	if !s.Paused {
		public.NextRun = squad.Stamp(s.NextAt)
	}
	return public
}

// AddSquadSchedule stores a schedule of operations.
func (s Service) AddSquadSchedule(ctx context.Context, wanted NewSquadSchedule) (_ squad.Schedule, err error) {
	wanted.Request, err = s.checkNewOperation(ctx, wanted.Request)
	if err != nil {
		return squad.Schedule{}, err
	}
	schedule, err := wanted.stored(squad.RandomID())
	if err == nil {
		schedule, err = scheduler.SchedulesOf(s.core.Engine()).Add(ctx, schedule, config.Project{}, wanted.Immediate)
	}
	return publicSquadSchedule(schedule), err
}

// SquadSchedules returns the schedules of operations, the next to fire first.
func (s Service) SquadSchedules(ctx context.Context) ([]squad.Schedule, error) {
	stored, err := s.core.Store().Schedules(ctx)
	slices.SortStableFunc(stored, func(a, b store.Schedule) int { return a.NextAt.Compare(b.NextAt) })
	schedules := []squad.Schedule{}
	for _, paused := range []bool{false, true} {
		for _, schedule := range stored {
			if schedule.Operation != nil && schedule.Paused == paused {
				schedules = append(schedules, publicSquadSchedule(schedule))
			}
		}
	}
	return schedules, err
}

// RemoveSquadSchedule removes a schedule of operations, and no other.
func (s Service) RemoveSquadSchedule(ctx context.Context, id string) error {
	schedule, err := s.core.Store().Schedule(ctx, strings.ToLower(strings.TrimSpace(id)))
	if errors.Is(err, store.ErrNotFound) || (err == nil && schedule.Operation == nil) {
		return control.Refuse("there is no schedule %.80q of operations; swat_schedules lists them", id)
	} else if err != nil {
		return err
	}
	_, err = scheduler.SchedulesOf(s.core.Engine()).Remove(ctx, schedule.Name)
	return err
}
