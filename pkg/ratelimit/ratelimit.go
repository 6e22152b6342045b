// Package ratelimit decides whether a run may start. Everything in it is a pure
// function of history and time, so the caller can decide and record in one
// transaction, and a restart changes nothing.
package ratelimit

import (
	"fmt"
	"slices"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

// Limits are the limits on one project's runs. A count of zero is no limit,
// except that a TurboDailyCap of zero lifts nothing.
type Limits struct {
	// Window is the span over which MaxTasks and MaxTasksPerProject count starts.
	Window                       time.Duration
	MaxTasks, MaxTasksPerProject int

	MaxConcurrent, MaxConcurrentPerProject int

	// TurboDailyCap bounds the starts in 24 hours that only turbo allowed.
	TurboDailyCap int
}

// Horizon is how far back from now [History.Starts] must reach.
func (l Limits) Horizon() time.Duration { return max(l.Window, Day) }

// Start is the start of a run. It counts however the run ended.
type Start struct {
	At      time.Time
	Project string
	// Turbo marks a start that a window would have held.
	Turbo bool
}

// Turbo is the span in which turbo is on. The zero value is off.
type Turbo struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// Active reports whether turbo is on at now. A clock that is set back to before
// Since turns it off, rather than making it last longer.
func (t Turbo) Active(now time.Time) bool { return !now.Before(t.Since) && now.Before(t.Until) }

// History is all that a decision depends on.
type History struct {
	// Starts may be in any order. Those after now count too, so that setting the
	// clock back frees nothing.
	Starts []Start
	// Running has the project of each run that holds a slot.
	Running []string
	Turbo   Turbo
}

// Request asks for a slot.
type Request struct {
	Project string
	// SkipWindows is for a direct order, and for a run that has already started.
	SkipWindows bool
}

// Verdict answers a [Request].
type Verdict struct {
	Admitted bool
	// Turbo says that the start must be recorded with Start.Turbo.
	Turbo bool
	// Reason explains a refusal.
	Reason task.Reason
}

// Admit decides a request. Where several limits hold it, the reason names the
// one that lifts last.
func (l Limits) Admit(req Request, history History, now time.Time) Verdict {
	verdict := Verdict{Admitted: true}
	if !req.SkipWindows {
		verdict = l.admitByWindows(req.Project, history, now)
		if !verdict.Admitted {
			return verdict
		}
	}
	if text := l.slotsTaken(req.Project, history.Running); text != "" {
		return Verdict{Reason: task.Reason{Code: task.ReasonConcurrency, Text: text}}
	}
	return verdict
}

// NextStart returns the first start that the windows would allow a project at or after from,
// if the expected starts that fall before it are made.
func (l Limits) NextStart(project string, history History, expected []Start, from time.Time) Start {
	past := slices.Clip(history.Starts)
	for {
		history.Starts = past
		for _, start := range expected {
			if !start.At.After(from) {
				history.Starts = append(history.Starts, start)
			}
		}
		verdict := l.admitByWindows(project, history, from)
		if verdict.Admitted {
			return Start{At: from, Project: project, Turbo: verdict.Turbo}
		}
		from = verdict.Reason.Until
	}
}

// WindowUse is how a rolling window stands.
type WindowUse struct {
	Starts int
	// FreesAt is when a full window has room again or, for one that is not full,
	// when its oldest start stops counting.
	FreesAt time.Time
}

// Use returns how a project's window stands, or the overall one for an empty project.
func (l Limits) Use(project string, history History, now time.Time) WindowUse {
	if project == "" {
		return useOf(startTimes(history, now.Add(-l.Window), anyStart), l.MaxTasks, l.Window)
	}
	return useOf(startTimes(history, now.Add(-l.Window), startIn(project)), l.MaxTasksPerProject, l.Window)
}

// TurboUse returns how turbo's cap stands.
func (l Limits) TurboUse(history History, now time.Time) WindowUse {
	return useOf(startTimes(history, now.Add(-Day), turboStart), l.TurboDailyCap, Day)
}

func useOf(starts []time.Time, limit int, window time.Duration) WindowUse {
	return WindowUse{Starts: len(starts), FreesAt: freesAt(starts, min(limit, len(starts)), window)}
}

func (l Limits) admitByWindows(project string, history History, now time.Time) Verdict {
	overall := fullUntil(history, anyStart, l.MaxTasks, l.Window, now)
	own := fullUntil(history, startIn(project), l.MaxTasksPerProject, l.Window, now)
	if overall.IsZero() && own.IsZero() {
		return Verdict{Admitted: true}
	}

	held := task.Reason{
		Code: task.ReasonWindow, Until: overall,
		Text: fmt.Sprintf("The rolling window is full (rateLimit.maxTasks is %d).", l.MaxTasks),
	}
	if own.After(overall) {
		held = task.Reason{
			Code: task.ReasonProjectWindow, Until: own,
			Text: fmt.Sprintf("This project's rolling window is full (rateLimit.maxTasksPerProject is %d).",
				l.MaxTasksPerProject),
		}
	}
	if l.TurboDailyCap == 0 {
		return Verdict{Reason: held}
	}
	turboFrees := fullUntil(history, turboStart, l.TurboDailyCap, Day, now)
	switch {
	case turboFrees.IsZero() && history.Turbo.Active(now):
		return Verdict{Admitted: true, Turbo: true}
	case turboFrees.IsZero():
		return Verdict{Reason: held.Offering(task.TurboOn.To("lift the window for a while", ""))}
	}
	held.Text += fmt.Sprintf(" Turbo has used up its %d starts in 24 hours (turbo.dailyCap).", l.TurboDailyCap)
	if turboFrees.Before(held.Until) && history.Turbo.Active(turboFrees) {
		held.Until = turboFrees
	}
	return Verdict{Reason: held}
}

func (l Limits) slotsTaken(project string, running []string) string {
	if l.MaxConcurrent > 0 && len(running) >= l.MaxConcurrent {
		return fmt.Sprintf("Every slot is in use (maxConcurrentTasks is %d). It starts when one frees.",
			l.MaxConcurrent)
	}
	own := 0
	for _, other := range running {
		if other == project {
			own++
		}
	}
	if l.MaxConcurrentPerProject > 0 && own >= l.MaxConcurrentPerProject {
		return fmt.Sprintf("Every slot of this project is in use (its maxConcurrentTasks is %d). "+
			"It starts when one frees.", l.MaxConcurrentPerProject)
	}
	return ""
}

func anyStart(Start) bool     { return true }
func turboStart(s Start) bool { return s.Turbo }

func startIn(project string) func(Start) bool {
	return func(s Start) bool { return s.Project == project }
}

func startTimes(history History, since time.Time, counts func(Start) bool) []time.Time {
	var times []time.Time
	for _, start := range history.Starts {
		if start.At.After(since) && counts(start) {
			times = append(times, start.At)
		}
	}
	return times
}

// fullUntil is [freesAt] for the starts that count. Where the limit is out of reach, it looks at none.
func fullUntil(history History, counts func(Start) bool, limit int, window time.Duration, now time.Time) time.Time {
	if limit == 0 || len(history.Starts) < limit {
		return time.Time{}
	}
	return freesAt(startTimes(history, now.Add(-window), counts), limit, window)
}

// freesAt returns when a window next has room, or the zero time if it has now.
func freesAt(starts []time.Time, limit int, window time.Duration) time.Time {
	if limit == 0 || len(starts) < limit {
		return time.Time{}
	}
	slices.SortFunc(starts, time.Time.Compare)
	return starts[len(starts)-limit].Add(window)
}
