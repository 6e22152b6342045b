package ratelimit

import (
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

// Hours are the times of the week at which work may start, by the clock on the wall.
type Hours struct {
	// Start and End are offsets from midnight. If End is not after Start, the
	// span ends on the next day.
	Start, End time.Duration
	// Days are the weekdays on which a span begins. None means every day.
	Days []time.Weekday
	Zone *time.Location
}

// Hold returns why no work may start at now, or the zero reason.
func (h Hours) Hold(now time.Time) task.Reason {
	opensAt := h.OpensAt(now)
	if opensAt.IsZero() {
		return task.Reason{}
	}
	return task.Reason{
		Code: task.ReasonTimeWindow, Text: "Work starts only " + h.describe(opensAt) + " (autonomous.timeWindow).",
		Until: opensAt,
	}
}

// describe words the hours, as in "from 22:00 to 06:00 CET on Mon, Tue". at chooses the name of the zone.
func (h Hours) describe(at time.Time) string {
	clock := func(offset time.Duration) string { return time.Time{}.Add(offset).Format("15:04") }
	var parts, days []string
	if h.Start != 0 || h.End != 0 {
		parts = append(parts, "from "+clock(h.Start)+" to "+clock(h.End)+at.In(h.Zone).Format(" MST"))
	}
	for _, day := range h.Days {
		days = append(days, day.String()[:3])
	}
	if len(days) > 0 {
		parts = append(parts, "on "+strings.Join(days, ", "))
	}
	return strings.Join(parts, " ")
}

// OpensAt returns when work may next start, or the zero time if it may now.
func (h Hours) OpensAt(now time.Time) time.Time {
	if h.open(now) {
		return time.Time{}
	}
	// Stepping through the minutes is right across any change of daylight saving.
	// Two weeks hold a span even if such a change swallows one.
	at := now.Truncate(time.Minute)
	for end := at.Add(15 * Day); !h.open(at) && at.Before(end); {
		at = at.Add(time.Minute)
	}
	return at
}

func (h Hours) open(at time.Time) bool {
	local := at.In(h.Zone)
	hour, minute, _ := local.Clock()
	offset := time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute
	beginsOn := func(day time.Weekday) bool { return len(h.Days) == 0 || slices.Contains(h.Days, day) }
	today, yesterday := local.Weekday(), (local.Weekday()+6)%7
	if h.Start < h.End {
		return beginsOn(today) && offset >= h.Start && offset < h.End
	}
	return (beginsOn(today) && offset >= h.Start) || (beginsOn(yesterday) && offset < h.End)
}
