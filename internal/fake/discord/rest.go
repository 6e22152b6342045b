package fakediscord

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
)

// SetDenied takes the bot's permissions in its channel away, or gives them back.
func (s *Server) SetDenied(denied bool) { s.change(func() { s.denied = denied }) }

// SetHistoryDown has requests for history fail with a 503 while all else works, or ends that.
func (s *Server) SetHistoryDown(down bool) { s.change(func() { s.historyDown = down }) }

// RateLimitFor answers every post with a 429 for the given time, as when another client has used up the limit.
func (s *Server) RateLimitFor(duration time.Duration) {
	s.change(func() { s.limitedUntil = time.Now().Add(duration) })
}

// LimitPosts allows so many posts in each window to each channel or thread, and as
// many edits and new threads, and says so in the headers of each answer. Discord allows about five in five seconds; by
// default there is no limit.
func (s *Server) LimitPosts(posts int, window time.Duration) {
	s.change(func() { s.postLimit, s.postWindow = posts, window })
}

type bucket struct {
	used    int
	resetAt time.Time
}

// authorise applies what holds for every request of the bot's. The caller holds the lock.
func (s *Server) authorise(r *http.Request) *refusal {
	switch {
	case s.down:
		return &refusal{status: http.StatusServiceUnavailable}
	case r.Header.Get("Authorization") != "Bot "+s.Token:
		return &refusal{status: http.StatusUnauthorized, Message: "401: Unauthorized"}
	}
	return nil
}

// admit applies what holds for every request about a channel. The caller holds the lock.
func (s *Server) admit(r *http.Request) *refusal {
	channelID := r.PathValue("channel")
	switch refused := s.authorise(r); {
	case refused != nil:
		return refused
	case channelID != s.ChannelID && s.threads[channelID] == "":
		return unknown("Channel", 10003)
	case s.uninvited:
		return &refusal{status: http.StatusForbidden, Code: 50001, Message: "Missing Access"}
	case s.denied:
		return missingPermissions()
	}
	return nil
}

// admitWrite is admit for a write, which needs the given abilities and is rate limited.
func (s *Server) admitWrite(w http.ResponseWriter, r *http.Request, needs ...fakechat.Ability) *refusal {
	if refused := s.admit(r); refused != nil {
		return refused
	}
	if slices.ContainsFunc(needs, s.withholds) {
		return missingPermissions()
	}
	key := r.Pattern + r.PathValue("channel")
	s.buckets[key] = cmp.Or(s.buckets[key], &bucket{})
	return s.throttle(w.Header(), s.buckets[key])
}

// throttle counts a write against the rate limits. The caller holds the lock.
func (s *Server) throttle(header http.Header, b *bucket) *refusal {
	now := time.Now()
	wait := s.limitedUntil.Sub(now)
	if wait <= 0 && s.postLimit > 0 {
		if !now.Before(b.resetAt) {
			b.used, b.resetAt = 0, now.Add(s.postWindow)
		}
		b.used++
		if b.used > s.postLimit {
			wait = b.resetAt.Sub(now)
		}
		header.Set("X-RateLimit-Remaining", strconv.Itoa(max(s.postLimit-b.used, 0)))
		header.Set("X-RateLimit-Reset-After", fmt.Sprintf("%.3f", seconds(b.resetAt.Sub(now))))
	}
	if wait <= 0 {
		return nil
	}
	s.counts.RateLimited++
	header.Set("Retry-After", fmt.Sprintf("%.0f", math.Ceil(wait.Seconds())))
	return &refusal{
		status: http.StatusTooManyRequests, Message: "You are being rate limited.", RetryAfter: seconds(wait),
	}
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
		if s.historyDown {
			refused = &refusal{status: http.StatusServiceUnavailable}
		}
		for _, message := range s.messages {
			if id := snowflake(message.ID); message.ChannelID == r.PathValue("channel") && after < id && id < before {
				page = append(page, s.messageOnWire(message))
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
	limit = min(limit, len(page))
	if query.Has("after") {
		page = page[:limit]
	} else {
		page = page[len(page)-limit:]
	}
	slices.Reverse(page) // newest first, in either direction
	writeJSON(w, http.StatusOK, page)
}

func (s *Server) serveChannel(w http.ResponseWriter, r *http.Request) {
	respond(s, w, func() (wireChannel, *refusal) { return s.channel(r.PathValue("channel")), s.admit(r) })
}

// serveMember knows whoever has written a message.
func (s *Server) serveMember(w http.ResponseWriter, r *http.Request) {
	respond(s, w, func() (wireMember, *refusal) {
		user, found := s.members[r.PathValue("user")]
		if !found {
			return wireMember{}, cmp.Or(s.authorise(r), unknown("Member", 10007))
		}
		return wireMember{User: userOnWire(user), Roles: user.Roles}, s.authorise(r)
	})
}
