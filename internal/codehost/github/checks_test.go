package github_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/codehost"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
)

type workflowRun = fakegithub.WorkflowRun

// jobs reads name:conclusion pairs.
func jobs(pairs ...string) []fakegithub.Job {
	var all []fakegithub.Job
	for _, pair := range pairs {
		name, conclusion, _ := strings.Cut(pair, ":")
		all = append(all, fakegithub.Job{Name: name, Conclusion: conclusion})
	}
	return all
}

func describe(checks codehost.Checks) string {
	words := []string{string(checks.State)}
	for _, check := range checks.All {
		words = append(words, check.Name+":"+string(check.State))
	}
	for _, name := range checks.Missing {
		words = append(words, name+":missing")
	}
	if checks.Running {
		words = append(words, "(running)")
	}
	return strings.Join(words, " ")
}

func TestVerdictOnACommit(t *testing.T) {
	cases := map[string]struct {
		runs     []workflowRun
		statuses []fakegithub.Status
		required []string
		want     string
	}{
		"none is not failed":                                {want: "none"},
		"skipped and neutral pass":                          {runs: []workflowRun{{Jobs: jobs("a:success", "b:skipped", "c:neutral")}}, want: "passed a:passed b:passed c:passed"},
		"a timeout fails":                                   {runs: []workflowRun{{Jobs: jobs("a:timed_out", "b:cancelled")}}, want: "failed a:failed b:unknown"},
		"a cancelled run is no failure":                     {runs: []workflowRun{{Jobs: jobs("a:cancelled", "b:success")}}, want: "unknown a:unknown b:passed"},
		"other endings are no verdict, or ask for a person": {runs: []workflowRun{{Jobs: jobs("a:stale", "b:action_required", "c:novel")}}, want: "action_required a:unknown b:action_required c:unknown"},
		"pending outweighs unknown":                         {runs: []workflowRun{{Jobs: jobs("a:cancelled", "b:")}}, want: "pending a:unknown b:pending"},
		"a failure in a run that is on":                     {runs: []workflowRun{{Jobs: jobs("a:failure", "b:")}}, want: "failed a:failed b:pending (running)"},
		"a failure beside another's run":                    {runs: []workflowRun{{Jobs: jobs("a:failure")}, {Workflow: "Docs", Jobs: jobs("b:")}}, want: "failed a:failed b:pending"},
		"an old run is no failure":                          {runs: []workflowRun{{Jobs: jobs("a:failure", "b:cancelled")}, {Jobs: jobs("a:success")}}, want: "passed a:passed"},
		"an old run is no pass":                             {runs: []workflowRun{{Jobs: jobs("a:success")}, {Unfinished: true}}, want: "pending CI:pending"},
		"two workflows with one job name": {
			runs: []workflowRun{{Jobs: jobs("a:failure")}, {Workflow: "Docs", Jobs: jobs("a:success")}}, want: "failed a:passed a:failed",
		},
		"two events of one workflow": {
			runs: []workflowRun{{Jobs: jobs("a:failure")}, {Event: "pull_request", Jobs: jobs("a:success")}}, want: "failed a:passed a:failed",
		},
		"a twin hides no failure":       {runs: []workflowRun{{Jobs: jobs("a:failure", "a:success")}}, want: "failed CI:failed a:passed"},
		"more jobs are to come":         {runs: []workflowRun{{Jobs: jobs("a:success"), Unfinished: true}}, want: "pending CI:pending a:passed"},
		"a broken workflow":             {runs: []workflowRun{{Conclusion: "startup_failure"}}, want: "failed CI:failed"},
		"a run that awaits approval":    {runs: []workflowRun{{Conclusion: "action_required"}}, want: "action_required CI:action_required"},
		"a required check is missing":   {runs: []workflowRun{{Jobs: jobs("a:success")}}, required: []string{"a", "b"}, want: "pending a:passed b:missing"},
		"a failure outweighs a missing": {runs: []workflowRun{{Jobs: jobs("a:failure")}}, required: []string{"b"}, want: "failed a:failed b:missing"},
		"statuses": {
			statuses: []fakegithub.Status{{Context: "a", State: "error"}, {Context: "b", State: "failure"}, {Context: "c", State: "pending"}, {Context: "d", State: "success"}},
			required: []string{"d"}, want: "failed a:failed b:failed c:pending d:passed",
		},
	}
	forEachToken(t, func(t *testing.T, f fixture) {
		for name, c := range cases {
			sha := fmt.Sprintf("%040x", name)
			for _, run := range c.runs {
				f.origin.AddWorkflowRun(sha, run)
			}
			for _, status := range c.statuses {
				f.origin.SetStatus(sha, status)
			}
			equal(t, name, describe(must(f.repository.Checks(t.Context(), sha, c.required))), c.want)
		}
	})
}

