package fakelinear

import (
	"math"
	"net/http"
	"strconv"
	"time"
)

// allowance is what one user may spend in an hour.
type allowance struct{ requests, points bucket }

// bucket refills steadily, to its limit in an hour.
type bucket struct {
	limit, left float64
	at          time.Time
}

func newAllowance(requests, points float64) *allowance {
	now := time.Now()
	return &allowance{bucket{requests, requests, now}, bucket{points, points, now}}
}

// SetAllowance gives the key and the app a full hourly allowance each, of this size. They start with Linear's own.
func (s *Server) SetAllowance(requests, points float64) {
	s.update(func() {
		for user := range s.allowances {
			s.allowances[user] = newAllowance(requests, points)
		}
	})
}

// Points adds up the complexity of all the requests that were charged.
func (s *Server) Points() float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.points
}

// charge takes a request out of the user's allowance or refuses it, and says in header what is left.
func (s *Server) charge(header http.Header, user string, points float64) *failure {
	a := s.allowances[user]
	a.requests.refill()
	a.points.refill()
	failed := rateLimited()
	if a.requests.left >= 1 && a.points.left >= points {
		a.requests.left--
		a.points.left -= points
		s.points += points
		failed = nil
	}
	header.Set("X-Complexity", strconv.Itoa(int(math.Ceil(points))))
	a.requests.describe(header, "X-RateLimit-Requests-")
	a.points.describe(header, "X-RateLimit-Complexity-")
	return failed
}

func (b *bucket) refill() {
	now := time.Now()
	b.left, b.at = min(b.limit, b.left+b.limit*now.Sub(b.at).Hours()), now
}

func (b *bucket) describe(header http.Header, prefix string) {
	fullAt := b.at.Add(time.Duration((1 - b.left/b.limit) * float64(time.Hour)))
	header.Set(prefix+"Limit", strconv.Itoa(int(b.limit)))
	header.Set(prefix+"Remaining", strconv.Itoa(int(b.left)))
	header.Set(prefix+"Reset", strconv.FormatInt(fullAt.UnixMilli(), 10))
}

func rateLimited() *failure {
	return &failure{http.StatusBadRequest, "ratelimited", "RATELIMITED", "Rate limit exceeded"}
}
