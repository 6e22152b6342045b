package store

import (
	"context"
	"time"

	"github.com/openswarm/openswarm/pkg/ratelimit"
)

// Settings are what people have set with `auto` and `turbo`, laid over the config.
type Settings struct {
	// Configured is the config as it was last adopted, so that a command acts on
	// the daemon's config rather than on whichever one it finds itself.
	Configured Configured `json:"configured"`
	// Confinement is the confinement that the daemon found when it adopted the config.
	Confinement Confinement `json:"confinement,omitzero"`

	Enabled     Override[bool]   `json:"enabled,omitzero"`
	PairMode    Override[bool]   `json:"pairMode,omitzero"`
	AutoApprove Override[bool]   `json:"autoApprove,omitzero"`
	Schedule    Override[string] `json:"schedule,omitzero"`
	Turbo       ratelimit.Turbo  `json:"turbo,omitzero"`

	// Paused holds every new start. Projects has each project's own pause, by its path.
	Paused   bool                    `json:"paused,omitempty"`
	Projects map[string]ProjectState `json:"projects,omitempty"`
	Digest   DigestState             `json:"digest,omitzero"`
	// RestoredFrom is the time of the backup, if the pause is that of a restored database.
	RestoredFrom time.Time `json:"restoredFrom,omitzero"`
	// FormerProjects has the name of each project that has left the config, by its path. It may come back elsewhere.
	FormerProjects map[string]string `json:"formerProjects,omitempty"`

	// StoppedAt is the time of the last `auto stop`, or of the config that turned Enabled off.
	StoppedAt time.Time `json:"stoppedAt,omitzero"`
	// BeatRequested is set by `auto run`, and cleared by the heartbeat that it asks for.
	BeatRequested bool `json:"beatRequested,omitempty"`
	// BeatPrompted asks likewise, since an issue may have been unblocked. Unlike `auto run`, it yields to `auto stop`.
	BeatPrompted bool      `json:"beatPrompted,omitempty"`
	LastBeatAt   time.Time `json:"lastBeatAt,omitzero"`
}

// ProjectState says whether new runs may start in a project.
type ProjectState struct {
	Paused bool `json:"paused,omitempty"`
	// Failures counts its failed runs in a row.
	Failures int `json:"failures,omitempty"`
}

// SetProject replaces the state of the project at path.
func (s *Settings) SetProject(path string, state ProjectState) {
	if s.Projects == nil {
		s.Projects = map[string]ProjectState{}
	}
	s.Projects[path] = state
	if state == (ProjectState{}) {
		delete(s.Projects, path)
	}
}

// DigestState is zero while the digest is off.
type DigestState struct {
	// The next digest is the first that falls after Since.
	Since  time.Time `json:"since,omitzero"`
	SentAt time.Time `json:"sentAt,omitzero"`
}

// Configured is the part of a config that commands need.
type Configured struct {
	Enabled     bool   `json:"enabled"`
	PairMode    bool   `json:"pairMode"`
	AutoApprove bool   `json:"autoApprove"`
	Schedule    string `json:"schedule"`
	// Reports lists where reports go, and Chats lists which of those destinations let people approve tasks.
	Reports []Destination `json:"reports,omitempty"`
	Chats   []Destination `json:"chats,omitempty"`
	// Notify is where an operation's notifications go, unless its request names another destination.
	Notify Destination `json:"notify,omitempty"`

	Window         time.Duration `json:"window"`
	MaxTasks       int           `json:"maxTasks"`
	MaxConcurrent  int           `json:"maxConcurrent"`
	TurboHeartbeat time.Duration `json:"turboHeartbeat"`
	TurboDuration  time.Duration `json:"turboDuration"`
	TurboDailyCap  int           `json:"turboDailyCap"`

	Budget Budget `json:"budget"`
	// Hours is nil if work may start at any time.
	Hours    *Hours              `json:"hours,omitempty"`
	Projects []ConfiguredProject `json:"projects,omitempty"`
}

