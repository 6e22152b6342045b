package runner_test

import (
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/runner"
)

func TestSundayIsAlsoSevenAndMayEndARange(t *testing.T) {
	t.Parallel()
	monday := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	for expression, want := range map[string]string{
		"0 6 * * 7": "Sun06", "0 6 * * 5-7": "Fri06 Sat06 Sun06", "0 6 * * FRI-Sun": "Fri06 Sat06 Sun06",
		"0 6 * * 1,7": "Mon06 Sun06", "0 6 * * 1-7/3": "Mon06 Thu06 Sun06", "0 6 * * 0-7/7": "Sun06",
		"CRON_TZ=europe/berlin 0 6 * * 7": "Sun05", "@Weekly": "Sun00",
	} {
		schedule, err := runner.ParseSchedule(expression)
		var firings []string
		for at := schedule.Next(monday); err == nil && at.Before(monday.AddDate(0, 0, 7)); at = schedule.Next(at) {
			firings = append(firings, at.UTC().Format("Mon15"))
		}
		if got := strings.Join(firings, " "); got != want {
			t.Errorf("%q: got %q (%v), want %q", expression, got, err, want)
		}
	}
	if _, err := runner.ParseSchedule("0 6 * * 8"); err == nil {
		t.Error("a week has no eighth day")
	}
}