func TestNewestCheckRunOfEachAppCounts(t *testing.T) {
	f := setUp(t)
	sha := f.origin.Head("fix")
	f.origin.AddCheckRun(sha, fakegithub.CheckRun{Name: "a", Conclusion: "failure"})
	f.origin.AddCheckRun(sha, fakegithub.CheckRun{Name: "a", Conclusion: "success"})
	equal(t, "one app", describe(must(f.repository.Checks(t.Context(), sha, nil))), "passed a:passed")

	f.origin.AddCheckRun(sha, fakegithub.CheckRun{App: "scanner", Name: "a", Conclusion: "failure", Summary: strings.Repeat("é", 60_000)})
	f.origin.AddCheckRun(sha, fakegithub.CheckRun{Name: "a", Conclusion: "success"})
	for _, read := range []string{"fresh", "cached"} {
		failed := must(f.repository.Checks(t.Context(), sha, nil)).Failed()
		if len(failed) != 1 || failed[0].JobID != 0 || failed[0].Summary != strings.Repeat("é", 1999)+"…" {
			t.Errorf("%s: got %+v, want the scanner's, cut short", read, failed)
		}
	}
}

func TestChecksAreReadToTheLastPage(t *testing.T) {
	forEachToken(t, func(t *testing.T, f fixture) {
		sha := f.origin.Head("fix")
		var many []fakegithub.Job
		for i := range 250 {
			many = append(many, fakegithub.Job{Name: fmt.Sprint("job", i), Conclusion: "success"})
			f.origin.SetStatus(sha, fakegithub.Status{Context: fmt.Sprint("status", i), State: "success"})
		}
		f.origin.AddWorkflowRun(sha, workflowRun{Jobs: many})
		for _, read := range []string{"fresh", "cached"} {
			equal(t, read, len(must(f.repository.Checks(t.Context(), sha, nil)).All), 500)
		}
	})
}

func TestChecksThatCannotBeReadAreNotNone(t *testing.T) {
	f := setUp(t)
	sha := f.origin.Head("fix")
	f.origin.AddWorkflowRun(sha, workflowRun{Jobs: jobs("a:failure")})
	read := func() (codehost.Checks, error) { return f.repository.Checks(t.Context(), sha, nil) }
	f.SetFineGrained(true)
	equal(t, "through Actions", describe(must(read())), "failed a:failed")

	f.SetForbidden("/actions/", true)
	for range 2 {
		_, err := read()
		_ = wantError(t, err, codehost.BadCredentials, "can read Actions in github.token")
	}

	f.SetFineGrained(false)
	equal(t, "through check runs", describe(must(read())), "failed a:failed")
	used := f.RateLimitUsed()
	equal(t, "once more", describe(must(read())), "failed a:failed")
	equal(t, "the rate limit used", f.RateLimitUsed(), used)

	f.SetForbidden("/status", true)
	_, err := read()
	_ = wantError(t, err, codehost.BadCredentials, "can read commit statuses")
}
