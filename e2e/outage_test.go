package e2e_test

import (
	"strings"
	"testing"
	"time"

	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestLinearAndDiscordOutagesOnlyDelayEffects(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withAllServices()
	id := w.addIssue()
	w.start()
	w.message("!approve " + id)
	w.settle()
	w.linear.SetDown(true)
	w.discord.SetDown(true)
	w.cli("approve")
	done := w.await(id, task.Succeeded, "")
	equal(w, "undelivered effects", w.status().UndeliveredEffects, 7)

	w.linear.SetDown(false)
	w.discord.SetDown(false)
	w.contains(w.expectIssue(id, "In Review", "", 2).Comments[1].Body, done.PullRequestURL)
	messages := w.discord.Messages()
	equal(w, "messages (request, status, start, result)", len(messages), 4)
	w.contains(messages[len(messages)-1].Text(), done.PullRequestURL)
	w.say("!status")
	w.message("1 succeeded")
}

func TestGitHubOutagesCostNoAttemptAndRepeatNoStage(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	w.auto("autoApprove: true, maxAttempts: 1")
	w.script(script{tests: "hold testing"})
	awaitOutage := func(id, stage, text string) {
		w.waitFor("an outage in "+stage, func() bool {
			events := w.show(id).Events
			for _, event := range events {
				if event.Kind == task.EventWaiting && event.Stage == stage && strings.Contains(event.Text, text) {
					return true
				}
			}
			return false
		})
	}
	w.github.SetGitDown(true)
	id := w.cli("task", "add", "Fix the answer")
	w.start()
	awaitOutage(id, "prepare", "cannot be reached")
	w.waitFor("the start to be given back", func() bool { return w.status().Window.Starts == 0 })
	w.github.SetGitDown(false)

	testing := w.held("testing")
	w.github.SetGitDown(true)
	w.github.SetAPIDown(true)
	testing.release()
	awaitOutage(id, "publish", "cannot be reached")
	w.github.SetGitDown(false)
	awaitOutage(id, "publish", "GitHub is failing")
	w.github.SetRateLimit(&fakegithub.RateLimit{RetryAfter: time.Second})
	w.github.SetAPIDown(false)
	awaitOutage(id, "publish", "rate limit")
	w.github.SetRateLimit(nil)

	w.await(id, task.Succeeded, "")
	w.expectCalls("draft1 worker1 reviewer1 tests")
	equal(w, "pull requests", len(w.github.PullRequests()), 1)
	equal(w, "starts in the window", w.status().Window.Starts, 1)
}

func TestATokenThatExpiresBeforeThePushIsReplacedWithoutRedoingTheWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub().withDiscord()
	w.auto("autoApprove: true, maxAttempts: 1")
	w.script(script{tests: "hold testing"})
	id := w.cli("task", "add", "Fix the answer")
	w.start()
	testing := w.held("testing")
	w.github.SetToken("ghp_the-second-token")
	testing.release()
	w.message("github.token")
	w.waitFor("several tries", func() bool { return countEvents(w.show(id), task.EventWaiting) > 2 })

	w.dir.Write(files{".openswarm/.env": "GITHUB_TOKEN=ghp_the-second-token"})
	w.await(id, task.Succeeded, "")
	w.settle()
	w.expectCalls("draft1 worker1 reviewer1 tests")
	equal(w, "alerts", len(w.messages("**Alert**")), 1)
	w.contains(w.message("**Alert**"), "github.token")
	w.awaitReload()
	equal(w, "problems", len(w.status().Problems), 0)
}

func TestTheDaemonBuildsOnOriginsBaseBranchNotOnTheCheckout(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	w.auto("autoApprove: true")
	w.project("baseBranch: develop")
	id := w.cli("task", "add", "Fix the answer")
	w.start()
	w.contains(w.await(id, task.NeedsInput, task.ReasonRepository).Text, `"develop" does not exist`)

	colleague := w.origin.Clone()
	newest := colleague.Commit(files{"new.txt": "pushed since the checkout was last fetched"})
	colleague.Git("push", "--quiet", "origin", "HEAD:develop")
	w.cli("resume", id)
	done := w.await(id, task.Succeeded, "")
	equal(w, "parent", w.origin.Git("rev-parse", done.Branch+"^"), newest)
	equal(w, "the recorded base", done.BaseCommit, newest)
	equal(w, "the pull request's base", w.github.PullRequests()[0].Base, "develop")
}

func TestABadDiscordTokenSaysWhatToChangeWhileTheDaemonCarriesOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withDiscord()
	w.env = append(w.env, "DISCORD_TOKEN=not-the-token")
	w.auto("autoApprove: true")
	daemon := w.start()
	w.await(w.cli("task", "add", "Fix the answer"), task.Succeeded, "")
	w.waitFor("advice in the log", func() bool { return strings.Contains(daemon.output.String(), "discord.token") })
	w.waitFor("advice in the status", func() bool { return strings.Contains(w.cli("status"), "discord.token") })
}
