package ratelimit_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func at(hours float64) time.Time { return noon.Add(time.Duration(hours * float64(time.Hour))) }

func TestAdmit(t *testing.T) {
	t.Parallel()
	limits := ratelimit.Limits{
		Window: 5 * time.Hour, MaxTasks: 3, MaxTasksPerProject: 2, MaxConcurrent: 2, MaxConcurrentPerProject: 1,
		TurboDailyCap: 1,
	}
	full := []ratelimit.Start{{At: at(-1), Project: "b"}, {At: at(-4), Project: "c"}, {At: at(-2), Project: "d"}}
	ownFull := []ratelimit.Start{{At: at(-1), Project: "a"}, {At: at(-3), Project: "a"}}
	turbo := ratelimit.Turbo{Since: at(-1), Until: at(3)}

	for name, c := range map[string]struct {
		history     ratelimit.History
		skipWindows bool
		want        task.ReasonCode
		until       time.Time
		turbo       bool
	}{
		"nothing has started": {},
		"the window is full": {
			history: ratelimit.History{Starts: full}, want: task.ReasonWindow, until: at(1),
		},
		"the project's window is full": {
			history: ratelimit.History{Starts: ownFull}, want: task.ReasonProjectWindow, until: at(2),
		},
		"the later limit is named": {
			history: ratelimit.History{Starts: append(ownFull[:2:2], full[1])}, want: task.ReasonProjectWindow,
			until: at(2),
		},
		"a start leaves the window on time": {
			history: ratelimit.History{Starts: []ratelimit.Start{{At: at(-5), Project: "a"}, ownFull[0]}},
		},
		"starts in the future count": {
			history: ratelimit.History{Starts: []ratelimit.Start{{At: at(9), Project: "a"}, {At: at(8), Project: "a"}}},
			want:    task.ReasonProjectWindow, until: at(13),
		},
		"an order skips the windows": {history: ratelimit.History{Starts: full}, skipWindows: true},
		"an order needs a slot": {
			history: ratelimit.History{Running: []string{"b", "c"}}, skipWindows: true, want: task.ReasonConcurrency,
		},
		"the project's slots are in use": {
			history: ratelimit.History{Running: []string{"a"}}, want: task.ReasonConcurrency,
		},
		"turbo lifts the window":        {history: ratelimit.History{Starts: full, Turbo: turbo}, turbo: true},
		"turbo lifts the project's":     {history: ratelimit.History{Starts: ownFull, Turbo: turbo}, turbo: true},
		"turbo is not spent needlessly": {history: ratelimit.History{Turbo: turbo}},
		"turbo frees no slot": {
			history: ratelimit.History{Starts: full, Turbo: turbo, Running: []string{"a"}},
			want:    task.ReasonConcurrency,
		},
		"turbo expires": {
			history: ratelimit.History{Starts: full, Turbo: ratelimit.Turbo{Since: at(-4), Until: noon}},
			want:    task.ReasonWindow, until: at(1),
		},
		"turbo's cap frees first": {
			history: ratelimit.History{
				Starts: append(full[:3:3], ratelimit.Start{At: at(-23.5), Turbo: true}), Turbo: turbo,
			},
			want: task.ReasonWindow, until: at(0.5),
		},
	} {
		got := limits.Admit(ratelimit.Request{Project: "a", SkipWindows: c.skipWindows}, c.history, noon)
		if got.Admitted != (c.want == "") || got.Reason.Code != c.want || !got.Reason.Until.Equal(c.until) ||
			got.Turbo != c.turbo {
			t.Errorf("%s: got %+v, want %q until %v, turbo %t", name, got, c.want, c.until, c.turbo)
		}
	}
}

func TestBackoffDoublesWithJitterUpToItsMax(t *testing.T) {
	t.Parallel()
	backoff := ratelimit.Backoff{Initial: 10 * time.Minute, Max: 2 * time.Hour}
	for _, c := range []struct {
		failures int
		jitter   float64
		want     time.Duration
	}{
		{1, 0, 10 * time.Minute},
		{2, 0, 20 * time.Minute},
		{4, 0, 80 * time.Minute},
		{5, 0, 2 * time.Hour},
		{1, 0.5, 11 * time.Minute},
		{5, 0.5, 108 * time.Minute},
		{math.MaxInt, 0, 2 * time.Hour},
	} {
		if got := backoff.Delay(c.failures, c.jitter); got != c.want {
			t.Errorf("Delay(%d, %v) = %v, want %v", c.failures, c.jitter, got, c.want)
		}
	}
}

func TestEachWaitingTaskHasItsOwnTurn(t *testing.T) {
	t.Parallel()
	limits := ratelimit.Limits{Window: time.Hour, MaxTasks: 2, MaxTasksPerProject: 1}
	history := ratelimit.History{Starts: []ratelimit.Start{{At: at(-0.5), Project: "a"}, {At: noon, Project: "b"}}}
	var expected []ratelimit.Start
	for _, waiting := range []struct {
		project string
		want    time.Time
	}{{"a", at(0.5)}, {"a", at(1.5)}, {"c", at(1)}, {"c", at(2)}} {
		start := limits.NextStart(waiting.project, history, expected, noon)
		if expected = append(expected, start); !start.At.Equal(waiting.want) {
			t.Errorf("task %d, of %s: got %v, want %v", len(expected), waiting.project, start.At, waiting.want)
		}
	}
}

func TestTurboIsOfferedOnlyWhileItWouldHelp(t *testing.T) {
	t.Parallel()
	limits := ratelimit.Limits{Window: time.Hour, MaxTasks: 1, MaxTasksPerProject: 1, MaxConcurrent: 1, TurboDailyCap: 1}
	for wasTurbo, want := range map[bool]string{false: "`turbo on`", true: "Turbo has used up its 1 starts"} {
		history := ratelimit.History{Starts: []ratelimit.Start{{At: noon}, {At: at(-5), Turbo: wasTurbo}}}
		reason := limits.Admit(ratelimit.Request{}, history, noon).Reason
		if !strings.Contains(reason.Advised(), want) || (len(reason.Actions) == 0) != wasTurbo {
			t.Errorf("got %q, want %q", reason.Advised(), want)
		}
	}
}

func TestAHoldNamesTheHours(t *testing.T) {
	t.Parallel()
	hours := ratelimit.Hours{
		Start: 22 * time.Hour, End: 6 * time.Hour, Days: []time.Weekday{time.Monday, time.Friday}, Zone: time.UTC,
	}
	const want = "Work starts only from 22:00 to 06:00 UTC on Mon, Fri (autonomous.timeWindow)."
	if hold := hours.Hold(noon); hold.Text != want || !hold.Until.Equal(at(10)) || hours.Hold(at(11)).Code != "" {
		t.Errorf("got %+v", hold)
	}
}
