package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestOneConcurrencyLimitCoversEveryTrigger(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear()
	w.auto("autoApprove: true, maxConcurrentTasks: 1")
	w.script(script{worker: "hold $OPENSWARM_TASK_ID; " + fixes})
	issue := w.addIssue()
	w.start()
	working := w.held(issue)

	added := w.cli("task", "add", "From the backlog")
	w.await(added, task.Queued, task.ReasonConcurrency)
	w.cli("turbo", "on")
	run := w.spawn("openswarm", "run", "A direct order")
	w.await("T2", task.Queued, task.ReasonConcurrency)
	w.expectCalls("draft1 worker1")

	working.release()
	working = w.held("T2")
	w.await(added, task.Queued, task.ReasonConcurrency)
	working.release()
	equal(w, "the run's exit", run.wait(), 0)
	w.contains(run.output.String(), "Every slot is in use")
	w.held(added).release()
	w.await(added, task.Succeeded, "")
}

func TestWindowsCountStartsOverARestartAndTurboLiftsThemUpToItsCap(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	other := fakerepo.NewIn(t, w.dir.Dir+"/other", nil)
	w.auto("autoApprove: true, allowedProjects: [~/other], rateLimit: {maxTasks: 2, maxTasksPerProject: 1}, turbo: {dailyCap: 1, duration: 2h}")
	w.script(script{reviewer: "verdict REJECT No."})
	w.run(task.Failed, task.ReasonReviewRejected)
	daemon := w.start()

	held := w.await(w.cli("task", "add", "Same project"), task.Queued, task.ReasonProjectWindow)
	if left := time.Until(held.Until); left < 4*time.Hour || left > 5*time.Hour {
		t.Errorf("the window lifts in %v", left)
	}
	w.await(w.cli("task", "add", "Other project", "--path", other.Dir), task.Failed, task.ReasonReviewRejected)
	last := w.cli("task", "add", "One too many", "--path", other.Dir)
	w.run(task.Failed, task.ReasonReviewRejected) // an order is counted, but never held
	daemon.signal(syscall.SIGKILL)

	w.contains(w.cli("turbo", "on"), "Turbo: on until")
	w.start()
	w.await(held.ID, task.Failed, task.ReasonReviewRejected)
	w.waitFor("turbo's cap to show", func() bool { return strings.Contains(w.cli("why", last), "Turbo has used up its 1 starts") })
	status := w.status()
	equal(w, "starts", fmt.Sprint(status.Window.Starts, status.Turbo.Starts), "4 1")
	if left := time.Until(status.Turbo.Until); left < time.Hour || left > 2*time.Hour {
		t.Errorf("turbo ends in %v", left)
	}
	w.contains(w.cli("turbo", "off"), "Turbo: off")
}

func TestAWindowThatLiftsStartsTheNextTaskWithoutAHeartbeat(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true, rateLimit: {window: 2s, maxTasks: 1}")
	first, second := w.cli("task", "add", "First"), w.cli("task", "add", "Second")
	w.start()
	w.await(first, task.Succeeded, "")
	w.await(second, task.Succeeded, "")
}

func TestTurboLiftsNeitherApprovalNorBackoffButQuickensTheHeartbeat(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("maxIterations: 1, backoff: {initial: 1h, max: 3h}, turbo: {heartbeat: 100ms}")
	w.script(script{reviewer: "verdict REVISE No."})
	w.cli("turbo", "on")
	id := w.cli("task", "add", "Fix the answer")
	daemon := w.start()
	w.waitFor("turbo's heartbeats", func() bool { return strings.Count(daemon.output.String(), "\theartbeat\t") > 3 })
	w.expectCalls("")

	w.cli("approve")
	if left := time.Until(w.await(id, task.Waiting, task.ReasonBackoff).Until); left < 55*time.Minute || left > 72*time.Minute {
		t.Errorf("the backoff ends in %v", left)
	}
	daemon.beat(2)
	w.contains(w.cli("why", id), "passed over", "backoff")
	w.expectCalls("draft1 worker1 reviewer1")
}

func TestFiveRequestsAreOpenAtATimeBestFirst(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear().withDiscord()
	for _, priority := range []int{0, 4, 3, 3, 2, 1, 2} {
		w.linear.AddIssue(fakelinear.Issue{Title: "Something", Priority: priority})
	}
	announced := func() string {
		w.settle()
		var ids []string
		for _, message := range w.messages("!reject ENG-") {
			_, rest, _ := strings.Cut(message.Text(), "!reject ENG-")
			ids = append(ids, rest[:1])
		}
		return strings.Join(ids, " ")
	}
	daemon := w.start()
	daemon.beat(2)
	w.message("!approve ENG-4")
	equal(w, "requests", announced(), "6 5 7 3 4")
	w.fails(2, []string{"approve"}, "7 tasks await approval", "ENG-1", "ENG-7")

	w.say("!reject ENG-5")
	w.message("!approve ENG-2")
	equal(w, "requests", announced(), "6 5 7 3 4 2")
	w.expectCalls("")
}

