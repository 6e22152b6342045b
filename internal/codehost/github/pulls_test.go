package github_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/codehost"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
)

func TestOpenIsSafeToRepeat(t *testing.T) {
	f := setUp(t)
	first, err := f.repository.Open(t.Context(), fix)
	_, otherErr := f.repository.Open(t.Context(), codehost.PullRequest{Head: "other", Base: "main", Title: "Other"})
	again, againErr := f.repository.Open(t.Context(), fix)
	if err := errors.Join(err, otherErr, againErr); err != nil {
		t.Fatal(err)
	}
	want := fakegithub.PullRequest{
		Repository: "acme/api", Number: 1, URL: first, Head: "fix", Base: "main", Title: fix.Title, Body: fix.Body,
		Author: fakegithub.TokenUser, State: fakegithub.Open, HeadSHA: f.origin.Head("fix"),
		CreatedAt: f.origin.PullRequest(1).CreatedAt,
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
			_ = wantError(t, err, codehost.Outage, "cannot be reached")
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
	_ = wantError(t, err, codehost.Outage, "503")
}

func TestRefusalsNameTheirCause(t *testing.T) {
	f := setUp(t)
	for words, pr := range map[string]codehost.PullRequest{
		"No commits between": {Head: "empty", Base: "main", Title: "T"},
		"head: invalid":      {Head: "gone", Base: "main", Title: "T"},
		"base: invalid":      {Head: "fix", Base: "gone", Title: "T"},
		"title is too long":  {Head: "fix", Base: "main", Title: strings.Repeat("é", 257)},
	} {
		_, err := f.repository.Open(t.Context(), pr)
		_ = wantError(t, err, codehost.Refused, words)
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

func TestAnswerWithoutAPullRequestIsNoSuccess(t *testing.T) {
	for _, body := range []string{"", "{}", "<html>Sign in</html>"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(body)) }))
		t.Cleanup(server.Close)
		_, err := findRepository(t, server.URL, "token", server.URL+"/acme/api").Open(t.Context(), fix)
		_ = wantError(t, err, codehost.Outage, "github.apiUrl")
	}
}

func TestPullFollowsItsBranches(t *testing.T) {
	f := setUp(t)
	read := func() codehost.Pull { return must(f.repository.Pull(t.Context(), 1)) }
	opened := f.origin.OpenPull(fakegithub.PullRequest{Head: "fix", Title: "T", Body: "B", Author: "ann", Draft: true, Labels: []string{"swarm:fix"}})
	want := codehost.Pull{
		Number: 1, URL: opened.URL, Title: "T", Body: "B", Author: "ann", State: codehost.PullOpen, Draft: true,
		Labels: []string{"swarm:fix"}, Head: "fix", HeadSHA: opened.HeadSHA, Base: "main", CreatedAt: opened.CreatedAt,
	}
	equal(t, "the first read", read(), want)
	equal(t, "the second read", read().Conflict, codehost.NoConflict)
	equal(t, "the list", must(f.repository.OpenPulls(t.Context())), []codehost.Pull{want})

	want.HeadSHA, want.Labels = f.origin.Push("fix", map[string]string{"a": "ours"}), nil
	f.origin.Push("main", map[string]string{"a": "theirs"})
	f.origin.SetLabels(1)
	equal(t, "after the pushes", read(), want)
	equal(t, "once worked out", read().Conflict, codehost.InConflict)

	f.origin.Close(1)
	equal(t, "closed", read().State, codehost.PullClosed)
	equal(t, "open ones", len(must(f.repository.OpenPulls(t.Context()))), 0)
	f.origin.Push("fix", map[string]string{"a": "theirs"})
	equal(t, "the head while closed", read().HeadSHA, want.HeadSHA)
	f.origin.Reopen(1)
	equal(t, "reopened", read().State, codehost.PullOpen)
	f.origin.Merge(1)
	equal(t, "merged", read().State, codehost.PullMerged)

	_, err := f.repository.Pull(t.Context(), 2)
	_ = wantError(t, err, codehost.NotFound, "pull request #2 in acme/api")
}

func TestForkIsKnownEvenOnceDeleted(t *testing.T) {
	f := setUp(t)
	sha := f.origin.Push("ann:fix", map[string]string{"a": "a"})
	f.origin.OpenPull(fakegithub.PullRequest{Head: "ann:fix"})
	if got := must(f.repository.Pull(t.Context(), 1)); !got.Fork || got.Head != "fix" || got.HeadSHA != sha {
		t.Errorf("got %+v, want the fork's fix", got)
	}
	f.origin.DeleteBranch("ann:fix")
	equal(t, "a fork without its repository", must(f.repository.Pull(t.Context(), 1)).Fork, true)
}
