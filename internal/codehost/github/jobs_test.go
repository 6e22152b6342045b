package github_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/codehost"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
)

func TestFlakyJobIsReadAndRerun(t *testing.T) {
	forEachToken(t, func(t *testing.T, f fixture) {
		release := f.origin.HoldCI()
		f.origin.SetCI(`cat word; test "$GITHUB_RUN_ATTEMPT" = 2 || exit 3`)
		sha := f.origin.Push("fix", map[string]string{"word": "flaky"})
		read := func() codehost.Checks { return must(f.repository.Checks(t.Context(), sha, nil)) }
		held := read()
		equal(t, "held", describe(held), "pending test:pending")
		_ = wantError(t, f.repository.RerunFailed(t.Context(), held.All[0].RunID), codehost.Refused, "already running")

		release()
		f.origin.AwaitCI()
		failed := read().Failed()[0]
		equal(t, "the attempt", failed.Attempt, 1)
		equal(t, "the step", must(f.repository.FailedStep(t.Context(), failed)), fakegithub.CIStep)
		log := must(f.repository.JobLog(t.Context(), failed))
		defer log.Close()
		if text := must(io.ReadAll(log)); !regexp.MustCompile(`Z flaky\n\S+Z ##\[error\]Process completed with exit code 3`).Match(text) {
			t.Errorf("the log lacks the failure:\n%s", text)
		}

		if err := f.repository.RerunFailed(t.Context(), failed.RunID); err != nil {
			t.Fatal(err)
		}
		f.origin.AwaitCI()
		if again := read(); describe(again) != "passed test:passed" || again.All[0].Attempt != 2 || again.All[0].JobID == failed.JobID {
			t.Errorf("got %+v, want a new job that passed in attempt 2", again)
		}
		_ = wantError(t, f.repository.RerunFailed(t.Context(), failed.RunID), codehost.Refused, "cannot be retried")
		f.SetForbidden("/rerun", true)
		_ = wantError(t, f.repository.RerunFailed(t.Context(), failed.RunID), codehost.BadCredentials, "write Actions")
	})
}

func TestCheckWithoutAJobHasNoLog(t *testing.T) {
	f := setUp(t)
	equal(t, "the step", must(f.repository.FailedStep(t.Context(), codehost.Check{Name: "scan"})), "")
	for _, check := range []codehost.Check{{Name: "scan"}, {Name: "scan", JobID: 7}} {
		_, err := f.repository.JobLog(t.Context(), check)
		_ = wantError(t, err, codehost.NotFound, "log of scan")
	}
}

// Not parallel, since it counts the process's allocations.
func TestHugeLogIsStreamed(t *testing.T) {
	f := newFixture(t)
	f.origin.SetLogPadding(100 << 20)
	f.origin.AddWorkflowRun("abc", workflowRun{Jobs: jobs("a:failure")})
	check := must(f.repository.Checks(t.Context(), "abc", nil)).Failed()[0]

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	log := must(f.repository.JobLog(t.Context(), check))
	defer log.Close()
	size := must(io.Copy(io.Discard, log))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; size < 100<<20 || allocated > 5<<20 {
		t.Errorf("read %d bytes and allocated %d, want 100 MiB for under 5 MiB", size, allocated)
	}
}

func TestFailedDownloadKeepsItsAddressSecret(t *testing.T) {
	storage := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(storage.Close)
	api := httptest.NewServer(http.RedirectHandler(storage.URL+"/?sig=secret", http.StatusFound))
	t.Cleanup(api.Close)
	_, err := findRepository(t, api.URL, "token", api.URL+"/acme/api").JobLog(t.Context(), codehost.Check{JobID: 1})
	if failure := wantError(t, err, codehost.Outage, "log storage"); strings.Contains(failure.Message, "secret") {
		t.Errorf("the error has the signature: %v", failure)
	}
}
