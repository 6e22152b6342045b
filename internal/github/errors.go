package github

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	gogithub "github.com/google/go-github/v60/github"
)

// secondaryLimitWait is what GitHub asks for where it names no time.
const secondaryLimitWait = time.Minute

var errNoPullRequest = errors.New("the answer held no pull request")

// ErrorKind says what to do about an [Error].
type ErrorKind int

// The kinds of error.
const (
	Outage         ErrorKind = iota // try again
	RateLimited                     // try again at RetryAt
	BadCredentials                  // try again once the token is replaced
	Refused                         // the same request will never work
)

// Error is a request that failed.
type Error struct {
	Kind    ErrorKind
	Message string
	RetryAt time.Time
}

func (e *Error) Error() string { return e.Message }

func (r Repository) classify(err error) *Error {
	if limit, ok := errors.AsType[*gogithub.RateLimitError](err); ok {
		return rateLimited(limit.Response)
	}
	if limit, ok := errors.AsType[*gogithub.AbuseRateLimitError](err); ok {
		return rateLimited(limit.Response)
	}
	refusal, ok := errors.AsType[*gogithub.ErrorResponse](err)
	if !ok {
		return &Error{Kind: Outage, Message: fmt.Sprintf("GitHub cannot be reached: %v. If this lasts, check the network and github.apiUrl.", err)}
	}

	reasons := []string{refusal.Message}
	for _, detail := range refusal.Errors {
		reasons = append(reasons, cmp.Or(detail.Message, detail.Field+": "+detail.Code))
	}
	said := strings.Join(reasons, "; ")
	switch status := refusal.Response.StatusCode; {
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && refusal.Response.Header.Get("Retry-After") != "":
		return rateLimited(refusal.Response)
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusNotFound:
		return &Error{Kind: BadCredentials, Message: fmt.Sprintf(
			"GitHub refused the token (%d %s). Put one that can write contents and pull requests of %s/%s in github.token.", status, said, r.Owner, r.Name)}
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		return &Error{Kind: Outage, Message: fmt.Sprintf("GitHub is failing (%d).", status)}
	default:
		return &Error{Kind: Refused, Message: fmt.Sprintf("GitHub refused the pull request (%d %s).", status, said)}
	}
}

func rateLimited(response *http.Response) *Error {
	limited := &Error{Kind: RateLimited, Message: "GitHub's rate limit is used up.", RetryAt: time.Now().Add(secondaryLimitWait)}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		limited.RetryAt = time.Now().Add(time.Duration(seconds) * time.Second)
	} else if reset, err := strconv.ParseInt(response.Header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && response.Header.Get("X-Ratelimit-Remaining") == "0" {
		limited.RetryAt = time.Unix(reset, 0)
	}
	return limited
}
