package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	"github.com/openswarm/openswarm/pkg/task"
)

// heldWrite is a write to GitHub that waits for the test.
type heldWrite struct {
	world   *world
	reached chan struct{}
	action  chan fakegithub.Action
}

// holdWrite holds the first write of a kind, either before GitHub applies it or before GitHub replies.
func (w *world) holdWrite(kind fakegithub.WriteKind, applied bool) heldWrite {
	held := heldWrite{world: w, reached: make(chan struct{}), action: make(chan fakegithub.Action, 1)}
	var first sync.Once
	w.github.OnWrite(func(write fakegithub.Write) fakegithub.Action {
		isFirst := false
		if write.Kind == kind && write.Applied == applied {
			first.Do(func() { isFirst = true })
		}
		if !isFirst {
			return fakegithub.Proceed
		}
		close(held.reached)
		w.stir()
		select {
		case action := <-held.action:
			return action
		case <-w.t.Context().Done():
			return fakegithub.Drop
		}
	})
	return held
}

func (h heldWrite) await() {
	h.world.t.Helper()
	h.world.waitFor("the write to GitHub", func() bool {
		select {
		case <-h.reached:
			return true
		default:
			return false
		}
	})
}

func newPublishingWorld(t *testing.T) (w *world, hub *fakegithub.Repository, id string) {
	t.Helper()
	w = newWorld(t).withAllServices()
	w.auto("autoApprove: true")
	w.set("draft", "{enabled: false}")
	return w, w.github.Repository("acme/app"), w.addIssue()
}

func TestAPullRequestWhoseReplyWasLostIsFoundWhateverBecameOfIt(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		act      func(hub *fakegithub.Repository, branch string)
		ending   task.EventKind
		branches int
	}{
		"closed": {func(hub *fakegithub.Repository, _ string) { hub.Close(1) }, task.EventClosed, 1},
		"closed and deleted": {func(hub *fakegithub.Repository, branch string) {
			hub.Close(1)
			hub.DeleteBranch(branch)
		}, task.EventClosed, 0},
		"built on, merged and deleted": {func(hub *fakegithub.Repository, branch string) {
			hub.Push(branch, files{"more.txt": "A person's.\n"})
			hub.Merge(1)
			hub.DeleteBranch(branch)
		}, task.EventMerged, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, hub, id := newPublishingWorld(t)
			opening := w.holdWrite(fakegithub.CreatePullRequest, true)
			daemon := w.start()
			opening.await()
			daemon.signal(syscall.SIGKILL)
			opening.action <- fakegithub.Drop
			ours := hub.PullRequest(1)
			test.act(hub, ours.Head)

			w.start()
			done := w.await(id, task.Succeeded, "")
			equal(w, "the task's pull request", done.PullRequestURL+" "+done.Branch, ours.URL+" "+ours.Head)
			equal(w, "pull requests", len(w.github.PullRequests()), 1)
			equal(w, "branches", len(w.origin.Branches()), test.branches)
			w.waitFor("its end to be recorded", func() bool { return countEvents(w.show(id), test.ending) == 1 })
		})
	}
}

func TestAnOldPullRequestOfTheSameBranchIsNotTakenForOurs(t *testing.T) {
	t.Parallel()
	w, hub, id := newPublishingWorld(t)
	const branch = "swarm/ENG-1-fix-the-answer"
	hub.Push(branch, files{"answer.txt": "43\n"})
	hub.Close(hub.OpenPull(fakegithub.PullRequest{Head: branch}).Number)
	hub.DeleteBranch(branch)
	opening := w.holdWrite(fakegithub.CreatePullRequest, false)
	opening.action <- fakegithub.Drop

	w.start()
	done := w.await(id, task.Succeeded, "")
	equal(w, "the task's pull request", done.PullRequestURL+" "+done.Branch, hub.PullRequest(2).URL+" "+branch)
}

