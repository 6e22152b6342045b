package control

import (
	"strconv"
	"strings"
	"time"

	"github.com/openswarm/openswarm/pkg/ratelimit"
)

// ParseSince returns when a period began. The text is a span before now, such as "7d" or "12h", or a date.
func ParseSince(text string, now time.Time) (time.Time, error) {
	if date, err := time.ParseInLocation(time.DateOnly, text, time.Local); err == nil {
		return date, nil
	}
	period := strings.ToLower(text)
	if number, inDays := strings.CutSuffix(period, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil && days > 0 {
			return now.Add(-time.Duration(days) * ratelimit.Day), nil
		}
	}
	if span, err := time.ParseDuration(period); err == nil && span > 0 {
		return now.Add(-span), nil
	}
	return time.Time{}, Invalid("%q is no period; write one such as 7d or 12h, or a date such as 2026-01-31", text)
}
