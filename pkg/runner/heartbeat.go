// Package runner finds work: a heartbeat says when to look, sources supply
// candidates, and the DecisionEngine says which to take and in what order.
package runner

import (
	"context"
	"time"

	"github.com/openswarm/openswarm/pkg/ratelimit"
)

// clockCheck bounds each sleep, since timers stand still while a laptop does.
const clockCheck = time.Minute

// Pace says when heartbeats are due.
type Pace struct {
	// Enabled is false if only requested heartbeats fire.
	Enabled  bool
	Schedule Schedule
	// While Turbo is active, heartbeats are at most TurboEvery apart.
	Turbo      ratelimit.Turbo
	TurboEvery time.Duration
	// Requested asks for a heartbeat now. It is set only once for each request.
	Requested bool
}

// Next returns when the heartbeat after one at last is due, or the zero time if
// none is. A zero last means that there has been none, and one is due at now.
func (p Pace) Next(last, now time.Time) time.Time {
	switch {
	case p.Requested, p.Enabled && last.IsZero():
		return now
	case !p.Enabled:
		return time.Time{}
	case last.After(now): // the clock was set back
		last = now
	}
	next := p.Schedule.Next(last)
	if turbo := last.Add(p.TurboEvery); p.Turbo.Active(now) && (next.IsZero() || turbo.Before(next)) {
		return turbo
	}
	return next
}

// Heartbeat calls Beat at start-up, on a schedule and on request.
type Heartbeat struct {
	// Pace returns the current pace, and a channel that is closed when that may
	// have changed.
	Pace func(ctx context.Context) (Pace, <-chan struct{})
	// Beat is one heartbeat.
	Beat func(ctx context.Context)
}

// Run beats until ctx ends. Beats never overlap: firings that fall within one
// are skipped, and a request made during one is served after it.
func (h Heartbeat) Run(ctx context.Context) {
	var last time.Time
	for ctx.Err() == nil {
		pace, changed := h.Pace(ctx)
		now := wallClock()
		if last.After(now) {
			last = now
		}
		next := pace.Next(last, now)
		if !next.IsZero() && !next.After(now) {
			h.Beat(ctx)
			last = wallClock()
			continue
		}
		sleep := clockCheck
		if !next.IsZero() {
			sleep = min(sleep, next.Sub(now))
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(sleep):
		}
	}
}

// wallClock drops the monotonic reading, which does not count time spent asleep.
func wallClock() time.Time { return time.Now().Round(0) }