func TestATaskThatIsCancelledWhilePublishingTellsOfItsPullRequest(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		applied, crash, closeIssue bool
		reply                      fakegithub.Action
	}{
		"before GitHub makes it":       {reply: fakegithub.Proceed},
		"with the reply lost":          {applied: true, reply: fakegithub.Drop},
		"after a crash":                {applied: true, crash: true, reply: fakegithub.Drop},
		"by its issue, after a crash":  {applied: true, crash: true, closeIssue: true, reply: fakegithub.Drop},
		"by its issue, with no answer": {applied: true, closeIssue: true, reply: fakegithub.Drop},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, hub, id := newPublishingWorld(t)
			opening := w.holdWrite(fakegithub.CreatePullRequest, test.applied)
			daemon := w.start()
			opening.await()
			if test.crash {
				daemon.signal(syscall.SIGKILL)
			}
			code := task.ReasonCancelled
			if test.closeIssue {
				code = task.ReasonIssueClosed
				w.linear.Move(id, "Canceled")
			} else {
				w.contains(w.cli("cancel", id), "It was being published")
			}
			opening.action <- test.reply
			if test.crash {
				w.start()
			}
			w.await(id, task.Cancelled, code)

			// A check that comes before GitHub has made the pull request first reports the branch alone.
			// The task's card says the same as the last report, but has another heading.
			reports := func() int {
				lacksPull := func(m fakechat.Message) bool { return !strings.Contains(m.Text(), "is still open") }
				return len(slices.DeleteFunc(w.messages("was stopped while publishing"), lacksPull))
			}
			w.waitFor("the report of the pull request", func() bool { return reports() > 0 })
			w.settle()
			url, shown := hub.PullRequest(1).URL, w.show(id)
			equal(w, "the task's pull request", shown.PullRequestURL, url)
			w.contains(shown.Text, url+" is still open")
			w.lacks(shown.Text, "It was being published")
			equal(w, "reports in the channel", reports(), 1)
			issue := w.linear.Issue(id)
			equal(w, "attachments", len(issue.Attachments), 1)
			w.contains(issue.Comments[len(issue.Comments)-1].Body, "is still open")
			w.contains(fmt.Sprint(hub.Comments(1)), "was cancelled")
			equal(w, "pull requests", len(w.github.PullRequests()), 1)
		})
	}
}

func TestACancelDuringThePushOpensNothingAndTellsOfTheBranch(t *testing.T) {
	t.Parallel()
	w, _, id := newPublishingWorld(t)
	pushing := w.holdWrite(fakegithub.Push, true)
	w.start()
	pushing.await()
	w.contains(w.cli("cancel", id), "It was being published")
	pushing.action <- fakegithub.Proceed
	branch := w.origin.Branches()[0]
	w.contains(w.message("no pull request"), branch)
	equal(w, "the task's branch", w.show(id).Branch, branch)
	equal(w, "pull requests", len(w.github.PullRequests()), 0)

	w.cli("retry", id)
	equal(w, "the branch after a retry", w.await(id, task.Succeeded, "").Branch, branch)
	equal(w, "pull requests", len(w.github.PullRequests()), 1)
}

func TestAPullRequestThatGitHubMakesLateIsStillFound(t *testing.T) {
	t.Parallel()
	w, hub, id := newPublishingWorld(t)
	opening := w.holdWrite(fakegithub.CreatePullRequest, false)
	daemon := w.start()
	opening.await()
	daemon.signal(syscall.SIGKILL)
	w.contains(w.cli("cancel", id), "It was being published")
	w.start()
	w.message("no pull request")
	opening.action <- fakegithub.Proceed
	w.message("is still open")
	equal(w, "the task's pull request", w.show(id).PullRequestURL, hub.PullRequest(1).URL)
}

func TestThePullRequestOfACancelledTaskIsLeftAloneUntilARetry(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	opening := w.holdWrite(fakegithub.CreatePullRequest, true)
	id := w.cli("task", "add", "Fix the answer")
	w.start()
	opening.await()
	w.contains(w.cli("cancel", id), "It was being published")
	opening.action <- fakegithub.Proceed
	w.contains(w.awaitPull(1, task.ReasonRepairOff).Text, "cancelled")

	w.cli("retry", id)
	equal(w.world, "the pull request", w.await(id, task.Succeeded, "").PullRequestURL, w.hub.PullRequest(1).URL)
	equal(w.world, "pull requests", len(w.github.PullRequests()), 1)
}

func TestCtrlCWhileThePullRequestIsMadePrintsIt(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]fakegithub.Action{
		"answered": fakegithub.Proceed, "reply lost": fakegithub.Drop,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).withGitHub()
			opening := w.holdWrite(fakegithub.CreatePullRequest, true)
			run := w.spawn("openswarm", "run", "--pr", "Fix the answer")
			opening.await()
			w.check(run.cmd.Process.Signal(syscall.SIGINT))
			w.await("T1", task.Cancelled, task.ReasonCancelled)
			opening.action <- reply
			equal(w, "the exit status", run.wait(), 1)

			url := w.github.PullRequests()[0].URL
			w.contains(run.output.String(), url+" is still open")
			w.lacks(run.output.String(), "Nothing was published")
			equal(w, "the task's pull request", w.show("T1").PullRequestURL, url)
		})
	}
}

func TestARepairThatIsCancelledDuringItsPushTellsOfTheCommit(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	w.withDiscord()
	number := w.open("feature", red)
	pushing := w.holdWrite(fakegithub.Push, true)
	w.start()
	pushing.await()
	w.contains(w.cli("cancel", "T1"), "It was being published")
	pushing.action <- fakegithub.Drop
	w.contains(w.message("had already been pushed"), w.hub.PullRequest(number).HeadSHA[:12])
}
