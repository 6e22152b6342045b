package github_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	"github.com/openswarm/openswarm/internal/github"
)

// fixture has the repository acme/api, where fix and other are ahead of main.
type fixture struct {
	*fakegithub.Server
	origin     *fakegithub.Repository
	repository github.Repository
}

func setUp(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", `git init -qb main
		commit() { git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m "$1"; }
		commit base; git branch empty; git switch -qc fix; commit fix; git branch other`)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	server := fakegithub.New(t)
	origin := server.CreateRepository("acme/api", cmd.Dir)
	return fixture{server, origin, findRepository(t, server.APIURL, server.Token, origin.CloneURL)}
}

func newClient(t *testing.T, apiURL string, token func() string) *github.Client {
	t.Helper()
	client, err := github.NewClient(apiURL, token)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func findRepository(t *testing.T, apiURL, token, origin string) github.Repository {
	t.Helper()
	repository, ok := newClient(t, apiURL, func() string { return token }).Repository(origin)
	if !ok {
		t.Fatalf("%s is not on GitHub", origin)
	}
	return repository
}

var fix = github.PullRequest{Head: "fix", Base: "main", Title: `Fix "it" 修正`, Body: "Line one\n<b>two</b>"}

func wantError(t *testing.T, err error, kind github.ErrorKind, words string) *github.Error {
	t.Helper()
	failure, ok := errors.AsType[*github.Error](err)
	if !ok || failure.Kind != kind || !strings.Contains(failure.Message, words) {
		t.Fatalf("got %#v, want an error of kind %d that says %q", err, kind, words)
	}
	return failure
}

func TestRepository(t *testing.T) {
	client := newClient(t, "https://git.example.com:8443/api/v3", func() string { return "token" })
	for origin, want := range map[string]string{
		"https://github.com/acme/api":                "acme/api",
		"https://user:secret@GitHub.com/acme/a.git/": "acme/a",
		"git@github.com:acme/api.js.git":             "acme/api.js",
		"ssh://git@git.example.com:22/x/acme/api":    "acme/api",
		"https://github.com.example.org/acme/api":    "",
		"https://github.com@example.org/acme/api":    "",
		"https://github.com/acme":                    "",
		"/srv/github.com:acme/api":                   "",
		"file:///srv/acme/api":                       "",
		"":                                           "",
	} {
		var got string
		if repository, ok := client.Repository(origin); ok {
			got = repository.Owner + "/" + repository.Name
		}
		if got != want {
			t.Errorf("Repository(%q) = %q, want %q", origin, got, want)
		}
	}
	if _, ok := newClient(t, "", func() string { return "" }).Repository("https://github.com/acme/api"); ok {
		t.Error("found a repository without a token")
	}
}

func TestOpenIsSafeToRepeat(t *testing.T) {
	f := setUp(t)
	first, err := f.repository.Open(t.Context(), fix)
	_, otherErr := f.repository.Open(t.Context(), github.PullRequest{Head: "other", Base: "main", Title: "Other"})
	again, againErr := f.repository.Open(t.Context(), fix)
	if err := errors.Join(err, otherErr, againErr); err != nil {
		t.Fatal(err)
	}
	want := fakegithub.PullRequest{
		Repository: "acme/api", Number: 1, URL: first, Head: "fix", Base: "main", Title: fix.Title, Body: fix.Body,
		Author: fakegithub.TokenUser, State: fakegithub.Open, HeadSHA: f.origin.Head("fix"),
	}
	if got := f.PullRequests(); len(got) != 2 || !reflect.DeepEqual(got[0], want) || again != first {
		t.Errorf("got %+v and then %s, want %+v both times", got, again, want)
	}
}

func TestLostConnectionEndsInOnePullRequest(t *testing.T) {
	for name, applied := range map[string]bool{"before the write": false, "after the write": true} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.OnWrite(func(write fakegithub.Write) fakegithub.Action {
				if write.Applied == applied {
					return fakegithub.Drop
				}
				return fakegithub.Proceed
			})
			_, err := f.repository.Open(t.Context(), fix)
			_ = wantError(t, err, github.Outage, "cannot be reached")
			if exists := len(f.PullRequests()) > 0; exists != applied {
				t.Errorf("the pull request exists: %t, want %t", exists, applied)
			}

			f.OnWrite(nil)
			url, err := f.repository.Open(t.Context(), fix)
			if got := f.PullRequests(); err != nil || len(got) != 1 || got[0].URL != url {
				t.Errorf("got %q and %v with %+v, want the one pull request", url, err, got)
			}
		})
	}
}

func TestOutageWhileLookingForTheDuplicateIsNoRefusal(t *testing.T) {
	f := setUp(t)
	if _, err := f.repository.Open(t.Context(), fix); err != nil {
		t.Fatal(err)
	}
	f.OnWrite(func(fakegithub.Write) fakegithub.Action {
		f.SetAPIDown(true)
		return fakegithub.Proceed
	})
	_, err := f.repository.Open(t.Context(), fix)
	_ = wantError(t, err, github.Outage, "503")
}

func TestRefusalsNameTheirCause(t *testing.T) {
	f := setUp(t)
	for words, pr := range map[string]github.PullRequest{
		"No commits between": {Head: "empty", Base: "main", Title: "T"},
		"head: invalid":      {Head: "gone", Base: "main", Title: "T"},
		"base: invalid":      {Head: "fix", Base: "gone", Title: "T"},
		"title is too long":  {Head: "fix", Base: "main", Title: strings.Repeat("é", 257)},
	} {
		_, err := f.repository.Open(t.Context(), pr)
		_ = wantError(t, err, github.Refused, words)
	}
}

func TestLongBodyIsCutToFit(t *testing.T) {
	f := setUp(t)
	long := fix
	long.Body = strings.Repeat("é", 70_000)
	if _, err := f.repository.Open(t.Context(), long); err != nil {
		t.Fatal(err)
	}
	if got, want := f.PullRequests()[0].Body, strings.Repeat("é", 65_535)+"…"; got != want {
		t.Errorf("got a body of %d bytes, want %d", len(got), len(want))
	}
}

func TestReplacedTokenTakesEffect(t *testing.T) {
	f := setUp(t)
	token := f.Token
	client := newClient(t, f.APIURL, func() string { return token })
	open := func(origin string) error {
		repository, _ := client.Repository(origin)
		_, err := repository.Open(t.Context(), fix)
		return err
	}
	f.SetToken("renewed")
	_ = wantError(t, open("git@127.0.0.1:acme/api"), github.BadCredentials, "github.token")
	token = "renewed"
	_ = wantError(t, open("git@127.0.0.1:acme/hidden"), github.BadCredentials, "acme/hidden")
	if err := open("git@127.0.0.1:acme/api"); err != nil {
		t.Error(err)
	}
}

func TestRateLimits(t *testing.T) {
	f := setUp(t)
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	open := func() error {
		_, err := findRepository(t, f.APIURL, f.Token, "git@127.0.0.1:acme/api").Open(t.Context(), fix)
		return err
	}
	for _, status := range []int{http.StatusForbidden, http.StatusTooManyRequests} {
		f.SetRateLimit(&fakegithub.RateLimit{Status: status, Reset: reset})
		err := open()
		if got := wantError(t, err, github.RateLimited, "rate limit").RetryAt; !got.Equal(reset) {
			t.Errorf("primary limit with %d: RetryAt = %v, want %v", status, got, reset)
		}
		for asked, wait := range map[time.Duration]time.Duration{0: time.Minute, 10 * time.Minute: 10 * time.Minute} {
			f.SetRateLimit(&fakegithub.RateLimit{Status: status, RetryAfter: asked})
			earliest := time.Now().Add(wait)
			err := open()
			if got := wantError(t, err, github.RateLimited, "rate limit").RetryAt; got.Before(earliest) || got.After(time.Now().Add(wait)) {
				t.Errorf("secondary limit with %d: RetryAt = %v, want in %v", status, got, wait)
			}
		}
	}
	f.SetRateLimit(nil)
	if _, err := f.repository.Open(t.Context(), fix); err != nil {
		t.Error(err)
	}
}

func TestAnswerWithoutAPullRequestIsNoSuccess(t *testing.T) {
	for _, body := range []string{"", "{}", "<html>Sign in</html>"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(body)) }))
		t.Cleanup(server.Close)
		_, err := findRepository(t, server.URL, "token", server.URL+"/acme/api").Open(t.Context(), fix)
		_ = wantError(t, err, github.Outage, "github.apiUrl")
	}
}

func TestCancelledOpenReturnsTheCause(t *testing.T) {
	f := setUp(t)
	shutdown := errors.New("shutdown")
	ctx, cancel := context.WithCancelCause(t.Context())
	f.OnWrite(func(fakegithub.Write) fakegithub.Action {
		cancel(shutdown)
		return fakegithub.Drop
	})
	if _, err := f.repository.Open(ctx, fix); !errors.Is(err, shutdown) {
		t.Errorf("got %v, want the cause", err)
	}
}
