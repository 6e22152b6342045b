package config

import (
	"cmp"
	"strings"
	"time"

	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/timezone"
)

// TimeWindow is when work may start. It is on if it has hours or days.
type TimeWindow struct {
	Enabled  *bool     `yaml:"enabled"`
	Start    string    `yaml:"start"`
	End      string    `yaml:"end"`
	Days     OneOrMany `yaml:"days"`
	Timezone string    `yaml:"timezone"`

	// Hours is what the other fields mean. It is nil if the window is off.
	Hours *ratelimit.Hours `yaml:"-"`
}

// Digest is the daily summary.
type Digest struct {
	Enabled  bool   `yaml:"enabled"`
	Schedule string `yaml:"schedule"`
	Timezone string `yaml:"timezone"`
}

func (r *reader) validateTimes() {
	digest := r.cfg.Autonomous.Digest
	r.validateSchedule("autonomous.digest.schedule", digest.Schedule)
	if _, err := timezone.Load(digest.Timezone); err != nil {
		r.fail("autonomous.digest.timezone", "%v", err)
	}

	const key = "autonomous.timeWindow"
	window := &r.cfg.Autonomous.TimeWindow
	zone, err := timezone.Load(window.Timezone)
	if err != nil {
		r.fail(key+".timezone", "%v", err)
	}
	if (window.Start == "") != (window.End == "") {
		r.fail(key, "set both start and end, or neither for whole days")
	}
	hours := &ratelimit.Hours{
		Start: r.readClock(key+".start", window.Start), End: r.readClock(key+".end", window.End), Zone: zone,
	}
	for _, days := range window.Days {
		hours.Days = append(hours.Days, r.readDays(key+".days", days)...)
	}
	switch set := window.Start != "" || len(window.Days) > 0; {
	case window.Enabled != nil && !*window.Enabled:
	case set:
		window.Hours = hours
	case r.lines[key] > 0:
		r.warn(key, "has no effect without start and end, or days")
	}
}

func (r *reader) readClock(key, text string) time.Duration {
	if text == "" || text == "24:00" {
		return 0
	}
	clock, err := time.Parse("15:04", text)
	if err != nil {
		r.fail(key, "want a time such as 22:00, not %q", text)
	}
	return time.Duration(clock.Hour())*time.Hour + time.Duration(clock.Minute())*time.Minute
}

// readDays reads days and ranges of them, such as "mon-fri, Sunday".
func (r *reader) readDays(key, text string) []time.Weekday {
	var days []time.Weekday
	for part := range strings.SplitSeq(text, ",") {
		from, to, _ := strings.Cut(part, "-")
		first, last := weekday(from), weekday(cmp.Or(to, from))
		if first < 0 || last < 0 {
			r.fail(key, "want days such as mon, saturday or mon-fri, not %q", text)
			return nil
		}
		for ; first != last; first = (first + 1) % 7 {
			days = append(days, first)
		}
		days = append(days, last)
	}
	return days
}

// weekday returns the day that name spells out or shortens to three letters or more, or -1 if there is none.
func weekday(name string) time.Weekday {
	name = strings.ToLower(strings.TrimSpace(name))
	for day := range time.Weekday(7) {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), name) {
			return day
		}
	}
	return -1
}