func TestARequestMadeBeforeDiscordWasSetUpIsSentThereOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	id := w.cli("task", "add", "Fix the answer")
	w.start()
	w.waitFor("the request", func() bool { return countEvents(w.show(id), task.EventApprovalRequested) == 1 })
	w.withDiscord()
	for range 2 {
		w.cli("stop")
		w.start().beat(1)
		w.message("!approve " + id)
		w.settle()
	}
	equal(w, "messages", len(w.discord.Messages()), 1)
}

func TestWhatAPersonSetsSurvivesARestartAndGivesWayToTheConfig(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withDiscord()
	w.auto("pairMode: false")
	auto := func() string {
		a := w.status().Auto
		return fmt.Sprint(a.Enabled, " ", a.Schedule, " ", a.PairMode, " ", a.AutoApprove)
	}
	id := w.cli("task", "add", "Fix the answer")
	w.start()
	w.say("!auto start */15 * * * * --pair")
	w.message("*/15 * * * *")
	w.cli("auto", "start")
	w.fails(2, []string{"auto", "start", "0 0 30 2 *"}, "never fires")
	equal(w, "auto", auto(), "true */15 * * * * true false")

	w.say("!auto approve on")
	w.await(id, task.Succeeded, "")
	w.expectCalls("draft1 worker1 reviewer1 tests")
	w.cli("auto", "stop")
	w.cli("stop")
	w.start()
	equal(w, "auto after a restart", auto(), "false */15 * * * * true true")

	w.cli("stop")
	w.auto(`pairMode: false, schedule: "@every 1s"`)
	daemon := w.start()
	equal(w, "auto after a change of schedule", auto(), "false @every 1s true true")
	w.cli("auto", "start", "--pair")
	w.waitFor("heartbeats on the schedule", func() bool { return strings.Count(daemon.output.String(), "\theartbeat\t") >= 3 })
}

func TestWhileStoppedOnlyWhatAPersonOrdersStarts(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear()
	w.auto("enabled: false, autoApprove: true")
	w.fails(1, []string{"auto", "run"}, "no daemon is running")
	issue := w.addIssue()
	daemon := w.start()
	first, second := w.cli("task", "add", "First"), w.cli("task", "add", "Second")
	w.await(second, task.Queued, task.ReasonAutoStopped)
	w.cli("approve", first)
	w.await(first, task.Succeeded, "")
	w.await(second, task.Queued, task.ReasonAutoStopped)
	equal(w, "requests to Linear", w.linear.Requests(), 0)

	daemon.beat(1)
	w.await(second, task.Succeeded, "")
	w.await(issue, task.Succeeded, "")
}

func TestTurningItOffInTheConfigHoldsWhatWasApprovedBefore(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	id := w.cli("task", "add", "Fix the answer")
	w.cli("approve", id)
	w.auto("enabled: false")
	w.start()
	w.await(id, task.Queued, task.ReasonAutoStopped)
}

func TestCancelStopsTheAgentAndRetryGoesOnFromItsWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true")
	w.script(script{worker: `mkdir ~/busy || echo "two at once" >>~/calls
		if first turn; then trap 'sleep 1; rm -r ~/busy; exit 1' TERM; echo half >half.txt; hold working; fi; ` + fixes})
	id := w.cli("task", "add", "Fix the answer")
	w.start()
	working := w.held("working")
	w.fails(1, []string{"retry", id}, "is running")
	w.fails(1, []string{"reject", id}, "cancel "+id)
	w.contains(w.cli("cancel", id), "cancelled")
	w.cli("retry", id)
	working.expectDead()

	done := w.await(id, task.Succeeded, "")
	w.expectCalls("draft1 worker1 worker1 reviewer1 tests")
	equal(w, "the earlier work", w.repo.Git("show", done.Branch+":half.txt"), "half")
	w.fails(1, []string{"cancel", id}, "has succeeded")
}

func TestAProjectThatIsNoLongerAllowedIsNotTouched(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	id := w.cli("task", "add", "Fix the answer")
	w.cli("approve", id)
	w.set("projects", "[]")
	w.start().beat(1)
	equal(w, "held", slices.Contains([]task.Status{task.Queued, task.Waiting}, w.show(id).Status), true)
	w.contains(w.cli("why", id), "no_project", "not an allowed project")
	w.expectCalls("")
}
