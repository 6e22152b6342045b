package api_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/forge/gitea/api"
)

func serve(t *testing.T, handler http.HandlerFunc) api.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return api.Client{URL: server.URL, Token: "token"}
}

// A proxy in front of Gitea can give answers that the real server in the other tests never does.
func TestEachAnswerIsClassified(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status int
		kind   codehost.ErrorKind
		words  string
	}{
		{http.StatusOK, codehost.Outage, "gitea.url"},
		{http.StatusFound, codehost.BadCredentials, "pointed elsewhere"},
		{http.StatusUnauthorized, codehost.BadCredentials, "gitea.token"},
		{http.StatusNotFound, codehost.NotFound, "name the token's user"},
		{http.StatusLocked, codehost.Refused, "423 Locked"},
		{http.StatusTooManyRequests, codehost.RateLimited, "rate limit"},
		{http.StatusBadGateway, codehost.Outage, "502"},
	} {
		client := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/api/v1/user" {
				t.Errorf("a redirect was followed to %s", r.URL)
			}
			w.Header().Set("Location", "/login")
			w.WriteHeader(c.status)
			fmt.Fprint(w, "<html>Sign in</html>")
		})
		_, err := client.Self(t.Context())
		failure, ok := errors.AsType[*codehost.Error](err)
		if !ok || failure.Kind != c.kind || !strings.Contains(failure.Message, c.words) {
			t.Fatalf("%d: got %#v, want the kind %d and %q", c.status, err, c.kind, c.words)
		}
		if failure.RetryAt.IsZero() == (c.kind == codehost.RateLimited) {
			t.Errorf("%d: got the time %v to try again", c.status, failure.RetryAt)
		}
	}
}

func TestAListIsWholeOrRefused(t *testing.T) {
	t.Parallel()
	for total, wantError := range map[int]bool{0: false, 7: false, 10_001: true} {
		client := serve(t, func(w http.ResponseWriter, r *http.Request) { // which gives one item a page, and no total
			if page, _ := strconv.Atoi(r.URL.Query().Get("page")); page <= total {
				fmt.Fprintf(w, "[%d]", page)
			} else {
				fmt.Fprint(w, "null")
			}
		})
		items, err := api.List[int](t.Context(), client, api.Call{Path: "/list?of=things", Purpose: "list things"})
		if wantError != codehost.IsKind(err, codehost.Refused) || (!wantError && len(items) != total) {
			t.Errorf("of %d items: got %d and %v", total, len(items), err)
		}
	}
}
