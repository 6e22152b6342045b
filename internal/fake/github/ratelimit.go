package fakegithub

import (
	"cmp"
	"net/http"
	"strconv"
	"time"
)

const hourlyLimit = 5000

// RateLimit describes how REST calls are refused.
type RateLimit struct {
	// Status is 403 or 429, since GitHub sends either. Zero is 403.
	Status int
	// Reset makes it the primary limit, which lifts at that time. Without it, it
	// is a secondary limit, which lasts until it is removed.
	Reset time.Time
	// RetryAfter is what a secondary limit asks for. Zero names no time.
	RetryAfter time.Duration
}

// SetRateLimit refuses REST calls as limit says. Nil ends that.
func (s *Server) SetRateLimit(limit *RateLimit) { s.update(func() { s.limit = limit }) }

// RateLimitUsed counts the REST calls that cost something: all that were let in,
// refusals too, but for those answered 304. At 5,000 the primary limit sets in.
func (s *Server) RateLimitUsed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used
}

// RenewRateLimit begins a new hour, in which nothing is used yet.
func (s *Server) RenewRateLimit() { s.update(func() { s.used = 0 }) }

// Calls counts every REST call, whatever its answer.
func (s *Server) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// charge needs the lock.
func (s *Server) charge() {
	if s.used++; s.used%hourlyLimit == 0 {
		s.limit = &RateLimit{Reset: time.Now().Add(time.Hour)}
	}
}

func (l *RateLimit) refuse(w http.ResponseWriter) {
	remaining, reset := "0", l.Reset
	body := errorBody{Message: "API rate limit exceeded for user ID 1."}
	if l.Reset.IsZero() {
		remaining, reset = "4000", time.Now().Add(time.Hour)
		body = errorBody{
			Message: "You have exceeded a secondary rate limit.",
			Docs:    "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits",
		}
	}
	w.Header().Set("X-Ratelimit-Limit", strconv.Itoa(hourlyLimit))
	w.Header().Set("X-Ratelimit-Remaining", remaining)
	w.Header().Set("X-Ratelimit-Reset", strconv.FormatInt(reset.Unix(), 10))
	if l.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(l.RetryAfter.Seconds())))
	}
	reply(w, cmp.Or(l.Status, http.StatusForbidden), body)
}
