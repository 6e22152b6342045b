package linear

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/internal/tracker"
)

type fixture struct {
	*fakelinear.Server

	t   *testing.T
	cfg Config
}

func withKey(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	server := fakelinear.New(t)
	return &fixture{server, t, Config{APIKey: config.Secret(server.APIKey), APIURL: server.URL, Teams: config.OneOrMany{"ENG"}}}
}

// withApp allows ada, and has no key.
func withApp(t *testing.T, sessions bool) *fixture {
	t.Helper()
	f := withKey(t)
	f.EnableApp(sessions)
	f.cfg.APIKey, f.cfg.App = "", App{f.ClientID, config.Secret(f.ClientSecret)}
	f.cfg.AllowedUsers = config.OneOrMany{"ADA@example.com"}
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (f *fixture) fails(err error, final bool, text string) {
	f.t.Helper()
	if failure, ok := errors.AsType[*tracker.Error](err); !ok || failure.Final != final || !strings.Contains(failure.Text, text) {
		f.t.Errorf("got %#v, want Final %t and %q", err, final, text)
	}
}

// read uses a new tracker, as after a restart.
func (f *fixture) read(id string) tracker.Issue {
	f.t.Helper()
	issues, err := New(f.cfg).Issues(f.t.Context(), []string{id})
	f.must(err)
	return issues[0]
}

// requestsOf returns how many requests call makes.
func (f *fixture) requestsOf(what string, call func()) int {
	f.t.Helper()
	requests, points := f.Requests(), f.Points()
	call()
	f.t.Logf("%s: %d requests, %.0f points", what, f.Requests()-requests, f.Points()-points)
	return f.Requests() - requests
}
