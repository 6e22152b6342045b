package schedules

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
	"github.com/openswarm/openswarm/pkg/timezone"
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
	// Project is the name of the project at Path. It is empty for a squad's schedule.
	Project  string `json:"project,omitempty"`
	Workflow string `json:"workflow,omitempty"`
	Paused   bool   `json:"paused"`
	// NextRun is zero while the schedule is paused, and LastTask is empty until it has fired.
	NextRun  time.Time `json:"nextRun,omitzero"`
	LastTask string    `json:"lastTask,omitempty"`
	// Skipped says why the firing at NextRun will make no task, unless a person acts. It is empty if nothing is in its way.
	Skipped string `json:"skipped,omitempty"`
}

func (s Schedule) String() string {
	standing := "paused"
	if !s.Paused {
		standing = "next " + control.Clock(s.NextRun)
	}
	if s.Project != "" {
		standing += "; in " + s.Project
	}
	if s.Workflow != "" {
		standing += "; workflow " + s.Workflow
	}
	text := fmt.Sprintf("%s (%s, %s; %s; last task %s): %s",
		s.Name, s.Cron, cmp.Or(s.Timezone, "local time"), standing, cmp.Or(s.LastTask, "none"),
		markdown.Line(s.Title, control.MaxListedTitle))
	if s.Skipped != "" {
		text += "\n  Will be skipped: " + s.Skipped
	}
	return text
}

// view returns a schedule as people see it.
func (s Service) view(ctx context.Context, stored store.Schedule) (_ Schedule, err error) {
	view := Schedule{
		Name: stored.Name, Cron: stored.Cron, Timezone: stored.Timezone, Title: stored.Text.Title, Body: stored.Text.Body,
		Path: stored.Path, Workflow: stored.Workflow, Paused: stored.Paused, LastTask: stored.LastTask,
	}
	if stored.Path != "" {
		view.Project = s.core.Config().ProjectAt(stored.Path).Name
	}
	if !stored.Paused {
		view.NextRun = stored.NextAt
		view.Skipped, err = s.whySkipped(ctx, stored)
	}
	return view, err
}

// whySkipped leaves out a last task that may well end before the next firing, as a running one may.
func (s Service) whySkipped(ctx context.Context, schedule store.Schedule) (string, error) {
	// A command that has found no config cannot tell which projects the daemon has.
	if cfg := s.core.Config(); cfg.Path != "" && scheduler.HasLostProject(schedule, cfg) {
		return scheduler.DescribeLostProject(schedule), nil
	}
	if schedule.LastTask == "" {
		return "", nil
	}
	last, err := s.core.Task(ctx, schedule.LastTask)
	waitsForPerson := last.Status == task.NeedsInput || slices.Contains(liftedByPeople, last.Code)
	switch {
	case waitsForPerson:
		return fmt.Sprintf("Its last task, %s, %s. %s", last.ID, last.Status.Predicate(),
			markdown.Line(last.Text, control.MaxTitleLength)), err
	case last.Until.After(schedule.NextAt):
		return fmt.Sprintf("Its last task, %s, is held until after then. %s", last.ID,
			markdown.Line(last.Text, control.MaxTitleLength)), err
	}
	return "", err
}

// liftedByPeople are the reasons that hold a queued task until a person acts.
var liftedByPeople = []task.ReasonCode{task.ReasonPaused, task.ReasonProjectPaused, task.ReasonAutoStopped}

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
	if zone, err := timezone.Load(schedule.Timezone); err == nil && schedule.Timezone != "" {
		schedule.Timezone = zone.String()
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
	stored, err := s.all().Add(ctx, schedule, s.core.Config().ProjectAt(wanted.Path), wanted.Now)
	if err != nil {
		return Schedule{}, err
	}
	return s.view(ctx, stored)
}

func (s Service) all() scheduler.Schedules { return scheduler.SchedulesOf(s.core.Engine()) }

// Schedules returns every schedule, by name.
func (s Service) Schedules(ctx context.Context) ([]Schedule, error) {
	stored, err := s.core.Store().Schedules(ctx)
	schedules := make([]Schedule, len(stored))
	for i := 0; err == nil && i < len(stored); i++ {
		schedules[i], err = s.view(ctx, stored[i])
	}
	return schedules, err
}

// PauseSchedule keeps a schedule from firing.
func (s Service) PauseSchedule(ctx context.Context, name string) (Schedule, error) {
	return s.setPaused(ctx, name, true)
}

// ResumeSchedule lets a schedule fire again, from now on.
func (s Service) ResumeSchedule(ctx context.Context, name string) (Schedule, error) {
	return s.setPaused(ctx, name, false)
}

func (s Service) setPaused(ctx context.Context, name string, paused bool) (Schedule, error) {
	stored, err := s.all().Pause(ctx, name, paused)
	if err != nil {
		return Schedule{}, err
	}
	return s.view(ctx, stored)
}

// RemoveSchedule removes a schedule, and returns it as it was.
func (s Service) RemoveSchedule(ctx context.Context, name string) (Schedule, error) {
	stored, err := s.all().Remove(ctx, name)
	if err != nil {
		return Schedule{}, err
	}
	return s.view(ctx, stored)
}

// RunSchedule fires a schedule now, unless its last task has not ended.
func (s Service) RunSchedule(ctx context.Context, name string) (task.Task, error) {
	return control.PublicTask(s.all().Run(ctx, name, s.core.Config()))
}
