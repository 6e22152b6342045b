package linear_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/linear"
)

func failureOf(t *testing.T, err error) *linear.Error {
	t.Helper()
	failure, ok := errors.AsType[*linear.Error](err)
	if !ok {
		t.Fatalf("got %v, want a *linear.Error", err)
	}
	return failure
}

// failAgainst returns how listing issues fails on a server that always gives one reply.
func failAgainst(t *testing.T, status int, header map[string]string, body string) *linear.Error {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for name, value := range header {
			w.Header().Set(name, value)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	defer server.Close()
	_, err := linear.NewClient(linear.Config{URL: server.URL}).OpenIssues(t.Context(), []string{"team"})
	return failureOf(t, err)
}

func problem(message, extensions string) string {
	return fmt.Sprintf(`{"data": null, "errors": [{"message": %q, "extensions": {%s}}]}`, message, extensions)
}

func TestFailuresAreClassified(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		status int
		body   string
		want   linear.ErrorKind
	}{
		"a bad key":           {400, problem("No", `"type": "authentication error"`), linear.BadCredentials},
		"a bare 401":          {401, "", linear.BadCredentials},
		"a limit by code":     {400, problem("Slow down", `"code": "RATELIMITED"`), linear.RateLimited},
		"a limit by type":     {200, problem("Slow down", `"type": "ratelimited"`), linear.RateLimited},
		"a bare 429":          {429, "", linear.RateLimited},
		"a missing entity":    {200, problem("Entity not found: Issue", `"code": "INPUT_ERROR"`), linear.NotFound},
		"a complex query":     {400, problem("Query too complex", `"code": "INPUT_ERROR"`), linear.Refused},
		"a missing right":     {200, problem("No", `"type": "forbidden"`), linear.Refused},
		"a lock timeout":      {200, problem("Busy", `"type": "lock timeout"`), linear.Outage},
		"a server error":      {500, problem("Oops", `"type": "invalid input"`), linear.Outage},
		"a proxy's 404":       {404, "<html>", linear.Outage},
		"a login page":        {200, "<html>", linear.Outage},
		"no data":             {200, "{}", linear.Outage},
		"null data":           {200, `{"data": null}`, linear.Outage},
		"a cursor that stays": {200, `{"data": {"issues": {"nodes": [], "pageInfo": {"hasNextPage": true, "endCursor": "a"}}}}`, linear.Outage},
	} {
		if got := failAgainst(t, test.status, nil, test.body); got.Kind != test.want {
			t.Errorf("%s: got %+v, want %s", name, got, test.want)
		}
	}
	if got := failAgainst(t, http.StatusTemporaryRedirect, map[string]string{"Location": "/elsewhere"}, ""); got.Message != "HTTP 307 Temporary Redirect" {
		t.Errorf("a redirect: got %+v, want it not followed", got)
	}
}

func TestARateLimitNamesItsReset(t *testing.T) {
	t.Parallel()
	in := func(wait time.Duration) string { return fmt.Sprint(time.Now().Add(wait).UnixMilli()) }
	allowances := func(requestsLeft string) map[string]string {
		return map[string]string{
			"X-RateLimit-Requests-Remaining": requestsLeft, "X-RateLimit-Requests-Reset": in(10 * time.Minute),
			"X-RateLimit-Complexity-Remaining": "12", "X-RateLimit-Complexity-Reset": in(20 * time.Minute),
		}
	}
	for name, test := range map[string]struct {
		header map[string]string
		want   time.Duration
	}{
		"no requests left": {allowances("0"), 10 * time.Minute},
		"too few points":   {allowances("900"), 20 * time.Minute},
		"Retry-After":      {map[string]string{"Retry-After": "300"}, 5 * time.Minute},
		"no header":        {nil, time.Minute},
		"a clock far off":  {map[string]string{"X-RateLimit-Complexity-Reset": in(48 * time.Hour)}, time.Hour},
	} {
		if got := time.Until(failAgainst(t, http.StatusTooManyRequests, test.header, "").RetryAt); (got - test.want).Abs() > 20*time.Second {
			t.Errorf("%s: got a wait of %v, want %v", name, got, test.want)
		}
	}
}

func TestNoRequestIsMadeUntilALimitResets(t *testing.T) {
	f := setup(t)
	f.server.RateLimit(time.Now().Add(time.Second))
	var limit *linear.Error
	for range 3 {
		limit = failureOf(t, f.client.Move(t.Context(), "issue", "state"))
	}
	if limit.Kind != linear.RateLimited || f.server.Requests() != 1 {
		t.Fatalf("got %+v after %d requests, want a rate limit after one", limit, f.server.Requests())
	}
	<-time.After(time.Until(limit.RetryAt))
	if got := f.team("ENG").Key; got != "ENG" {
		t.Errorf("after the reset, got the team %q", got)
	}
}

func TestAnEndedContextIsNoOutage(t *testing.T) {
	f := setup(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.client.Teams(ctx, []string{"ENG"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}
