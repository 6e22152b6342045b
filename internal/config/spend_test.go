package config_test

import (
	"slices"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/config"
)

func TestPricing(t *testing.T) {
	t.Parallel()
	const text = `pricing: {big: {input: 2, output: 10, cachedInput: 0.5, cacheWrite: 3}}`
	got := newFolder(t).mustLoad(t, text).Pricing["big"]
	if want := (config.Price{Input: 2, Output: 10, CachedInput: 0.5, CacheWrite: 3}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTimeWindow(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	hours := f.mustLoad(t, `autonomous: {timeWindow: {start: 22:00, end: 6:30, days: ["Fri-mon, wednesday"], timezone: Asia/Seoul}}`).Autonomous.TimeWindow.Hours
	days := []time.Weekday{time.Friday, time.Saturday, time.Sunday, time.Monday, time.Wednesday}
	if hours.Start != 22*time.Hour || hours.End != 390*time.Minute || !slices.Equal(hours.Days, days) || hours.Zone.String() != "Asia/Seoul" {
		t.Errorf("got %+v", hours)
	}
	for _, off := range []string{"", "autonomous: {timeWindow: {enabled: false, days: mon}}"} {
		if f.mustLoad(t, off).Autonomous.TimeWindow.Hours != nil {
			t.Errorf("%q turns the window on", off)
		}
	}
}
