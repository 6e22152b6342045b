package linear

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/Khan/genqlient/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

// Error is how every method of a [Client] fails, unless its context has ended or its [TokenSource] fails.
type Error struct {
	Kind    ErrorKind
	Message string
	// RetryAt is when the limit resets, for [RateLimited].
	RetryAt time.Time
}

func (e *Error) Error() string { return "linear: " + e.Message }

// ErrorKind says what can be done about an [Error].
type ErrorKind string

// The kinds of error.
const (
	BadCredentials ErrorKind = "bad_credentials"
	RateLimited    ErrorKind = "rate_limited"
	Outage         ErrorKind = "outage" // try again; a write may have landed all the same
	NotFound       ErrorKind = "not_found"
	Refused        ErrorKind = "refused" // invalid, or more than the key may do
)

// The bounds on the wait after a rate limit, whatever the two clocks say, and the
// wait if Linear names none. Its allowances are hourly.
const (
	shortestWait = time.Second
	longestWait  = time.Hour
	unstatedWait = time.Minute
)

// classify sorts a failed request. What it does not know is an outage, so that
// no write is given up over a proxy's error page.
func classify(err error, header http.Header, now time.Time) *Error {
	status, message := http.StatusOK, err.Error()
	problems, _ := errors.AsType[gqlerror.List](err)
	if reply, ok := errors.AsType[*graphql.HTTPError](err); ok {
		status, problems = reply.StatusCode, reply.Response.Errors
		message = fmt.Sprintf("HTTP %d %s", status, http.StatusText(status))
	}
	kind := Outage
	if len(problems) > 0 && problems[0] != nil && problems[0].Extensions != nil {
		kind, message = kindOf(problems[0]), problems[0].Message
		if detail := extension(problems[0], "userPresentableMessage"); detail != "" && detail != message {
			message += ": " + detail
		}
	}

	switch {
	case kind == RateLimited || status == http.StatusTooManyRequests:
		return &Error{Kind: RateLimited, Message: message, RetryAt: resetTime(header, now)}
	case status == http.StatusUnauthorized:
		kind = BadCredentials
	case status >= http.StatusInternalServerError:
		kind = Outage
	}
	return &Error{Kind: kind, Message: message}
}

func kindOf(problem *gqlerror.Error) ErrorKind {
	if strings.HasPrefix(problem.Message, "Entity not found") {
		return NotFound
	}
	byType := map[string]ErrorKind{
		"ratelimited": RateLimited, "authentication error": BadCredentials, "invalid input": Refused,
		"forbidden": Refused, "feature not accessible": Refused, "usage limit exceeded": Refused,
	}
	byCode := map[string]ErrorKind{
		"RATELIMITED": RateLimited, "AUTHENTICATION_ERROR": BadCredentials, "INPUT_ERROR": Refused,
		"FORBIDDEN": Refused, "GRAPHQL_VALIDATION_FAILED": Refused,
	}
	return cmp.Or(byCode[extension(problem, "code")], byType[extension(problem, "type")], Outage)
}

func extension(problem *gqlerror.Error, name string) string {
	text, _ := problem.Extensions[name].(string)
	return text
}

// resetTime returns when the allowance that ran out is back.
func resetTime(header http.Header, now time.Time) time.Time {
	// Points can run short without reaching zero, so they are the cause unless a count did.
	allowance := "Complexity"
	for _, counted := range []string{"Endpoint-Requests", "Requests"} {
		if header.Get("X-RateLimit-"+counted+"-Remaining") == "0" {
			allowance = counted
		}
	}
	wait := unstatedWait
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if millis, err := strconv.ParseInt(header.Get("X-RateLimit-"+allowance+"-Reset"), 10, 64); err == nil {
		wait = time.UnixMilli(millis).Sub(now)
	}
	// Without its monotonic reading, the time also passes while a laptop sleeps.
	return now.Round(0).Add(min(max(wait, shortestWait), longestWait))
}

func isKind(err error, kind ErrorKind) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Kind == kind
}

// classifyStatus sorts a failed request that was not for the GraphQL endpoint.
func classifyStatus(response *http.Response) *Error {
	status := response.StatusCode
	failure := &Error{Kind: Outage, Message: fmt.Sprintf("HTTP %d %s", status, http.StatusText(status))}
	switch status {
	case http.StatusUnauthorized:
		failure.Kind = BadCredentials
	case http.StatusTooManyRequests:
		failure.Kind, failure.RetryAt = RateLimited, resetTime(response.Header, time.Now())
	}
	return failure
}
