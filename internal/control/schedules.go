package control

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

var scheduleName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)

// Schedule makes a task whenever its cron expression fires.
type Schedule struct {
	Name string `json:"name"`
	Cron string `json:"cron"`
	// Timezone is empty for the machine's.
	Timezone string `json:"timezone"`
	Title    string `json:"title"`
	Body     string `json:"body"`
	Path     string `json:"path"`
	Workflow string `json:"workflow,omitempty"`
	Paused   bool   `json:"paused"`
	// NextRun is zero while it is paused, and LastTask empty until it has fired.
	NextRun  time.Time `json:"nextRun,omitzero"`
	LastTask string    `json:"lastTask,omitempty"`
}

func (s Schedule) String() string {
	standing := "paused"
	if !s.Paused {
		standing = "next " + Clock(s.NextRun)
	}
	if s.Workflow != "" {
		standing += "; workflow " + s.Workflow
	}
	return fmt.Sprintf("%s (%s, %s; %s; last task %s): %s",
		s.Name, s.Cron, cmp.Or(s.Timezone, "local time"), standing, cmp.Or(s.LastTask, "none"), markdown.Line(s.Title, maxListedTitle))
}

func publicSchedule(s store.Schedule, err error) (Schedule, error) {
	view := Schedule{Name: s.Name, Cron: s.Cron, Timezone: s.Timezone, Title: s.Text.Title, Body: s.Text.Body, Path: s.Path, Workflow: s.Workflow, Paused: s.Paused, LastTask: s.LastTask}
	if !s.Paused {
		view.NextRun = s.NextAt
	}
	return view, err
}

// NewSchedule asks for a schedule.
type NewSchedule struct {
	Name, Cron, Timezone string
	Work
	// Now also fires it at once.
	Now bool
}

// AddSchedule stores a schedule. Setting it up is the approval of its tasks.
func (s *Service) AddSchedule(ctx context.Context, wanted NewSchedule) (Schedule, error) {
	schedule := store.Schedule{
		Name: strings.ToLower(wanted.Name), Cron: strings.Join(strings.Fields(wanted.Cron), " "), Timezone: wanted.Timezone,
		Path: wanted.Path, Text: wanted.Text,
	}
	if !scheduleName.MatchString(schedule.Name) {
		return Schedule{}, &InvalidError{Text: fmt.Sprintf("%q cannot name a schedule; use up to 64 letters, digits, dots and dashes", wanted.Name)}
	}
	if _, err := engine.NextFiring(schedule.Cron, schedule.Timezone, time.Now()); err != nil {
		return Schedule{}, &InvalidError{Text: err.Error()}
	}
	if schedule.Timezone != "" && strings.Contains(schedule.Cron, "TZ=") {
		return Schedule{}, &InvalidError{Text: "the time zone is given twice; take it out of the cron expression"}
	}
	if err := s.checkNewWork(ctx, &wanted.Work); err != nil {
		return Schedule{}, err
	}
	schedule.Workflow = wanted.Workflow
	return publicSchedule(s.engine.AddSchedule(ctx, schedule, s.config().ProjectAt(wanted.Path), wanted.Now))
}

// Schedules returns every schedule, by name.
func (s *Service) Schedules(ctx context.Context) ([]Schedule, error) {
	stored, err := s.store.Schedules(ctx)
	schedules := make([]Schedule, len(stored))
	for i := range stored {
		schedules[i], _ = publicSchedule(stored[i], nil)
	}
	return schedules, err
}

// PauseSchedule keeps a schedule from firing.
func (s *Service) PauseSchedule(ctx context.Context, name string) (Schedule, error) {
	return publicSchedule(s.engine.PauseSchedule(ctx, name, true))
}

// ResumeSchedule lets a schedule fire again, from now on.
func (s *Service) ResumeSchedule(ctx context.Context, name string) (Schedule, error) {
	return publicSchedule(s.engine.PauseSchedule(ctx, name, false))
}

// RemoveSchedule removes a schedule, and returns it as it was.
func (s *Service) RemoveSchedule(ctx context.Context, name string) (Schedule, error) {
	return publicSchedule(s.engine.RemoveSchedule(ctx, name))
}

// RunSchedule fires a schedule now, unless its last task has not ended.
func (s *Service) RunSchedule(ctx context.Context, name string) (task.Task, error) {
	return public(s.engine.RunSchedule(ctx, name, s.config()))
}
