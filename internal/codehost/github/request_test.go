package github_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
)

func TestReplacedTokenTakesEffect(t *testing.T) {
	f := setUp(t)
	token := f.Token
	client := newClient(t, f.APIURL, func() string { return token })
	open := func(origin string) error {
		repository, _ := client.Repo(origin)
		_, err := repository.Open(t.Context(), fix)
		return err
	}
	f.SetToken("renewed")
	_ = wantError(t, open("git@127.0.0.1:acme/api"), codehost.BadCredentials, "github.token")
	token = "renewed"
	_ = wantError(t, open("git@127.0.0.1:acme/hidden"), codehost.BadCredentials, "acme/hidden")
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
		if got := wantError(t, err, codehost.RateLimited, "rate limit").RetryAt; !got.Equal(reset) {
			t.Errorf("primary limit with %d: RetryAt = %v, want %v", status, got, reset)
		}
		for asked, wait := range map[time.Duration]time.Duration{0: time.Minute, 10 * time.Minute: 10 * time.Minute} {
			f.SetRateLimit(&fakegithub.RateLimit{Status: status, RetryAfter: asked})
			earliest := time.Now().Add(wait)
			err := open()
			if got := wantError(t, err, codehost.RateLimited, "rate limit").RetryAt; got.Before(earliest) || got.After(time.Now().Add(wait)) {
				t.Errorf("secondary limit with %d: RetryAt = %v, want in %v", status, got, wait)
			}
		}
	}
	f.SetRateLimit(nil)
	if _, err := f.repository.Open(t.Context(), fix); err != nil {
		t.Error(err)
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

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // for what pools held
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// Not parallel, since it measures the heap.
func TestPassOverUnchangedPullsIsFree(t *testing.T) {
	const count = 200
	f := newFixture(t)
	f.SetForbidden("/rules/", true)
	for i := range count {
		branch := fmt.Sprint("change", i)
		sha := f.origin.Push(branch, map[string]string{branch: "new"})
		number := f.origin.OpenPull(fakegithub.PullRequest{Head: branch, Body: strings.Repeat("word ", 400)}).Number
		f.origin.AddWorkflowRun(sha, workflowRun{Jobs: jobs("test:success", "lint:failure")})
		f.origin.AddComment(number, said{Path: branch, Line: 1, Body: "Why?"})
		// Once GitHub has worked out whether it conflicts, the pull request is at rest.
		must(f.repository.Pull(t.Context(), number))
	}

	for _, fineGrained := range []bool{false, true} {
		f.SetFineGrained(fineGrained)
		heap := liveHeap()
		repository := findRepository(t, f.APIURL, f.Token, f.origin.CloneURL)
		pass := func() (seen []string) {
			for _, listed := range must(repository.OpenPulls(t.Context())) {
				pull := must(repository.Pull(t.Context(), listed.Number))
				base := must(repository.Branch(t.Context(), pull.Base))
				checks := must(repository.Checks(t.Context(), pull.HeadSHA, base.Required))
				seen = append(seen, fmt.Sprint(pull, base, checks, must(repository.Comments(t.Context(), pull.Number))))
			}
			return seen
		}
		first := pass()
		used := f.RateLimitUsed()
		if second := pass(); len(first) != count || !slices.Equal(first, second) {
			t.Errorf("fine-grained %t: the passes saw %d and %d pull requests, want the same %d", fineGrained, len(first), len(second), count)
		}
		equal(t, "the rate limit used", f.RateLimitUsed(), used)
		grown := liveHeap() - heap
		if t.Logf("fine-grained %t: the client holds %d KiB", fineGrained, grown>>10); grown > 4<<20 {
			t.Error("want at most 4 MiB")
		}
		runtime.KeepAlive(repository)
	}
}

func TestNoRequestIsMadeWhileLimited(t *testing.T) {
	for name, limit := range map[string]fakegithub.RateLimit{
		"primary":       {Reset: time.Now().Add(time.Hour)},
		"primary 429":   {Status: http.StatusTooManyRequests, Reset: time.Now().Add(time.Hour)},
		"secondary":     {},
		"secondary 429": {Status: http.StatusTooManyRequests, RetryAfter: time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.SetRateLimit(&limit)
			_, err := f.repository.Checks(t.Context(), "abc", nil)
			retryAt := wantError(t, err, codehost.RateLimited, "rate limit").RetryAt
			_, err = f.repository.Open(t.Context(), fix)
			equal(t, "RetryAt", wantError(t, err, codehost.RateLimited, "rate limit").RetryAt, retryAt)
			equal(t, "calls", f.Calls(), 1)
		})
	}
}

func TestReplacedTokenInheritsNothing(t *testing.T) {
	f := setUp(t)
	token := f.Token
	client := newClient(t, f.APIURL, func() string { return token })
	read := func() (codehost.Checks, error) {
		repository, _ := client.Named("acme/api")
		return repository.Checks(t.Context(), "abc", nil)
	}
	f.origin.AddCheckRun("abc", fakegithub.CheckRun{Name: "scan", Conclusion: "failure"})
	f.SetFineGrained(true)
	equal(t, "what a fine-grained token sees", describe(must(read())), "none")
	f.SetRateLimit(&fakegithub.RateLimit{})
	_, err := read()
	_ = wantError(t, err, codehost.RateLimited, "rate limit")

	token = "classic"
	f.SetToken(token)
	f.SetFineGrained(false)
	f.SetRateLimit(nil)
	equal(t, "what its successor sees", describe(must(read())), "failed scan:failed")
}

func TestClientIsSharedByGoroutines(t *testing.T) {
	f := setUpPull(t)
	f.SetFineGrained(true)
	client := newClient(t, f.APIURL, func() string { return f.Token })
	var workers sync.WaitGroup
	for i := range 8 {
		workers.Go(func() {
			repository, _ := client.Named("acme/api")
			_, checksErr := repository.Checks(t.Context(), "abc", nil)
			_, postErr := codehost.PostOnce(t.Context(), repository, codehost.Post{Number: 1, Body: "Hi", ID: fmt.Sprint(i)})
			equal(t, "the errors", errors.Join(checksErr, postErr), nil)
		})
	}
	workers.Wait()
	equal(t, "comments", len(f.origin.Comments(1)), 8)
}

func TestRenameIsFollowedButNeverToAnotherHost(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") }))
	t.Cleanup(elsewhere.Close)
	mux := http.NewServeMux()
	mux.Handle("/repos/acme/old/pulls/1", http.RedirectHandler("/repositories/9/pulls/1", http.StatusMovedPermanently))
	mux.Handle("/repos/acme/old/pulls/2", http.RedirectHandler(elsewhere.URL, http.StatusMovedPermanently))
	mux.HandleFunc("/repositories/9/pulls/1", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"number": 1, "title": %q}`, r.Header.Get("Authorization"))
	})
	api := httptest.NewServer(mux)
	t.Cleanup(api.Close)
	repository := findRepository(t, api.URL, "token", api.URL+"/acme/old")
	equal(t, "what the new name was sent", must(repository.Pull(t.Context(), 1)).Title, "Bearer token")
	_, err := repository.Pull(t.Context(), 2)
	_ = wantError(t, err, codehost.Outage, "github.apiUrl")
}

func TestEndlessListIsRefused(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "["+strings.Repeat("{},", 99)+"{}]")
	}))
	t.Cleanup(api.Close)
	_, err := findRepository(t, api.URL, "token", api.URL+"/acme/api").OpenPulls(t.Context())
	_ = wantError(t, err, codehost.Refused, "10000 entries")
}
