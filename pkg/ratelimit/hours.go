package ratelimit

import (
	"slices"
	"time"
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
