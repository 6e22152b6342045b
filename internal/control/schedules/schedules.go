package schedules

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Schedule makes a task whenever its cron expression fires.
type Schedule struct {
	Name string `json:"name"`
	Cron string `json:"cron"`
	// Timezone is empty for the machine's zone.
	Timezone string `json:"timezone"`
	Title    string `json:"title"`
	Body     string `json:"body"`
	Path     string `json:"path"`
	Workflow string `json:"workflow,omitempty"`
	Paused   bool   `json:"paused"`
	// NextRun is zero while the schedule is paused, and LastTask is empty until it has fired.
	NextRun  time.Time `json:"nextRun,omitzero"`
	LastTask string    `json:"lastTask,omitempty"`
}

func (s Schedule) String() string {
	standing := "paused"
	if !s.Paused {
		standing = "next " + control.Clock(s.NextRun)
	}
	if s.Workflow != "" {
		standing += "; workflow " + s.Workflow
	}
	return fmt.Sprintf("%s (%s, %s; %s; last task %s): %s",
		s.Name, s.Cron, cmp.Or(s.Timezone, "local time"), standing, cmp.Or(s.LastTask, "none"),
		markdown.Line(s.Title, control.MaxListedTitle))
}

func publicSchedule(s store.Schedule, err error) (Schedule, error) {
	view := Schedule{
		Name: s.Name, Cron: s.Cron, Timezone: s.Timezone, Title: s.Text.Title, Body: s.Text.Body, Path: s.Path,
		Workflow: s.Workflow, Paused: s.Paused, LastTask: s.LastTask,
	}
	if !s.Paused {
		view.NextRun = s.NextAt
	}
	return view, err
}

// NewSchedule asks for a schedule.
type NewSchedule struct {
	Name, Cron, Timezone string
	control.Work
	// Now also fires the schedule at once.
	Now bool
}

// AddSchedule stores a schedule. Setting it up is the approval of its tasks.
func (s Service) AddSchedule(ctx context.Context, wanted NewSchedule) (Schedule, error) {
	schedule := store.Schedule{
		Name: strings.ToLower(wanted.Name), Cron: strings.Join(strings.Fields(wanted.Cron), " "),
		Timezone: wanted.Timezone,
		Path:     wanted.Path, Text: wanted.Text,
	}
	if !control.ScheduleName.MatchString(schedule.Name) {
		return Schedule{}, &control.InvalidError{
			Text: fmt.Sprintf("%q cannot name a schedule; use up to 64 letters, digits, dots and dashes", wanted.Name),
		}
	}
	if _, err := scheduler.NextFiring(schedule, time.Now()); err != nil {
		return Schedule{}, &control.InvalidError{Text: err.Error()}
	}
	if schedule.Timezone != "" && strings.Contains(schedule.Cron, "TZ=") {
		return Schedule{}, &control.InvalidError{
			Text: "the time zone is given twice; take it out of the cron expression",
		}
	}
	if err := s.core.CheckNewWork(ctx, &wanted.Work); err != nil {
		return Schedule{}, err
	}
	schedule.Workflow = wanted.Workflow
	return publicSchedule(scheduler.SchedulesOf(s.core.Engine()).Add(ctx, schedule,
		s.core.Config().ProjectAt(wanted.Path), wanted.Now))
}

// Schedules returns every schedule, by name.
func (s Service) Schedules(ctx context.Context) ([]Schedule, error) {
	stored, err := s.core.Store().Schedules(ctx)
	schedules := make([]Schedule, len(stored))
	for i := range stored {
		schedules[i], _ = publicSchedule(stored[i], nil)
	}
	return schedules, err
}

// PauseSchedule keeps a schedule from firing.
func (s Service) PauseSchedule(ctx context.Context, name string) (Schedule, error) {
	return publicSchedule(scheduler.SchedulesOf(s.core.Engine()).Pause(ctx, name, true))
}

// ResumeSchedule lets a schedule fire again, from now on.
func (s Service) ResumeSchedule(ctx context.Context, name string) (Schedule, error) {
	return publicSchedule(scheduler.SchedulesOf(s.core.Engine()).Pause(ctx, name, false))
}

// RemoveSchedule removes a schedule, and returns it as it was.
func (s Service) RemoveSchedule(ctx context.Context, name string) (Schedule, error) {
	return publicSchedule(scheduler.SchedulesOf(s.core.Engine()).Remove(ctx, name))
}

// RunSchedule fires a schedule now, unless its last task has not ended.
func (s Service) RunSchedule(ctx context.Context, name string) (task.Task, error) {
	return control.PublicTask(scheduler.SchedulesOf(s.core.Engine()).Run(ctx, name, s.core.Config()))
}
