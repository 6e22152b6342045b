package runner

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // CRON_TZ must work on machines without a zone database

	"github.com/robfig/cron/v3"
)

// Schedule says when heartbeats fire. The zero value never fires.
type Schedule struct {
	cron cron.Schedule
}

// ParseSchedule reads five cron fields or a descriptor such as "@every 30s",
// after an optional "CRON_TZ=Zone". It refuses an expression that never fires.
func ParseSchedule(expression string) (Schedule, error) {
	parsed, err := parseCron(strings.Fields(expression))
	if err != nil {
		return Schedule{}, fmt.Errorf("%q is not a usable cron expression: %w; write five fields such as \"*/15 * * * *\", or a descriptor such as \"@every 30s\"", expression, err)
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
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return nil, err
	}
	if parsed.Next(time.Now()).IsZero() {
		return nil, errors.New("it never fires")
	}
	return parsed, nil
}

// Next returns the first firing after t, or the zero time if there is none.
func (s Schedule) Next(t time.Time) time.Time {
	if s.cron == nil {
		return time.Time{}
	}
	return s.cron.Next(t)
}
