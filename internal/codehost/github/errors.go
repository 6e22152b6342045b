package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	gogithub "github.com/google/go-github/v60/github"

	"github.com/openswarm/openswarm/internal/codehost"
)

// secondaryLimitWait is what GitHub asks for where it names no time.
const secondaryLimitWait = time.Minute

// isWithheld reports whether GitHub took the token, but keeps something from it.
func isWithheld(err error) bool {
	return codehost.StatusOf(err) == http.StatusForbidden || codehost.StatusOf(err) == http.StatusNotFound
}

// fail turns err, which may be nil, into what the package promises, and obeys a rate limit.
func (r Repository) fail(ctx context.Context, c call, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	failure := r.classify(c, err)
	r.account.extendLimit(failure.RetryAt)
	return failure
}

func (r Repository) classify(c call, err error) *codehost.Error {
	if limit, ok := errors.AsType[*gogithub.RateLimitError](err); ok {
		if limit.Rate.Reset.IsZero() {
			return rateLimited(limit.Response)
		}
		// Where go-github foresees the refusal, it makes up a response without headers.
		return rateLimitedUntil(limit.Rate.Reset.Time)
	}
	if limit, ok := errors.AsType[*gogithub.AbuseRateLimitError](err); ok {
		return rateLimited(limit.Response)
	}
	refusal, ok := errors.AsType[*gogithub.ErrorResponse](err)
	if !ok {
		return Info.Errorf(codehost.Outage,
			"GitHub cannot be reached: %v. If this lasts, check the network and github.apiUrl.", err)
	}
	status := refusal.Response.StatusCode
	asksToWait := refusal.Response.Header.Get("Retry-After") != ""
	if status == http.StatusTooManyRequests || (status == http.StatusForbidden && asksToWait) {
		return rateLimited(refusal.Response)
	}

	reasons := []string{cmp.Or(refusal.Message, http.StatusText(status))}
	for _, detail := range refusal.Errors {
		reasons = append(reasons, cmp.Or(detail.Message, detail.Field+": "+detail.Code))
	}
	if r.name != "" {
		c.purpose += " in " + r.FullName()
	}
	attempt := fmt.Sprintf("%s (%d %s)", c.purpose, status, strings.Join(reasons, "; "))
	failure := &codehost.Error{Host: Info, Status: status}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden && !isAboutState(refusal.Message):
		failure.Kind = codehost.BadCredentials
		failure.Message = fmt.Sprintf("GitHub refused the token when asked to %s. "+
			"Put one that can %s in github.token.", attempt, c.needs)
	case status == http.StatusNotFound, status == http.StatusGone:
		failure.Kind = codehost.NotFound
		failure.Message = fmt.Sprintf("GitHub found nothing when asked to %s. "+
			"Check that it exists, and that github.token can %s there.", attempt, c.needs)
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		failure.Kind = codehost.Outage
		failure.Message = fmt.Sprintf("GitHub is failing (%d).", status)
	case status < http.StatusBadRequest:
		failure.Kind = codehost.Outage
		failure.Message = fmt.Sprintf("GitHub pointed elsewhere when asked to %s. Check github.apiUrl.", attempt)
	default:
		failure.Kind = codehost.Refused
		failure.Message = fmt.Sprintf("GitHub refused to %s.", attempt)
	}
	return failure
}

// isAboutState recognises a 403 that no other token would cure: a workflow run
// that is running or too old, or a locked conversation. Only its words tell.
func isAboutState(message string) bool {
	return strings.Contains(message, "workflow run") || strings.Contains(message, "already running") ||
		strings.Contains(message, "is locked")
}

func rateLimited(response *http.Response) *codehost.Error {
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		return rateLimitedUntil(time.Now().Add(time.Duration(seconds) * time.Second))
	}
	reset, err := strconv.ParseInt(response.Header.Get("X-Ratelimit-Reset"), 10, 64)
	if err == nil && response.Header.Get("X-Ratelimit-Remaining") == "0" {
		return rateLimitedUntil(time.Unix(reset, 0))
	}
	return rateLimitedUntil(time.Now().Add(secondaryLimitWait))
}

func rateLimitedUntil(retryAt time.Time) *codehost.Error {
	failure := Info.Errorf(codehost.RateLimited, "GitHub's rate limit is used up.")
	failure.RetryAt = retryAt
	return failure
}
