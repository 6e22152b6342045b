package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/control"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestNoChecksPendingOnesAndCancelledOnesAreNoFailures(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	p := pullWorld{world: w, hub: w.github.Repository("acme/app")}
	p.processor("")
	numbers := map[string]int{}
	for _, name := range []string{"none", "pending", "cancelled", "superseded", "old head"} {
		numbers[name] = p.open(strings.ReplaceAll(name, " ", "-"), files{name: ""})
	}
	p.hub.SetStatus(p.hub.Head("pending"), fakegithub.Status{Context: "deploy", State: "pending"})
	ran := func(branch, conclusion string) {
		p.hub.AddWorkflowRun(p.hub.Head(branch), fakegithub.WorkflowRun{Jobs: []fakegithub.Job{{Name: "test", Conclusion: conclusion}}})
	}
	ran("cancelled", "cancelled")
	ran("superseded", "failure")
	ran("superseded", "success")
	ran("old-head", "failure")
	p.hub.Push("old-head", files{"newer": ""})
	ran("old-head", "success")

	w.start().passes(1)
	for name, want := range map[string]string{
		"none": "none in_order", "pending": "pending ci_pending", "cancelled": "unknown ci_pending", "superseded": "passed in_order", "old head": "passed in_order",
	} {
		pull := decode[control.Pull](w, w.cli("pr", "status", fmt.Sprint(numbers[name]), "--json"))
		equal(w, name, pull.CI+" "+string(pull.Code), want)
	}
	equal(w, "tasks", len(w.tasks()), 0)
}

func TestChecksThatNeverReportGoToAPersonOnce(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{"a required one": "(security)", "all of them": "(none has started)"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newPullWorld(t, "checksTimeout: 1s")
			if w.hub.AwaitCI(); name == "all of them" {
				w.hub.SetCI("")
			} else {
				w.hub.RequireByRuleset("main", "security")
			}
			number := w.open("feature", green)
			w.hub.AwaitCI()
			daemon := w.start()
			w.contains(w.awaitPull(number, task.ReasonChecksOverdue).Text, want)
			daemon.passes(2)
			equal(w.world, "alerts", strings.Count(daemon.output.String(), "no verdict within"), 1)

			w.hub.SetStatus(w.hub.Head("feature"), fakegithub.Status{Context: "security", State: "success"})
			w.awaitCommits(number, 1)
		})
	}
}

func TestAFailedStatusOfAnotherCIIsRepairedByWhatItSays(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "rerunFailed: true")
	number := w.open("feature", files{"notes.txt": ""})
	w.hub.SetStatus(w.hub.Head("feature"), fakegithub.Status{Context: "ci/other", State: "failure", Description: "Lint is missing", URL: "https://ci.example.com/7"})
	w.start()
	w.awaitCommits(number, 2)
	w.contains(w.prompt("worker", 1), "Job: ci/other", "Lint is missing", "https://ci.example.com/7")
}

// costOfPasses returns the rate limit that passes over unchanged pull requests use, once they are known.
func costOfPasses(tb testing.TB, pulls int) int {
	tb.Helper()
	w := newWorld(tb).withGitHub()
	hub := w.github.Repository("acme/app")
	w.set("prProcessor", `{enabled: true, scope: all, schedule: "@every 1s"}`)
	for i := range pulls {
		branch := fmt.Sprint("branch-", i)
		hub.AddWorkflowRun(hub.Push(branch, files{branch: ""}), fakegithub.WorkflowRun{Jobs: []fakegithub.Job{{Name: "test", Conclusion: "success"}}})
		hub.AddComment(hub.OpenPull(fakegithub.PullRequest{Head: branch}).Number, fakegithub.PullComment{Author: "stranger", Body: "Hello."})
	}
	daemon := w.start()
	daemon.passes(1)
	used, calls := w.github.RateLimitUsed(), w.github.Calls()
	daemon.passes(1)
	equal(w, "they read every pull request", w.github.Calls()-calls > pulls, true)
	equal(w, "pull requests in order", strings.Count(w.cli("pr", "list"), "CI passed"), pulls)
	return w.github.RateLimitUsed() - used
}

func TestAPassOverUnchangedPullRequestsUsesNoneOfTheRateLimit(t *testing.T) {
	t.Parallel()
	if cost := costOfPasses(t, 5); cost != 0 {
		t.Errorf("it used %d requests", cost)
	}
}

func TestWatchingOutlastsAnOutageAndABadToken(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	number := w.open("feature", red)
	w.github.SetAPIDown(true)
	daemon := w.start()
	hasProblem := func(code task.ReasonCode) func() bool {
		return func() bool { problems := w.status().Problems; return len(problems) == 1 && problems[0].Code == code }
	}
	w.waitFor("the outage to show", hasProblem(task.ReasonOutage))
	w.github.SetToken("the-new-token")
	w.github.SetAPIDown(false)
	w.waitFor("the refusal to show", hasProblem(task.ReasonCredentials))
	daemon.passes(1)
	w.dir.Write(files{".openswarm/.env": "GITHUB_TOKEN=the-new-token"})
	w.awaitCommits(number, 2)
	daemon.passes(1)
	equal(w.world, "alerts", strings.Count(daemon.output.String(), "\talert\t"), 1)
	w.awaitReload()
	equal(w.world, "problems", len(w.status().Problems), 0)
}
