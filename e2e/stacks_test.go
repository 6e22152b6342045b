package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

// appends is a Worker that adds its task's id to the last line of a file, so that stacked changes overlap.
const appends = `echo "$(cat list.txt 2>/dev/null)+$OPENSWARM_TASK_ID" >list.txt; echo "Added to the list."`

// newStackWorld has repairs off, which no stack, follow-up or merge needs.
func newStackWorld(t *testing.T, pullRequest string) pullWorld {
	t.Helper()
	w := newPullWorld(t, "enabled: false")
	w.project("test: ~/test.sh, pullRequest: {" + pullRequest + "}")
	w.script(script{worker: appends})
	return w
}

func (w pullWorld) list(branch string) string { return w.origin.Git("show", branch+":list.txt") }

// awaitRetarget waits until a pull request targets main, and has its tip.
func (w pullWorld) awaitRetarget(number int) {
	w.t.Helper()
	w.waitFor(fmt.Sprint("pull request ", number, " to follow main"), func() bool {
		pull := w.hub.PullRequest(number)
		return pull.Base == "main" && w.origin.Git("rev-list", pull.HeadSHA+"..main") == ""
	})
}

func TestAStackFollowsItsSquashesWithNoAgent(t *testing.T) {
	t.Parallel()
	w := newStackWorld(t, "")
	w.hub.Push("main", files{".openswarm.yaml": "pullRequest: {stack: true}\n"})
	w.script(script{worker: `[ $OPENSWARM_TASK_ID != T3 ] || hold third; ` + appends})
	w.cli("task", "add", "First")
	w.cli("task", "add", "Second", "--after", "t1")
	w.cli("task", "add", "Third", "--after", "T1,T2")
	w.fails(1, []string{"task", "add", "Lost", "--after", "T9"}, "there is no task T9")
	w.start()
	third := w.held("third")
	first, second := w.hub.PullRequest(1), w.hub.PullRequest(2)
	equal(w.world, "the second's base and list", second.Base+" "+w.list(second.Head), first.Head+" +T1+T2")
	w.contains(second.Body, "This builds on #1")
	w.contains(w.awaitPull(2, task.ReasonStacked).Text, first.URL)

	w.hub.Squash(1)
	w.awaitRetarget(2)
	equal(w.world, "the second's list", w.list(second.Head), "+T1+T2")

	// The pull request below is merged and deleted while the Worker is still at work.
	w.hub.Squash(2)
	w.hub.DeleteBranch(second.Head)
	third.release()
	w.await("T3", task.Succeeded, "")
	last := w.hub.PullRequest(3)
	equal(w.world, "the third", fmt.Sprint(last.Base, w.history(3), w.list(last.Head)), "main[Third]+T1+T2+T3")
	w.lacks(last.Body, "This builds on")
	w.expectCalls("worker1 reviewer1 tests worker1 reviewer1 tests worker1 tests reviewer1 tests reviewer1 tests")
}

func TestAStackKeepsWhatWasMergedIntoADeadBranchAndDropsWhatWasTakenBack(t *testing.T) {
	t.Parallel()
	w := newStackWorld(t, "stack: true")
	w.processor(`enabled: false, schedule: "@every 24h"`)
	for _, after := range [][]string{nil, {"--after", "T1"}, {"--after", "T2"}, nil, {"--after", "T4"}} {
		w.cli(append([]string{"task", "add", "Add"}, after...)...)
	}
	daemon := w.start()
	w.await("T3", task.Succeeded, "")
	w.await("T5", task.Succeeded, "")
	equal(w.world, "the exit code", daemon.signal(syscall.SIGTERM), 0)
	pullOf := func(id string) fakegithub.PullRequest {
		pulls := w.github.PullRequests()
		return pulls[slices.IndexFunc(pulls, func(p fakegithub.PullRequest) bool { return p.Head == w.show(id).Branch })]
	}
	// A person brings a later commit of the fourth into the fifth, and the fourth then takes it back.
	fourth, fifth := pullOf("T4"), pullOf("T5")
	later := w.hub.Push(fourth.Head, files{"answer.txt": "a mistake\n"})
	tree := w.origin.Git("merge-tree", "--write-tree", fifth.Head, later)
	w.origin.Git("update-ref", "refs/heads/"+fifth.Head, w.origin.Git("commit-tree", tree, "-p", fifth.Head, "-p", later, "-m", "Update"))
	w.hub.Push(fourth.Head, files{"answer.txt": "41\n"})
	w.hub.Squash(fourth.Number)
	w.hub.Push("main", files{"list.txt": "+T1\n"})
	w.hub.Squash(pullOf("T1").Number)
	w.hub.Squash(pullOf("T2").Number)
	w.hub.Push("main", files{"list.txt": "+T4\n"})
	third := pullOf("T3")

	w.start()
	w.awaitStanding(pullOf("T2").Number, "has reached no base")
	w.awaitStanding(third.Number, "merged into a dead branch")
	w.awaitRetarget(fifth.Number)
	equal(w.world, "the fifth", w.origin.Git("show", fifth.Head+":answer.txt", fifth.Head+":list.txt"), "41\n+T4+T5")
	equal(w.world, "the third's head", w.hub.Head(third.Head), third.HeadSHA)
}

