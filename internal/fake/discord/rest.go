package fakediscord

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// SetDenied takes the bot's permissions in its channel away, or gives them back.
func (s *Server) SetDenied(denied bool) { s.change(func() { s.denied = denied }) }

// RateLimitFor answers every post with a 429 for the given time, as when another client has used up the limit.
func (s *Server) RateLimitFor(duration time.Duration) {
	s.change(func() { s.limitedUntil = time.Now().Add(duration) })
}

// LimitPosts allows so many posts in each window, and says so in the headers of
// each answer. Discord allows about five in five seconds; by default there is no limit.
func (s *Server) LimitPosts(posts int, window time.Duration) {
	s.change(func() { s.bucket = bucket{limit: posts, window: window} })
}

type bucket struct {
	limit, used int
	window      time.Duration
	resetAt     time.Time
}

// admit applies what holds for every request about a channel. The caller holds the lock.
func (s *Server) admit(r *http.Request) *refusal {
	switch {
	case s.down:
		return &refusal{status: http.StatusServiceUnavailable}
	case r.Header.Get("Authorization") != "Bot "+s.Token:
		return &refusal{status: http.StatusUnauthorized, Message: "401: Unauthorized"}
	case r.PathValue("channel") != s.ChannelID:
		return &refusal{status: http.StatusNotFound, Code: 10003, Message: "Unknown Channel"}
	case s.denied:
		return &refusal{status: http.StatusForbidden, Code: 50013, Message: "Missing Permissions"}
	}
	return nil
}

// throttle counts a post against the rate limits. The caller holds the lock.
func (s *Server) throttle(header http.Header) *refusal {
	now, b := time.Now(), &s.bucket
	wait := s.limitedUntil.Sub(now)
	if wait <= 0 && b.limit > 0 {
		if !now.Before(b.resetAt) {
			b.used, b.resetAt = 0, now.Add(b.window)
		}
		if b.used++; b.used > b.limit {
			wait = b.resetAt.Sub(now)
		}
		header.Set("X-RateLimit-Remaining", strconv.Itoa(max(b.limit-b.used, 0)))
		header.Set("X-RateLimit-Reset-After", fmt.Sprintf("%.3f", seconds(b.resetAt.Sub(now))))
	}
	if wait <= 0 {
		return nil
	}
	s.counts.RateLimited++
	header.Set("Retry-After", fmt.Sprintf("%.0f", math.Ceil(wait.Seconds())))
	return &refusal{status: http.StatusTooManyRequests, Message: "You are being rate limited.", RetryAfter: seconds(wait)}
}

// seconds rounds up, with a millisecond to spare for clients that round down.
func seconds(duration time.Duration) float64 { return float64(duration.Milliseconds()+2) / 1000 }

func (s *Server) serveHistory(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "50"))
	before, after := cmp.Or(snowflake(query.Get("before")), math.MaxInt64), snowflake(query.Get("after"))

	var refused *refusal
	page := []wireMessage{}
	s.change(func() {
		refused = s.admit(r)
		for _, message := range s.messages {
			if id := snowflake(message.ID); message.ChannelID == s.ChannelID && after < id && id < before {
				page = append(page, message.wire())
			}
		}
	})
	if refused == nil && (err != nil || limit < 1 || limit > 100) {
		refused = invalidBody()
	}
	if refused != nil {
		refused.write(w)
		return
	}
	if limit = min(limit, len(page)); query.Has("after") {
		page = page[:limit]
	} else {
		page = page[len(page)-limit:]
	}
	slices.Reverse(page) // newest first, in either direction
	writeJSON(w, http.StatusOK, page)
}
