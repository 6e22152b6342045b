package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
	"github.com/openswarm/openswarm/pkg/timezone"
)

// Limits is all that can hold work back.
type Limits struct {
	Limits []Limit `json:"limits"`
	// Holds are the pauses, and the time window, that hold new starts now.
	Holds []store.Condition `json:"holds"`
	// Notes say what the limits cannot show.
	Notes []string `json:"notes"`
}

// Limit is one limit and its use.
type Limit struct {
	// Name is the config key that sets it.
	Name string `json:"name"`
	// Project is empty for an overall limit.
	Project string `json:"project,omitempty"`
	// Unit is "starts", "tasks", "usd" or "tokens".
	Unit  string  `json:"unit"`
	Limit float64 `json:"limit"`
	// Used is how much of the limit is used.
	// For a limit on each task, it is the use of the running task that is nearest to the limit.
	Used float64 `json:"used"`
	// Partial says that Used lacks what some calls have used, since their agents report none of it.
	Partial  bool      `json:"partial,omitempty"`
	Reserved float64   `json:"reserved,omitempty"`
	FreesAt  time.Time `json:"freesAt,omitzero"`
}

// limitsReading is what limits are measured against.
type limitsReading struct {
	store.Settings
	now     time.Time
	history ratelimit.History
	spends  []ratelimit.Spend
	// unpriced has the paths of the projects with calls in the last 24 hours whose cost is not known.
	unpriced []string
	// running has the use of each running task's current budget, by project.
	running map[string][]agent.Usage
}

// Limits returns each limit, its use and when it next frees.
func (s *Service) Limits(ctx context.Context) (Limits, error) {
	reading, err := s.readLimits(ctx)
	conditions, conditionsErr := s.store.Conditions(ctx)
	err = errors.Join(err, conditionsErr)
	if err != nil {
		return Limits{}, err
	}
	configured := reading.Configured
	turbo := ratelimit.Limits{TurboDailyCap: configured.TurboDailyCap}.TurboUse(reading.history, reading.now)
	limits := Limits{
		Limits: append(reading.of(store.ConfiguredProject{
			MaxTasks: configured.MaxTasks, MaxConcurrent: configured.MaxConcurrent, Budget: configured.Budget,
		}),
			Limit{
				Name: "turbo.dailyCap", Unit: "starts", Limit: float64(configured.TurboDailyCap),
				Used: float64(turbo.Starts), FreesAt: turbo.FreesAt,
			}),
		Holds: reading.holds(conditions),
		Notes: []string{
			"The rolling window is " + span(int(configured.Window.Seconds())) +
				", and daily budgets count the last 24 hours.",
		},
	}
	for _, project := range configured.Projects {
		limits.Limits = append(limits.Limits, reading.of(project)...)
	}
	return limits, nil
}

func (s *Service) readLimits(ctx context.Context) (limitsReading, error) {
	r := limitsReading{now: time.Now(), running: map[string][]agent.Usage{}}
	var settingsErr, startsErr, spendsErr, unpricedErr error
	r.Settings, settingsErr = s.settings(ctx)
	r.history.Starts, startsErr = s.store.StartsSince(ctx,
		r.now.Add(-ratelimit.Limits{Window: r.Configured.Window}.Horizon()))
	r.spends, spendsErr = s.store.SpendsOfDay(ctx, r.now)
	r.unpriced, unpricedErr = s.store.ProjectsWithUnpricedCalls(ctx, r.now.Add(-ratelimit.Day))
	running, err := s.store.TasksIn(ctx, task.Running)
	for i := range running {
		used, useErr := s.store.BudgetUse(ctx, &running[i])
		err = errors.Join(err, useErr)
		if s.View(running[i]).Status == task.Running {
			r.running[""], r.running[running[i].Path] = append(r.running[""], used), append(r.running[running[i].Path],
				used)
		}
	}
	return r, errors.Join(settingsErr, startsErr, spendsErr, unpricedErr, err)
}

