package fakegithub

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"
)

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

type errorBody struct {
	Message string        `json:"message"`
	Errors  []errorDetail `json:"errors,omitempty"`
	Docs    string        `json:"documentation_url,omitempty"`
}

type errorDetail struct {
	Resource string `json:"resource"`
	Code     string `json:"code"`
	Field    string `json:"field,omitempty"`
	Message  string `json:"message,omitempty"`
}

// api puts the checks that every REST call passes in front of handle.
func (s *Server) api(handle func(w http.ResponseWriter, r *http.Request, fullName string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		fullName := r.PathValue("owner") + "/" + r.PathValue("name")
		_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		s.mu.Lock()
		down, authorized, limit, exists := s.apiDown, token == s.validToken, s.limit, s.repositories[fullName]
		s.mu.Unlock()
		switch {
		case down:
			http.Error(w, "<html><body>No server is available.</body></html>", http.StatusServiceUnavailable)
		case !authorized:
			reply(w, http.StatusUnauthorized, errorBody{Message: "Bad credentials"})
		case limit != nil && (limit.Reset.IsZero() || limit.Reset.After(time.Now())):
			limit.refuse(w)
		case !exists:
			reply(w, http.StatusNotFound, errorBody{Message: "Not Found"})
		default:
			handle(w, r, fullName)
		}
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
	w.Header().Set("X-Ratelimit-Limit", "5000")
	w.Header().Set("X-Ratelimit-Remaining", remaining)
	w.Header().Set("X-Ratelimit-Reset", strconv.FormatInt(reset.Unix(), 10))
	if l.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(l.RetryAfter.Seconds())))
	}
	reply(w, cmp.Or(l.Status, http.StatusForbidden), body)
}

func reply[Body errorBody | pullBody | []pullBody](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may be dead
}
