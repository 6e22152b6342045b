package ratelimit_test

import (
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/ratelimit"
)

func TestUseOfBudget(t *testing.T) {
	t.Parallel()
	spends := []ratelimit.Spend{
		{At: at(-1), Project: "a", USD: 8},
		{At: at(-23), Project: "b", USD: 1},
		{At: at(-20), Project: "a", USD: 2},
		{At: at(-24), Project: "a", USD: 100},
		{At: at(0), Project: "b", USD: 9, ReservedUSD: 3},
	}
	for name, c := range map[string]struct {
		limit   float64
		project string
		free    float64
		spent   bool
		freesAt time.Time
	}{
		"room":                              {limit: 20, free: 6, freesAt: at(1)},
		"the rest is reserved":              {limit: 13, freesAt: at(1)},
		"spent":                             {limit: 11, spent: true, freesAt: at(1)},
		"overspent by more than the oldest": {limit: 10, spent: true, freesAt: at(4)},
		"a project's own":                   {limit: 12, project: "a", free: 2, freesAt: at(4)},
		"nothing spent":                     {limit: 5, project: "c", free: 5},
	} {
		use := ratelimit.UseOfBudget(c.limit, c.project, spends, noon)
		if use.FreeUSD() != c.free || use.Spent() != c.spent || !use.FreesAt.Equal(c.freesAt) {
			t.Errorf("%s: got %+v", name, use)
		}
	}
}

func TestHours(t *testing.T) {
	t.Parallel()
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	// In 2026, the 2nd of March is a Monday, and on the 29th the clocks skip from 02:00 to 03:00.
	march := func(day, hour, minute int) time.Time { return time.Date(2026, 3, day, hour, minute, 0, 0, berlin) }
	nights := ratelimit.Hours{
		Start: 22 * time.Hour, End: 6 * time.Hour, Days: []time.Weekday{time.Friday, time.Monday}, Zone: berlin,
	}
	early := ratelimit.Hours{Start: 150 * time.Minute, End: 5 * time.Hour, Zone: berlin}
	sundays := ratelimit.Hours{Days: []time.Weekday{time.Sunday}, Zone: berlin}
	for name, c := range map[string]struct {
		hours     ratelimit.Hours
		now, want time.Time
	}{
		"before it opens":                    {nights, march(2, 21, 59), march(2, 22, 0)},
		"as it opens":                        {nights, march(2, 22, 0), time.Time{}},
		"past midnight, on a day not listed": {nights, march(3, 5, 59), time.Time{}},
		"as it closes":                       {nights, march(3, 6, 0), march(6, 22, 0)},
		"early on a listed day":              {nights, march(2, 1, 0), march(2, 22, 0)},
		"a start that the clocks skip":       {early, march(29, 1, 0), march(29, 3, 0)},
		"whole days":                         {sundays, march(7, 23, 59), march(8, 0, 0)},
		"the end of a whole day":             {sundays, march(8, 23, 59), time.Time{}},
	} {
		if got := c.hours.OpensAt(c.now.UTC()); !got.Equal(c.want) {
			t.Errorf("%s: opens at %v, want %v", name, got, c.want)
		}
	}
}
