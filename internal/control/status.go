package control

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

// Status is OpenSwarm at a glance.
type Status struct {
	// Daemon is the daemon of this data directory. Nodes are the nodes on any machine, and absent on SQLite.
	Daemon  presence.Daemon   `json:"daemon"`
	Nodes   []Node            `json:"nodes,omitempty"`
	Auto    Auto              `json:"auto"`
	Turbo   Turbo             `json:"turbo"`
	Window  Window            `json:"window"`
	Sandbox store.Confinement `json:"sandbox"`

	MaxConcurrentTasks int `json:"maxConcurrentTasks"`
	// Counts has the number of tasks in each status that any task has.
	Counts map[task.Status]int `json:"counts"`
	// Running and NeedsInput list the tasks in those statuses.
	Running    []task.Task `json:"running"`
	NeedsInput []task.Task `json:"needsInput"`

	// Problems are the current problems of services, runtimes and the config.
	Problems []store.Condition `json:"problems"`
	// UndeliveredEffects counts the writes that wait for a service.
	UndeliveredEffects int `json:"undeliveredEffects"`
}

// DaemonRuns reports whether a daemon runs on any machine.
func (s Status) DaemonRuns() bool {
	return s.Daemon.Running || slices.ContainsFunc(s.Nodes, func(n Node) bool { return n.Daemon })
}

// Window is the use of the overall rolling window.
type Window struct {
	Starts   int `json:"starts"`
	MaxTasks int `json:"maxTasks"`
	Seconds  int `json:"seconds"`
}

// Status returns the current status.
func (s *Service) Status(ctx context.Context) (Status, error) {
	settings, err := s.settings(ctx)
	if err != nil {
		return Status{}, err
	}
	now, configured := time.Now(), settings.Configured
	status := Status{
		Daemon: s.engine.Cluster.LocalDaemon(), MaxConcurrentTasks: configured.MaxConcurrent,
		Auto: Auto{
			Enabled: settings.IsEnabled(), Schedule: settings.CurrentSchedule(), LastHeartbeat: settings.LastBeatAt,
			PairMode: settings.PairMode.Or(configured.PairMode), AutoApprove: settings.IsAutoApproving(),
			Paused: settings.Paused, PauseReason: engine.RestoreHold(settings),
		},
		Turbo: Turbo{
			Active: settings.Turbo.Active(now), DailyCap: configured.TurboDailyCap,
			HeartbeatSeconds: int(configured.TurboHeartbeat.Seconds()),
		},
		Window: Window{MaxTasks: configured.MaxTasks, Seconds: int(configured.Window.Seconds())},
	}
	for _, project := range configured.Projects {
		if settings.Projects[project.Path].Paused {
			status.Auto.PausedProjects = append(status.Auto.PausedProjects, project.Name)
		}
	}
	status.Nodes, err = s.nodes(ctx)
	if err != nil {
		return Status{}, err
	}
	if status.DaemonRuns() {
		status.Auto.NextHeartbeat, status.Sandbox = Pace(settings).Next(settings.LastBeatAt, now), settings.Confinement
	} else {
		status.Sandbox = engine.Confinement(s.Config())
	}
	if status.Turbo.Active {
		status.Turbo.Until = settings.Turbo.Until
	}

	limits := ratelimit.Limits{Window: configured.Window}
	starts, startsErr := s.store.StartsSince(ctx, now.Add(-limits.Horizon()))
	history := ratelimit.History{Starts: starts}
	status.Window.Starts, status.Turbo.Starts = limits.Use("", history, now).Starts, limits.TurboUse(history,
		now).Starts
	var problemsErr error
	status.Problems, problemsErr = s.problems(ctx, now)
	status.UndeliveredEffects, err = s.store.CountUnsettledEffects(ctx)
	if err := errors.Join(startsErr, problemsErr, err); err != nil {
		return status, err
	}
	err = s.addTasks(ctx, &status)
	return status, err
}

// problems leaves out a rate limit that has ended, which stays on record until the next use of its service.
func (s *Service) problems(ctx context.Context, now time.Time) ([]store.Condition, error) {
	problems := []store.Condition{}
	for _, reason := range s.ConfigProblems() {
		problems = append(problems, store.Condition{Subject: SubjectConfig, Reason: reason})
	}
	conditions, err := s.store.Conditions(ctx)
	for _, condition := range conditions {
		hasPassed := !condition.Until.IsZero() && !condition.Until.After(now)
		if hasPassed && condition.Code == task.ReasonRateLimited {
			continue
		}
		if hasPassed {
			condition.Until = time.Time{}
		}
		problems = append(problems, condition)
	}
	return problems, err
}

func (s *Service) addTasks(ctx context.Context, status *Status) error {
	counts, countsErr := s.store.CountTasks(ctx)
	status.Counts = map[task.Status]int{}
	for _, count := range counts {
		if count.Status != task.Running {
			status.Counts[count.Status] = count.Count
		}
	}
	running, runningErr := s.store.TasksIn(ctx, task.Running)
	status.Running = []task.Task{}
	for _, t := range s.Views(running) {
		status.Counts[t.Status]++
		if t.Status == task.Running {
			status.Running = append(status.Running, t)
		}
	}
	parked, parkedErr := s.store.TasksIn(ctx, task.NeedsInput)
	status.NeedsInput = s.Views(parked)
	return errors.Join(countsErr, runningErr, parkedErr)
}

// Statuses lists every status of a task, those that most need a person first.
func Statuses() []task.Status {
	return []task.Status{
		task.NeedsInput, task.AwaitingApproval, task.Running, task.Queued, task.Waiting,
		task.Succeeded, task.Failed, task.Rejected, task.Cancelled,
	}
}

// ParseStatus returns the status that a person has typed, in any letter case and with spaces or dashes. It may be unknown.
func ParseStatus(typed string) task.Status {
	return task.Status(strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(typed))))
}
