package gitea_test

import (
	"fmt"
	"testing"

	"github.com/openswarm/openswarm/internal/codehost/gitea"
)

func newHost(t *testing.T, url, token string) *gitea.Host {
	t.Helper()
	host, err := gitea.New(gitea.Options{URL: url, Token: func() string { return token }})
	if err != nil {
		t.Fatal(err)
	}
	return host
}

func TestOnlyRemotesOnTheServerGetItsToken(t *testing.T) {
	t.Parallel()
	host := newHost(t, "https://example.com/git/", "token")
	for address, want := range map[string]string{
		"https://example.com/git/acme/api.git":      "gitea:acme/api",
		"https://me@Example.com:443/git/acme/api/":  "gitea:acme/api",
		"git@example.com:acme/api.git":              "gitea:acme/api",
		"ssh://git@example.com:2222/acme/api":       "gitea:acme/api",
		"http://example.com/git/acme/api":           "",
		"https://example.com:8443/git/acme/api":     "",
		"https://example.com/other/acme/api":        "",
		"https://example.com/acme/api":              "",
		"https://example.com.example.org/git/a/api": "",
		"https://example.com@example.org/git/a/api": "",
		"https://example.com/git/acme/..":           "",
		"/srv/example.com:acme/api":                 "",
	} {
		if got, _ := host.ParseRemote(address); got != want {
			t.Errorf("ParseRemote(%q) = %q, want %q", address, got, want)
		}
	}
}

func TestParsePullURL(t *testing.T) {
	t.Parallel()
	host := newHost(t, "https://example.com/git", "token")
	for address, want := range map[string]string{
		"https://example.com/git/acme/api/pulls/12":                "gitea:acme/api#12",
		"https://public.example/git/acme/api/pulls/7/files#diff-1": "gitea:acme/api#7",
		"https://example.com/git/acme/api/issues/12":               "#0",
		"https://github.com/acme/api/pull/12":                      "#0",
	} {
		name, number, _ := host.ParsePullURL(address)
		if got := fmt.Sprintf("%s#%d", name, number); got != want {
			t.Errorf("ParsePullURL(%q) = %s, want %s", address, got, want)
		}
	}
}

func TestWithoutAServerNothingIsOnTheHost(t *testing.T) {
	t.Parallel()
	host := newHost(t, "", "a token from the environment")
	_, hasRepo := host.Repo("gitea:acme/api")
	_, _, hasPull := host.ParsePullURL("https://example.com/acme/api/pulls/1")
	if host.Configured() || hasRepo || hasPull {
		t.Errorf("configured: %t, has a repository: %t, has a pull request: %t", host.Configured(), hasRepo, hasPull)
	}
}