func TestAnIssueStacksOnItsBlockerAtOnce(t *testing.T) {
	t.Parallel()
	w := newStackWorld(t, "stack: true")
	w.withLinear()
	blocker := w.addIssue()
	blocked := w.linear.AddIssue(fakelinear.Issue{Title: "Then this", BlockedBy: []string{blocker}}).Identifier
	w.start()
	w.await(blocked, task.Succeeded, "")
	equal(w.world, "its base", w.hub.PullRequest(2).Base, w.show(blocker).Branch)

	w.hub.Close(1)
	w.waitFor("its standing", func() bool { return strings.Contains(w.cli("pr", "status", "2"), "closed without a merge") })
}

func TestWithoutStackingATaskWaitsForTheMergeAndForRoom(t *testing.T) {
	t.Parallel()
	w := newStackWorld(t, "maxOpen: 2")
	w.hub.Push("release/2", files{"list.txt": "old\n"})
	w.fails(2, []string{"task", "add", "Odd", "--base", "a:b"}, "cannot be the name of a branch")
	w.cli("task", "add", "First", "--base", "origin/release/2")
	w.cli("task", "add", "Second", "--after", "T1")
	w.cli("task", "add", "Third")
	w.start()
	w.await("T1", task.Succeeded, "")
	w.await("T3", task.Succeeded, "")
	w.contains(w.await("T2", task.Queued, task.ReasonBlocked).Text, "waits for the merge of "+w.show("T1").PullRequestURL)
	w.cli("task", "add", "Fourth")
	w.contains(w.await("T4", task.Queued, task.ReasonOpenPulls).Text, "pullRequest.maxOpen")
	w.cli("cancel", "T4")

	for _, pull := range w.github.PullRequests() {
		if pull.Base == "release/2" {
			w.hub.Squash(pull.Number)
		}
	}
	done := w.await("T2", task.Succeeded, "")
	equal(w.world, "the second's base and list", w.hub.PullRequest(3).Base+" "+w.list(done.Branch), "release/2 old+T1+T2")
}

func TestTheDraftSeesOtherWorkAndADuplicatePaysNoWorker(t *testing.T) {
	t.Parallel()
	w := newStackWorld(t, "")
	w.set("draft", "{enabled: true}")
	for branch, author := range map[string]string{"theirs": "maintainer", "stranger:fork": "stranger"} {
		w.hub.Push(branch, green)
		w.hub.OpenPull(fakegithub.PullRequest{Head: branch, Author: author, Title: "By the " + author, Body: "Adds one."})
	}
	w.script(script{worker: appends, draft: `echo "DUPLICATE: $(grep -om1 '^#[0-9]*, which is open' ~/prompt-draft-1)"`})
	w.cli("task", "add", "The cart's total is wrong")
	w.start()
	waiting := w.await("T1", task.NeedsInput, task.ReasonDuplicate)
	w.contains(waiting.Advised(), "/acme/app/pull/", "By the maintainer", "To go on anyway: `resume T1`")
	w.contains(w.prompt("draft", 1), "Files: answer.txt, lint.ok", "Adds one.")
	w.lacks(w.prompt("draft", 1), "stranger")
	w.expectCalls("draft1")
	w.cli("resume", "T1")
	w.await("T1", task.Succeeded, "")

	w.hub.Close(3)
	w.waitFor("the close", func() bool { return countEvents(w.show("T1"), task.EventClosed) == 1 })
	w.script(script{worker: "hold worker; " + appends})
	w.cli("task", "add", "A wrong total")
	worker := w.held("worker")
	w.contains(w.prompt("draft", 1), "#3, which is closed without a merge")
	w.script(script{worker: appends, draft: `echo '{"duplicateOf": "T2"}'`})
	w.cli("task", "add", "Something else")
	w.contains(w.await("T3", task.NeedsInput, task.ReasonDuplicate).Text, "the task T2, which is under way")
	w.lacks(w.prompt("draft", 1), "#3")
	worker.release()
}
