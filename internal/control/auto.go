package control

import (
	"context"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// Auto is the state of autonomous mode.
type Auto struct {
	Enabled     bool   `json:"enabled"`
	Schedule    string `json:"schedule"`
	PairMode    bool   `json:"pairMode"`
	AutoApprove bool   `json:"autoApprove"`
	// Paused holds every new start, and PausedProjects holds new starts in the named projects.
	Paused         bool     `json:"paused"`
	PausedProjects []string `json:"pausedProjects,omitempty"`
	// PauseReason is set if OpenSwarm has paused itself, as it does after a restore.
	PauseReason task.Reason `json:"pauseReason,omitzero"`

	LastHeartbeat time.Time `json:"lastHeartbeat,omitzero"`
	// NextHeartbeat is zero while autonomous mode is stopped, or no daemon runs.
	NextHeartbeat time.Time `json:"nextHeartbeat,omitzero"`
}

// Turbo is the state of turbo.
type Turbo struct {
	Active bool      `json:"active"`
	Until  time.Time `json:"until,omitzero"`
	// Starts counts the starts in the last 24 hours that only turbo allowed.
	Starts           int `json:"starts"`
	DailyCap         int `json:"dailyCap"`
	HeartbeatSeconds int `json:"heartbeatSeconds"`
}

// IsUsedUp reports whether turbo can lift no window now, on or off.
func (t Turbo) IsUsedUp() bool { return t.Starts >= t.DailyCap }

// Pace returns the heartbeat's pace under the given settings.
func Pace(settings store.Settings) runner.Pace {
	schedule, _ := runner.ParseSchedule(settings.CurrentSchedule()) // it was checked before it was stored
	return runner.Pace{
		Enabled: settings.IsEnabled(), Schedule: schedule, Requested: settings.BeatRequested,
		Turbo: settings.Turbo, TurboEvery: settings.Configured.TurboHeartbeat,
	}
}

// AdoptConfig stores this process's config in the settings, unless a daemon's config is in force.
// A process that has found no config file leaves in place the config that a daemon last had.
func (s *Service) AdoptConfig(settings *store.Settings) {
	neverAdopted := settings.Configured.Schedule == ""
	if neverAdopted || (s.Config().Path != "" && !s.engine.Cluster.DaemonRuns()) {
		settings.Adopt(engine.Configured(s.Config()))
	}
}

func (s *Service) changeSettings(ctx context.Context, edit func(*store.Settings)) (Status, error) {
	err := s.engine.ChangeSettings(ctx, func(settings *store.Settings) {
		s.AdoptConfig(settings)
		edit(settings)
	})
	if err != nil {
		return Status{}, err
	}
	return s.Status(ctx)
}

// StartAuto turns autonomous mode on. An empty schedule keeps the current one,
// and pair can only turn the Reviewer on.
func (s *Service) StartAuto(ctx context.Context, schedule string, pair bool) (Status, error) {
	schedule = strings.Join(strings.Fields(schedule), " ")
	if schedule != "" {
		if _, err := runner.ParseSchedule(schedule); err != nil {
			return Status{}, &InvalidError{Text: err.Error()}
		}
	}
	return s.changeSettings(ctx, func(settings *store.Settings) {
		settings.BeatRequested = settings.BeatRequested || (!settings.IsEnabled() && s.engine.Cluster.DaemonRuns())
		settings.Enabled = store.To(true)
		if schedule != "" {
			settings.Schedule = store.To(schedule)
		}
		if pair {
			settings.PairMode = store.To(true)
		}
	})
}

// StopAuto stops heartbeats, and holds each task that has not begun until a
// person orders it. Runs that have begun go on.
func (s *Service) StopAuto(ctx context.Context) (Status, error) {
	return s.changeSettings(ctx, func(settings *store.Settings) {
		settings.Enabled, settings.BeatRequested, settings.StoppedAt = store.To(false), false, time.Now().Truncate(
			time.Millisecond)
	})
}

// RequestHeartbeat asks the daemon to look for work now, also while autonomous mode is stopped.
func (s *Service) RequestHeartbeat(ctx context.Context) (Status, error) {
	if !s.engine.Cluster.DaemonRuns() {
		return Status{}, Refuse("no daemon is running; start one with `openswarm start`, which begins with a heartbeat")
	}
	return s.changeSettings(ctx, func(settings *store.Settings) { settings.BeatRequested = true })
}

// SetAutoApprove says whether tasks start without approval.
func (s *Service) SetAutoApprove(ctx context.Context, on bool) (Status, error) {
	return s.changeSettings(ctx, func(settings *store.Settings) { settings.AutoApprove = store.To(on) })
}

// SetTurbo turns turbo off, or on for its whole duration from now.
func (s *Service) SetTurbo(ctx context.Context, on bool) (Status, error) {
	return s.changeSettings(ctx, func(settings *store.Settings) {
		settings.Turbo = (ratelimit.Turbo{})
		if on {
			now := time.Now().Truncate(time.Millisecond)
			settings.Turbo = ratelimit.Turbo{Since: now, Until: now.Add(settings.Configured.TurboDuration)}
		}
	})
}

// PauseAuto holds new starts in the named project, or in every project if the name is empty.
// Runs that have begun go on, and so do heartbeats.
func (s *Service) PauseAuto(ctx context.Context, project string) (Status, error) {
	if project == "" {
		return s.changeSettings(ctx, func(settings *store.Settings) { settings.Paused = true })
	}
	return s.setProject(ctx, project, store.ProjectState{Paused: true})
}

// ResumeAuto lifts the named project's pause.
// With an empty name it lifts every pause, including the pauses of runtimes.
func (s *Service) ResumeAuto(ctx context.Context, project string) (Status, error) {
	if project == "" {
		if err := s.engine.LiftPauses(store.WithoutCommand(ctx)); err != nil {
			return Status{}, err
		}
		return s.changeSettings(ctx, (*store.Settings).Resume)
	}
	return s.setProject(ctx, project, store.ProjectState{})
}

func (s *Service) setProject(ctx context.Context, name string, state store.ProjectState) (Status, error) {
	settings, err := s.settings(ctx)
	if err != nil {
		return Status{}, err
	}
	path, err := findProject(settings.Configured.Projects, name)
	if err != nil {
		return Status{}, err
	}
	return s.changeSettings(ctx, func(settings *store.Settings) { settings.SetProject(path, state) })
}

// settings returns the settings as they are in force.
func (s *Service) settings(ctx context.Context) (store.Settings, error) {
	settings, err := s.store.Settings(ctx)
	s.AdoptConfig(&settings)
	return settings, err
}