// of returns a project's own limits, or the overall limits for a project without a path.
func (r limitsReading) of(project store.ConfiguredProject) []Limit {
	window := ratelimit.Limits{
		Window: r.Configured.Window, MaxTasks: project.MaxTasks, MaxTasksPerProject: project.MaxTasks,
	}.Use(project.Path, r.history, r.now)
	daily := ratelimit.UseOfBudget(project.Budget.DailyUSD, project.Path, r.spends, r.now)
	dayIsPartial := slices.ContainsFunc(r.unpriced, func(path string) bool { return project.Path == "" || path == project.Path })
	var usd, tokens float64
	var taskIsPartial bool
	for _, used := range r.running[project.Path] {
		taskIsPartial = taskIsPartial || !used.CostKnown
		usd, tokens = max(usd, used.CostUSD), max(tokens, float64(used.Tokens()))
	}
	windowKey := "rateLimit.maxTasks"
	if overall := r.Configured.Budget; project.Path != "" {
		windowKey += "PerProject"
		if project.Budget.PerTaskUSD == overall.PerTaskUSD && project.Budget.PerTaskTokens == overall.PerTaskTokens {
			project.Budget.PerTaskUSD, project.Budget.PerTaskTokens = 0, 0
		}
	}
	return slices.DeleteFunc([]Limit{
		{
			Name: "budget.dailyUsd", Project: project.Name, Unit: "usd", Limit: daily.LimitUSD, Used: daily.SpentUSD,
			Reserved: daily.ReservedUSD, FreesAt: daily.FreesAt, Partial: dayIsPartial,
		},
		{
			Name: "budget.perTaskUsd", Project: project.Name, Unit: "usd", Limit: project.Budget.PerTaskUSD, Used: usd,
			Partial: taskIsPartial,
		},
		{
			Name: "budget.perTaskTokens", Project: project.Name, Unit: "tokens",
			Limit: float64(project.Budget.PerTaskTokens), Used: tokens, Partial: taskIsPartial && tokens == 0,
		},
		{
			Name: "maxConcurrentTasks", Project: project.Name, Unit: "tasks", Limit: float64(project.MaxConcurrent),
			Used: float64(len(r.running[project.Path])),
		},
		{
			Name: windowKey, Project: project.Name, Unit: "starts", Limit: float64(project.MaxTasks),
			Used: float64(window.Starts), FreesAt: window.FreesAt,
		},
	}, func(l Limit) bool { return l.Limit == 0 })
}

func (r limitsReading) holds(conditions []store.Condition) []store.Condition {
	holds := append([]store.Condition{}, slices.DeleteFunc(conditions, func(c store.Condition) bool {
		return !c.Until.After(r.now)
	})...)
	hold := func(subject string, reason task.Reason) {
		holds = append(holds, store.Condition{Subject: subject, Reason: reason})
	}
	if r.Paused {
		hold("every project", engine.OverallPause(r.Settings))
	}
	for _, project := range r.Configured.Projects {
		if pause := engine.ProjectPause(project.Name, r.Projects[project.Path]); pause.Code != "" {
			hold(project.Name, pause)
		}
	}
	if hours := r.Configured.Hours; hours != nil {
		zone, _ := timezone.Load(hours.Timezone) // it was checked before it was stored
		outside := ratelimit.Hours{Start: hours.Start, End: hours.End, Days: hours.Days, Zone: zone}.Hold(r.now)
		if outside.Code != "" {
			hold("timeWindow", outside)
		}
	}
	return holds
}

func (l Limits) String() string {
	var lines []string
	for _, limit := range l.Limits {
		lines = append(lines, limit.String())
	}
	for _, hold := range l.Holds {
		lines = append(lines, "Held, "+hold.Subject+": "+DescribeReason(hold.Reason))
	}
	return strings.Join(append(lines, l.Notes...), "\n")
}

func (l Limit) String() string {
	line := l.Name
	if l.Project != "" {
		line += " of " + l.Project
	}
	dollars := func(usd float64) string { return agent.Usage{CostUSD: usd, CostKnown: true}.Cost() }
	used, limit := fmt.Sprintf("%.0f", l.Used), fmt.Sprintf("%.0f %s", l.Limit, l.Unit)
	if l.Unit == "usd" {
		used, limit = dollars(l.Used), dollars(l.Limit)
	}
	line += ": " + l.Qualify(used) + " of " + limit
	if l.Reserved > 0 {
		line += ", and " + dollars(l.Reserved) + " reserved"
	}
	if !l.FreesAt.IsZero() {
		line += "; next frees at " + Clock(l.FreesAt)
	}
	return line
}

// Qualify takes Used as a face has worded it, and says so if that is not all.
func (l Limit) Qualify(used string) string {
	switch {
	case !l.Partial:
		return used
	case l.Used == 0:
		return "unknown"
	}
	return "at least " + used
}
