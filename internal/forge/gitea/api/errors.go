package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
)

// Scopes are the scopes that a token needs.
const Scopes = "write:repository, write:issue, read:organization and read:user"

// Gitea has no rate limit of its own, but a proxy in front of it may. These bound the wait that one asks for.
const unstatedWait, longestWait = time.Minute, time.Hour

// unreachable returns the error for a request that got no usable answer.
func unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return Info.Errorf(codehost.Outage,
		"Gitea cannot be reached: %v. If this lasts, check the network and gitea.url.", err)
}

// classify returns the error for an answer that is no success. said is the server's own message.
func classify(call Call, response *http.Response, said string) *codehost.Error {
	status := response.StatusCode
	attempt := fmt.Sprintf("%s (%d %.300s)", call.Purpose, status, cmp.Or(said, http.StatusText(status)))
	failure := &codehost.Error{Host: Info, Status: status}
	switch {
	case status == http.StatusTooManyRequests:
		wait := unstatedWait
		if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
			wait = min(time.Duration(seconds)*time.Second, longestWait)
		}
		failure.Kind, failure.Status, failure.RetryAt = codehost.RateLimited, 0, time.Now().Add(wait)
		failure.Message = "Gitea's rate limit is used up."
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		failure.Kind = codehost.BadCredentials
		failure.Message = fmt.Sprintf("Gitea refused the token when asked to %s. "+
			"Put one in gitea.token that has the scopes %s, and whose user has write access.", attempt, Scopes)
	case status == http.StatusNotFound:
		failure.Kind = codehost.NotFound
		failure.Message = fmt.Sprintf("Gitea found nothing when asked to %s. "+
			"Check that it exists, and that the user of gitea.token can see it.", attempt)
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		failure.Kind, failure.Message = codehost.Outage, fmt.Sprintf("Gitea is failing (%d).", status)
	case status < http.StatusBadRequest:
		failure.Kind = codehost.BadCredentials
		failure.Message = fmt.Sprintf("Gitea pointed elsewhere when asked to %s. Check gitea.url. "+
			"If the repository was renamed, use its new name in gitea.repos and in the checkout's origin.", attempt)
	default:
		failure.Kind, failure.Message = codehost.Refused, fmt.Sprintf("Gitea refused to %s.", attempt)
	}
	return failure
}
