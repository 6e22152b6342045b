package runner

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/openswarm/openswarm/pkg/timezone"
)

// Schedule says when something fires. The zero value never fires.
type Schedule struct {
	cron cron.Schedule
}

// ParseSchedule reads five cron fields or a descriptor such as "@every 30s",
// after an optional "CRON_TZ=Zone". It refuses an expression that never fires.
func ParseSchedule(expression string) (Schedule, error) {
	parsed, err := parseCron(strings.Fields(expression))
	if err != nil {
		return Schedule{}, fmt.Errorf("%q is not a usable cron expression: %w; "+
			"write five fields such as \"*/15 * * * *\", or a descriptor such as \"@every 30s\"", expression, err)
	}
	return Schedule{cron: parsed}, nil
}

func parseCron(fields []string) (cron.Schedule, error) {
	// The library panics on a zone with nothing after it.
	if len(fields) == 1 && strings.Contains(fields[0], "TZ=") {
		return nil, errors.New("it has only a time zone")
	}
	// The library would round these up, and fire every second.
	if n := len(fields); n >= 2 && fields[n-2] == "@every" {
		if every, err := time.ParseDuration(fields[n-1]); err == nil && every < time.Second {
			return nil, errors.New("the shortest interval is 1s")
		}
	}
	if len(fields) > 0 && strings.Contains(fields[0], "TZ=") {
		_, name, _ := strings.Cut(fields[0], "=")
		zone, err := timezone.Load(name)
		if err != nil {
			return nil, err
		}
		fields[0] = "CRON_TZ=" + zone.String()
	}
	if last := len(fields) - 1; last >= 4 {
		fields[last] = withSundayAsZero(fields[last])
	} else if last >= 0 && strings.HasPrefix(fields[last], "@") {
		fields[last] = strings.ToLower(fields[last])
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return nil, err
	}
	if parsed.Next(time.Now()).IsZero() {
		return nil, errors.New("it never fires")
	}
	return parsed, nil
}

// upToSunday matches a day of the week that is 7, or a range that ends on Sunday, with any step.
var upToSunday = regexp.MustCompile(`(?i)^(?:7|([0-7]|mon|tue|wed|thu|fri|sat)-(?:7|sun)(?:/([1-9]\d?))?)$`)

// withSundayAsZero rewrites the days of the week for the library. In cron, Sunday is also 7, and may end a range.
func withSundayAsZero(days string) string {
	var rewritten []string
	for part := range strings.SplitSeq(days, ",") {
		match := upToSunday.FindStringSubmatch(part)
		if match == nil {
			rewritten = append(rewritten, part)
			continue
		}
		first, err := strconv.Atoi(cmp.Or(match[1], "7"))
		if err != nil {
			first = slices.Index([]string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}, strings.ToLower(match[1]))
		}
		step, _ := strconv.Atoi(cmp.Or(match[2], "1")) // the pattern admits only digits
		for day := first; day <= 7; day += step {
			rewritten = append(rewritten, strconv.Itoa(day%7))
		}
	}
	return strings.Join(rewritten, ",")
}

// OnBothDays returns the schedule that fires only where the day of the month and the
// day of the week both match. In standard cron, either is enough.
func (s Schedule) OnBothDays() Schedule {
	spec, ok := s.cron.(*cron.SpecSchedule)
	if !ok {
		return s
	}
	both := *spec
	both.Dom |= 1 << 63 // the library's mark for a star, which has it ask for both
	return Schedule{cron: &both}
}

// everyHour is the hours of an expression that names none.
const everyHour = 1<<24 - 1

// Next returns the first firing after t, or the zero time if there is none.
// An expression without a zone of its own is read in the zone of t.
//
// A time of day fires exactly once across a change of daylight saving:
// at the change if the clock skips it, and the first time if the clock repeats it.
func (s Schedule) Next(t time.Time) time.Time {
	if s.cron == nil {
		return time.Time{}
	}
	spec, ok := s.cron.(*cron.SpecSchedule)
	if !ok || spec.Hour&everyHour == everyHour {
		return s.cron.Next(t)
	}
	zone := spec.Location
	if zone == time.Local {
		zone = t.Location()
	}
	onTheWall := *spec
	onTheWall.Location = time.UTC
	for wall := onTheWall.Next(wallTime(t, zone)); !wall.IsZero(); wall = onTheWall.Next(wall) {
		if at := firstShowing(wall, zone); at.After(t) {
			return at
		}
	}
	return time.Time{}
}

// wallTime returns what the zone's clocks show at t, as if that were UTC.
func wallTime(t time.Time, zone *time.Location) time.Time { return t.UTC().Add(offset(t, zone)) }

func offset(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// firstShowing returns when the zone's clocks first show wall, or jump over it.
func firstShowing(wall time.Time, zone *time.Location) time.Time {
	const day = 24 * time.Hour
	byOldOffset, byNewOffset := wall.Add(-offset(wall.Add(-day), zone)), wall.Add(-offset(wall.Add(day), zone))
	for _, at := range []time.Time{byOldOffset, byNewOffset} {
		if wallTime(at, zone).Equal(wall) {
			return at.In(zone)
		}
	}
	jump, _ := byOldOffset.In(zone).ZoneBounds()
	return jump
}
