package github_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/codehost/github"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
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
	return newFixture(t)
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", `git init -qb main
		commit() { git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m "$1"; }
		commit base; git branch empty; git switch -qc fix; commit fix; git branch other; git switch -q main`)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	server := fakegithub.New(t)
	origin := server.CreateRepository("acme/api", cmd.Dir)
	return fixture{server, origin, findRepository(t, server.APIURL, server.Token, origin.CloneURL)}
}

func newClient(t *testing.T, apiURL string, token func() string) codehost.Hosts {
	t.Helper()
	client, err := github.NewClient(github.Options{APIURL: apiURL, Token: token})
	if err != nil {
		t.Fatal(err)
	}
	return codehost.Hosts{client}
}

func findRepository(t *testing.T, apiURL, token, origin string) github.Repository {
	t.Helper()
	repository, ok := newClient(t, apiURL, func() string { return token }).Repo(origin)
	if !ok {
		t.Fatalf("%s is not on GitHub", origin)
	}
	return repository.(github.Repository)
}

var fix = codehost.PullRequest{Head: "fix", Base: "main", Title: `Fix "it" 修正`, Body: "Line one\n<b>two</b>"}

func wantError(t *testing.T, err error, kind codehost.ErrorKind, words string) *codehost.Error {
	t.Helper()
	failure, ok := errors.AsType[*codehost.Error](err)
	if !ok || failure.Kind != kind || !strings.Contains(failure.Message, words) {
		t.Fatalf("got %#v, want an error of kind %d that says %q", err, kind, words)
	}
	return failure
}

// must is for calls that the test does not doubt. A failure panics.
func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[Value any](t *testing.T, what string, got, want Value) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// forEachToken runs test with a classic and a fine-grained token.
func forEachToken(t *testing.T, test func(*testing.T, fixture)) {
	t.Helper()
	t.Parallel()
	for name, fineGrained := range map[string]bool{"classic": false, "fine-grained": true} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.SetFineGrained(fineGrained)
			test(t, f)
		})
	}
}

func TestNamed(t *testing.T) {
	client := newClient(t, "", func() string { return "token" })
	for name, valid := range map[string]bool{
		"acme/api": true, "a-b_c/.github": true, "acme": false, "acme/": false, "acme/..": false,
		"../api": false, "acme/api/pulls": false, "acme/api?x": false,
	} {
		if repository, ok := client[0].Repo(name); ok != valid || ok && repository.FullName() != name {
			t.Errorf("Repo(%q) = %v, %t", name, repository, ok)
		}
	}
}

func TestParsePullURL(t *testing.T) {
	for address, want := range map[string]string{
		"https://github.com/acme/api/pull/12":                  "acme/api#12",
		"https://git.example.com/acme/a.js/pull/7/files?w=1\n": "acme/a.js#7",
		"https://github.com/acme/api/pull/12#issuecomment-3":   "acme/api#12",
		"https://github.com/acme/api/issues/12":                "",
		"https://github.com/acme/api/pull/0":                   "",
		"https://github.com/acme/api/pull/12x":                 "",
		"https://github.com/acme/../pull/12":                   "",
		"https://github.com/a/b/pull/99999999999999999999":     "",
		"12": "",
	} {
		var got string
		if name, number, ok := newClient(t, "", nil).ParsePullURL(address); ok {
			got = fmt.Sprintf("%s#%d", name, number)
		}
		equal(t, address, got, want)
	}
}

func TestRepository(t *testing.T) {
	client := newClient(t, "https://git.example.com:8443/api/v3", func() string { return "token" })
	for origin, want := range map[string]string{
		"https://github.com/acme/api":                "acme/api",
		"https://user:secret@GitHub.com/acme/a.git/": "acme/a",
		"git@github.com:acme/api.js.git":             "acme/api.js",
		"ssh://git@ssh.github.com:443/acme/api.git":  "acme/api",
		"https://ssh.github.com/acme/api.git":        "",
		"ssh://git@git.example.com:22/x/acme/api":    "acme/api",
		"https://github.com.example.org/acme/api":    "",
		"https://github.com@example.org/acme/api":    "",
		"https://github.com/acme":                    "",
		"/srv/github.com:acme/api":                   "",
		"file:///srv/acme/api":                       "",
		"":                                           "",
	} {
		var got string
		if repository, ok := client.Repo(origin); ok {
			got = repository.FullName()
		}
		if got != want {
			t.Errorf("Repository(%q) = %q, want %q", origin, got, want)
		}
	}
	if _, ok := newClient(t, "", func() string { return "" }).Repo("https://github.com/acme/api"); ok {
		t.Error("found a repository without a token")
	}
}
