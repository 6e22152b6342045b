package runner_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/runner"
)

func TestParseSchedule(t *testing.T) {
	t.Parallel()
	for expression, want := range map[string]time.Duration{
		"CRON_TZ=UTC */15 * * * *": 15 * time.Minute, " @every  30s ": 30 * time.Second, "CRON_TZ=Asia/Seoul\t0 22 * * *": time.Hour,
	} {
		schedule, err := runner.ParseSchedule(expression)
		if got := schedule.Next(now).Sub(now); err != nil || got != want {
			t.Errorf("%q next fires in %v (%v), want %v", expression, got, err, want)
		}
	}
	for _, expression := range []string{"", "*/15", "0 0 30 2 *", ", * * * *", "* * * * * *", "61 * * * *", "TZ=UTC", "CRON_TZ=UTC ", "@every 0s", "@every -1m", "@reboot"} {
		if _, err := runner.ParseSchedule(expression); err == nil || !strings.Contains(err.Error(), "five fields") {
			t.Errorf("%q: got %v, want an error that says what to write", expression, err)
		}
	}
}

// heart runs a heartbeat on the fake clock of a synctest bubble.
type heart struct {
	mu      sync.Mutex
	pace    runner.Pace
	changed chan struct{}
	// beats are minutes since the start.
	beats []int
}

func startHeart(t *testing.T, enabled bool, beatTakes time.Duration) *heart {
	t.Helper()
	schedule, err := runner.ParseSchedule("CRON_TZ=UTC */15 * * * *")
	if err != nil {
		t.Fatal(err)
	}
	h, start := &heart{pace: runner.Pace{Enabled: enabled, Schedule: schedule}, changed: make(chan struct{})}, time.Now()
	go runner.Heartbeat{
		Pace: func(context.Context) (runner.Pace, <-chan struct{}) {
			h.mu.Lock()
			defer h.mu.Unlock()
			pace := h.pace
			h.pace.Requested = false
			return pace, h.changed
		},
		Beat: func(ctx context.Context) {
			h.mu.Lock()
			h.beats = append(h.beats, int(time.Since(start).Minutes()))
			h.mu.Unlock()
			select {
			case <-ctx.Done():
			case <-time.After(beatTakes):
			}
		},
	}.Run(t.Context())
	return h
}

func (h *heart) change(edit func(*runner.Pace)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	edit(&h.pace)
	close(h.changed)
	h.changed = make(chan struct{})
}

func (h *heart) expect(t *testing.T, want ...int) {
	t.Helper()
	synctest.Wait()
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Equal(h.beats, want) {
		t.Errorf("beats at minutes %v, want %v", h.beats, want)
	}
}

func request(pace *runner.Pace) { pace.Requested = true }

func TestHeartbeatFiresAtStartOnScheduleAndOnRequest(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := startHeart(t, true, 0)
		time.Sleep(20 * time.Minute)
		h.change(request)
		time.Sleep(20 * time.Minute)
		h.expect(t, 0, 15, 20, 30)
	})
}

func TestHeartbeatsNeverOverlap(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := startHeart(t, true, 20*time.Minute)
		time.Sleep(35 * time.Minute)
		h.change(request)
		time.Sleep(45 * time.Minute)
		h.expect(t, 0, 30, 50, 75)
	})
}

func TestAStoppedHeartbeatFiresOnlyOnRequest(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := startHeart(t, false, 0)
		time.Sleep(40 * time.Minute)
		h.change(request)
		time.Sleep(40 * time.Minute)
		h.expect(t, 40)
	})
}

func TestTurboQuickensTheHeartbeatUntilItExpires(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := startHeart(t, true, 0)
		h.change(func(pace *runner.Pace) {
			pace.Turbo, pace.TurboEvery = ratelimit.Turbo{Since: time.Now(), Until: time.Now().Add(22 * time.Minute)}, 5*time.Minute
		})
		time.Sleep(50 * time.Minute)
		h.expect(t, 0, 5, 10, 15, 20, 30, 45)
	})
}