// Confinement is what confines agents and commands.
type Confinement struct {
	Mode string `json:"mode"`
	// Backend is empty if nothing confines them. Warning then says why, unless the config asked for that.
	Backend string `json:"backend"`
	Warning string `json:"warning,omitempty"`
	// Network is "closed" or "open" where there is a backend.
	Network string `json:"network,omitempty"`
}

// ConfiguredProject is an allowed project with its own limits. A limit of zero means no limit.
type ConfiguredProject struct {
	Name          string `json:"name"`
	Path          string `json:"path"`
	MaxTasks      int    `json:"maxTasks"`
	MaxConcurrent int    `json:"maxConcurrent"`
	Budget        Budget `json:"budget"`
}

// Budget is as in the config.
type Budget struct {
	PerTaskUSD    float64 `json:"perTaskUsd"`
	PerTaskTokens int64   `json:"perTaskTokens"`
	DailyUSD      float64 `json:"dailyUsd"`
}

// Hours is the time window, as [ratelimit.Hours] has it.
type Hours struct {
	Start    time.Duration  `json:"start"`
	End      time.Duration  `json:"end"`
	Days     []time.Weekday `json:"days,omitempty"`
	Timezone string         `json:"timezone,omitempty"`
}

// Override is a value that a person has set in place of the config's.
type Override[T comparable] struct {
	Set   bool `json:"set"`
	Value T    `json:"value"`
}

// To returns an override that is set.
func To[T comparable](value T) Override[T] { return Override[T]{Set: true, Value: value} }

// Or returns the person's value, or configured if they have set none.
func (o Override[T]) Or(configured T) T {
	if o.Set {
		return o.Value
	}
	return configured
}

func (o *Override[T]) giveWay(was, now T) {
	if was != now {
		*o = Override[T]{}
	}
}

// Adopt takes on a config. An override gives way where the config's own value has changed.
func (s *Settings) Adopt(now Configured) {
	was := s.Configured
	s.Enabled.giveWay(was.Enabled, now.Enabled)
	s.PairMode.giveWay(was.PairMode, now.PairMode)
	s.AutoApprove.giveWay(was.AutoApprove, now.AutoApprove)
	s.Schedule.giveWay(was.Schedule, now.Schedule)
	if was.TurboDuration != now.TurboDuration && !s.Turbo.Since.IsZero() {
		// A longer duration must not bring back a turbo that has expired.
		if s.Turbo.Active(time.Now()) || now.TurboDuration < was.TurboDuration {
			s.Turbo.Until = s.Turbo.Since.Add(now.TurboDuration)
		}
	}
	if was.Enabled && !now.Enabled {
		s.StoppedAt = time.Now().Truncate(time.Millisecond)
	}
	if s.FormerProjects == nil {
		s.FormerProjects = map[string]string{}
	}
	for _, project := range was.Projects {
		s.FormerProjects[project.Path] = project.Name
	}
	for _, project := range now.Projects {
		delete(s.FormerProjects, project.Path)
	}
	s.Configured = now
}

// Resume lifts every pause.
func (s *Settings) Resume() { s.Paused, s.Projects, s.RestoredFrom = false, nil, time.Time{} }

// IsEnabled reports whether heartbeats fire and tasks start by themselves.
func (s *Settings) IsEnabled() bool { return s.Enabled.Or(s.Configured.Enabled) }

// IsAutoApproving reports whether tasks start without approval.
func (s *Settings) IsAutoApproving() bool { return s.AutoApprove.Or(s.Configured.AutoApprove) }

// CurrentSchedule returns the heartbeat's cron expression.
func (s *Settings) CurrentSchedule() string { return s.Schedule.Or(s.Configured.Schedule) }

// Settings returns the settings, which are zero until a config has been adopted.
func (q Queries) Settings(ctx context.Context) (Settings, error) {
	return OrZero(One(ctx, q, SingleJSON[Settings], `SELECT value FROM settings WHERE name = 'auto'`))
}

// SaveSettings replaces the settings.
func (tx *Tx) SaveSettings(ctx context.Context, settings Settings) error {
	return tx.Exec(ctx, `INSERT INTO settings (name, value) VALUES ('auto', $1)
		ON CONFLICT (name) DO UPDATE SET value = $1 WHERE settings.value <> $1`, JSON(&settings))
}
