package store

import (
	"context"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

// Schedule makes a task whenever its cron expression fires.
type Schedule struct {
	// Name is in lower case.
	Name string
	// Timezone is empty for the machine's time zone.
	Cron, Timezone string
	Path           string
	Text           task.Text
	// Workflow is empty for the project's default.
	Workflow string
	// Operation is set for a schedule that dispatches to a squad. Such a schedule has no Path.
	Operation *ScheduledOperation
	Paused    bool
	NextAt    time.Time
	// LastTask is empty until it has fired.
	LastTask string
	// Alerted says that people have been told that the schedule's project is gone.
	Alerted bool
}

const scheduleColumnNames = `name, cron, timezone, path, content, paused, next_at, last_task, workflow, operation,
	alerted`

func scheduleColumns(s *Schedule) []any {
	return []any{
		&s.Name, &s.Cron, &s.Timezone, &s.Path,
		JSON(&s.Text),
		&s.Paused,
		Millis(&s.NextAt),
		&s.LastTask, &s.Workflow,
		JSON(&s.Operation),
		&s.Alerted,
	}
}

// Schedule returns one schedule.
func (q Queries) Schedule(ctx context.Context, name string) (Schedule, error) {
	return One(ctx, q, scheduleColumns, `SELECT `+scheduleColumnNames+` FROM schedules WHERE name = $1`, name)
}

// Schedules returns every schedule, by name.
func (q Queries) Schedules(ctx context.Context) ([]Schedule, error) {
	return All(ctx, q, scheduleColumns, `SELECT `+scheduleColumnNames+` FROM schedules ORDER BY name`)
}

// SchedulesDueBy returns the schedules that are not paused and fire by the given time.
func (q Queries) SchedulesDueBy(ctx context.Context, by time.Time) ([]Schedule, error) {
	return All(ctx, q, scheduleColumns, `SELECT `+scheduleColumnNames+` FROM schedules WHERE paused = $1 AND next_at <= $2
		ORDER BY next_at, name`, false, Millis(&by))
}

// SaveSchedule adds or replaces a schedule.
func (tx *Tx) SaveSchedule(ctx context.Context, s Schedule) error {
	return tx.Exec(ctx,
		`INSERT INTO schedules (`+scheduleColumnNames+`) VALUES (`+placeholders(len(scheduleColumns(&s)))+`)
		ON CONFLICT (name) DO UPDATE SET (`+scheduleColumnNames+`) = (`+placeholders(len(scheduleColumns(&s)))+
			`)`, scheduleColumns(&s)...)
}

// DropSchedule removes a schedule. Its tasks stay.
func (tx *Tx) DropSchedule(ctx context.Context, name string) error {
	return tx.Exec(ctx, `DELETE FROM schedules WHERE name = $1`, name)
}
