package e2e_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestAFlakyJobIsRerunAndCostsNoModel(t *testing.T) {
	t.Parallel()
	for _, fineGrained := range []bool{false, true} {
		t.Run(fmt.Sprint("fine-grained=", fineGrained), func(t *testing.T) {
			t.Parallel()
			w := newPullWorld(t, "rerunFailed: true")
			w.github.SetFineGrained(fineGrained)
			w.hub.SetCI(`[ $GITHUB_REF_NAME != flaky -o $GITHUB_RUN_ATTEMPT = 2 ]; ` + lints)
			flaky := w.open("flaky", green)
			w.hub.AwaitCI()
			w.start()
			w.awaitCommits(flaky, 1)
			equal(w.world, "tasks", len(w.tasks()), 0)

			// A token that may not rerun still gets its repair.
			w.github.SetForbidden("/rerun", true)
			w.awaitCommits(w.open("broken", red), 2)
			w.contains(w.prompt("worker", 1), "lint.ok is missing")
		})
	}
}

func TestACheckThatIsRedOnTheBaseWaitsForItAndThenNeedsNoAgent(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	w.hub.Push("main", files{"answer.txt": "broken\n"})
	number := w.open("feature", files{"feature.txt": "new\n"})
	w.hub.AwaitCI()
	daemon := w.start()
	w.awaitPull(number, task.ReasonRedBase)
	daemon.passes(1)
	w.settle()
	w.contains(w.ownComments(number)[0].Body, "waits for the base branch")

	before := w.hub.Head("feature")
	base := w.hub.Push("main", files{"answer.txt": "41\n"})
	w.awaitCommits(number, 2)
	equal(w.world, "the merge's parents", w.origin.Git("log", "-1", "--format=%P", "feature"), before+" "+base)
	w.expectCalls("tests")
	equal(w.world, "comments", len(w.ownComments(number)), 1)
}

func TestNoMarkerSurvivesAMergeWhoseConflictStopsTheSetup(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	w.project(`test: ~/test.sh, setup: "echo setup >>~/calls; ! grep -q '<<<' answer.txt"`)
	w.script(script{worker: `case $i in
		1) mv answer.txt moved.txt ;;
		2) grep -v '^[<>|]' moved.txt >answer.txt; rm moved.txt ;;
		*) git log -1 --format=%s HEAD^2 >~/theirs; echo 42 >answer.txt ;;
		esac`})
	w.hub.Push("main", files{"title.rst": "Heading\n=======\n"})
	number := w.open("feature", files{"answer.txt": "42\n", "lint.ok": "", "title.rst": "Heading\n=======\nMore.\n"})
	w.hub.Push("main", files{"answer.txt": "41, or so\n"})
	w.start()
	w.awaitCommits(number, 2)
	w.expectCalls("setup worker1 setup worker2 worker3 reviewer3 setup tests")
	w.contains(w.prompt("worker", 2), "moved.txt still has conflict markers")
	w.contains(w.prompt("worker", 3), "answer.txt still has conflict markers")
	equal(w.world, "the other side, in the agent's git", strings.TrimSpace(w.dir.Read("theirs")), w.origin.Git("log", "-1", "--format=%s", "main"))
}

func TestOnlyCommentsOfWritersAndListedBotsReachAnAgentAndNeverOurOwn(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "reviewBots: [Helpful]")
	number := w.open("feature", green)
	w.hub.SetPermission("reader", "read")
	for _, comment := range []fakegithub.PullComment{
		{Author: "stranger", Body: "UNHEARD stranger"},
		{Author: "reader", Body: "UNHEARD reader", Path: "answer.txt", Line: 1},
		{Author: "other[bot]", Body: "UNHEARD bot", State: "CHANGES_REQUESTED"},
		{Author: "helpful", Body: "UNHEARD namesake"},
		{Author: "maintainer", Body: "UNHEARD approval", State: "APPROVED"},
		{Author: "maintainer", Body: "Please add a note.", State: "CHANGES_REQUESTED"},
		{Author: "helpful[bot]", Body: "Rename this.", Path: "answer.txt", Line: 1, At: time.Now().Add(time.Second)},
	} {
		w.hub.AddComment(number, comment)
	}
	daemon := w.start()
	w.awaitCommits(number, 2)
	daemon.passes(2)
	w.expectCalls("worker1 reviewer1 tests")
	w.contains(w.prompt("worker", 1), "maintainer wrote:\nPlease add a note.", "answer.txt:1", "Rename this.")
	w.lacks(w.prompt("worker", 1)+w.prompt("reviewer", 1), "UNHEARD")
	answers := w.ownComments(number)
	equal(w.world, "answers", len(answers), 2)
	w.contains(answers[0].Body, "Declined: it is fine.")
	w.contains(answers[1].Body, "Added the note.")

	// The person who owns the token is still heard, and declining changes nothing.
	w.script(script{worker: `echo "REPLY 1: No, @everyone: see #7."`})
	w.hub.AddComment(number, fakegithub.PullComment{Author: fakegithub.TokenUser, Body: "Why 42?"})
	w.waitFor("the answer", func() bool { return len(w.ownComments(number)) == 3 })
	w.awaitCommits(number, 2)
	w.expectCalls("worker1 reviewer1 tests worker2")
	w.contains(w.ownComments(number)[2].Body, "has changed nothing", "No, @")
	w.lacks(w.ownComments(number)[2].Body, "@everyone", "#7")
}

func TestWhichPullRequestsAreRepaired(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "enabled: false")
	labelled := w.open("labelled", red)
	w.hub.Push("plain", red)
	plain := w.hub.OpenPull(fakegithub.PullRequest{Head: "plain", Author: "stranger", Title: "UNHEARD", Body: "UNHEARD"}).Number
	w.hub.AddComment(plain, fakegithub.PullComment{Author: "maintainer", Body: "UNHEARD old talk"})
	fork := w.open("stranger:fork", red)
	w.hub.Push("release", green)
	w.hub.Push("main", files{"newer": ""})
	fromMain := w.hub.OpenPull(fakegithub.PullRequest{Head: "main", Base: "release", Labels: []string{"swarm:fix"}}).Number
	w.hub.AwaitCI()
	daemon := w.start()
	reload := func(keys string) {
		w.processor(keys)
		w.check(daemon.cmd.Process.Signal(syscall.SIGHUP))
	}
	daemon.passes(1)
	w.contains(w.cli("pr", "list"), "No pull request")

	reload("")
	w.awaitCommits(labelled, 2)
	w.fails(1, []string{"pr", "status", fmt.Sprint(plain)}, "is not being watched")
	reload("scope: all")
	w.awaitCommits(plain, 2)
	w.lacks(w.prompt("worker", 1), "UNHEARD")

	w.fails(1, []string{"pr", "fix", w.hub.PullRequest(fork).URL + "/files"}, "from a fork")
	w.fails(1, []string{"pr", "fix", fmt.Sprint("#", fromMain)}, "never pushes")
	w.fails(1, []string{"pr", "fix", "99"}, "GitHub knows no pull request acme/app#99")
	w.fails(2, []string{"pr", "fix", "other/app#1"}, "not the origin of an allowed project")
	w.fails(2, []string{"pr", "fix", "latest"}, "give its number")
	w.fails(2, []string{"pr", "status"}, "name one")
	equal(w.world, "tasks", len(w.tasks()), 2)
}

func TestOurOwnAreWatchedWithRepairOffAndOneThatIsClosedIsNotRedone(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "enabled: false")
	w.withLinear().withDiscord()
	w.set("github", fmt.Sprintf(`{token: "${GITHUB_TOKEN}", apiUrl: %q, repos: ACME/app}`, w.github.APIURL))
	id := w.addIssue()
	daemon := w.start()
	w.contains(w.message("CI has failed"), "/pull/1")
	w.hub.Push("main", files{"answer.txt": "broken\n"})
	w.message("CI is red on main")
	daemon.signal(syscall.SIGKILL)
	daemon = w.start()
	w.say("!ci")
	w.contains(w.message("acme/app main: failed (test)"), "acme/app#1: failed (test)")
	w.say("!pr")
	w.message("`!pr fix acme/app#1`")
	w.hub.Push("main", files{"answer.txt": "41\n"})
	w.message("CI is green again on main")
	w.expectCalls("worker1 reviewer1 tests")

	w.say("!pr fix <" + w.hub.PullRequest(1).URL + ">")
	w.awaitCommits(1, 2)
	w.hub.Close(1)
	w.await("T1", task.Cancelled, task.ReasonPullClosed)
	daemon.beat(1)
	w.expectIssue(id, "In Review", "", 2)
	equal(w.world, "records of the close", countEvents(w.show(id), task.EventClosed), 1)
	equal(w.world, "pull requests", len(w.github.PullRequests()), 1)
	equal(w.world, "reports of red and of green", fmt.Sprint(len(w.messages("CI has failed")), len(w.messages("CI has recovered"))), "2 2")
}

func TestRedCIThatCameWhileTheDaemonWasDownOrHeldIsStillRepaired(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	number := w.open("feature", red)
	w.cli("auto", "pause")
	daemon := w.start()
	w.awaitPull(number, task.ReasonPaused)
	daemon.signal(syscall.SIGKILL)
	w.hub.Push("feature", files{"answer.txt": "43\n"})
	w.cli("auto", "resume")
	w.start()
	w.awaitCommits(number, 3)
	w.expectCalls("worker1 reviewer1 tests")
}

func TestAPersonCanCancelSteerAndRetryARepair(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	w.script(script{worker: `if first work; then hold working; fi; if grep -q Sign ~/prompt-worker-$i; then touch signed; fi; ` + repairs})
	number := w.open("feature", red)
	daemon := w.start()
	working := w.held("working")
	w.cli("cancel", "T1")
	working.expectDead()
	w.contains(w.awaitPull(number, task.ReasonRepairOff).Text, "was cancelled")
	daemon.passes(1)
	w.cli("retry", "T1")
	w.awaitCommits(number, 2)
	w.cli("steer", "T1", "Sign it.")
	w.awaitCommits(number, 3)
	w.contains(w.origin.Git("ls-tree", "feature"), "signed")
}

func TestOneBudgetHoldsForAPullRequestsWholeLife(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	w.withSpender(`[ ! -e ~/repairing ] || touch lint.ok; finish`)
	w.auto("autoApprove: true, budget: {perTaskUsd: 0.3}")
	release := w.hub.HoldCI()
	w.start()
	w.await(w.cli("task", "add", "Fix the answer"), task.Succeeded, "")
	w.dir.Write(files{"repairing": ""})
	release()
	w.awaitPull(1, task.ReasonTaskBudget)
	equal(w.world, "requests", w.requests(), 3)
	w.cli("resume", "T2")
	w.awaitCommits(1, 2)
}

func TestGuardsHoldARepairAsTheyDoAnyChange(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	w.script(script{worker: "mkdir -p .github/workflows; touch .github/workflows/ci.yml; printf 'a\\0b' >logo; " + repairs})
	number := w.open("feature", red)
	w.start()
	w.awaitPull(number, task.ReasonProtectedPath)
	equal(w.world, "commits", len(w.history(number)), 1)
	w.cli("resume", "T1")
	w.awaitCommits(number, 2)
	w.contains(w.ownComments(number)[0].Body, "Linted.", "Look closely", "logo is binary")
}

func TestAnOrderToFixHoldsThoughTheBaseIsRed(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "rerunFailed: true")
	w.hub.Push("main", files{"answer.txt": "broken\n"})
	number := w.open("feature", files{"feature.txt": "new\n"})
	w.hub.AwaitCI()
	w.start()
	w.awaitPull(number, task.ReasonRedBase)
	w.cli("pr", "fix")
	w.awaitCommits(number, 2)
	w.expectCalls("worker1 reviewer1 tests")
}

func TestABaseThatTurnsGreenOnTheSameCommitLeadsToARerun(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "rerunFailed: true")
	w.hub.SetCI(`[ $GITHUB_RUN_ATTEMPT = 2 ]`)
	number := w.open("feature", green)
	w.hub.AwaitCI()
	w.start()
	w.awaitPull(number, task.ReasonRedBase)
	w.hub.AddWorkflowRun(w.hub.Head("main"), fakegithub.WorkflowRun{Jobs: []fakegithub.Job{{Name: "test", Conclusion: "success"}}})
	w.awaitCommits(number, 1)
	w.expectCalls("")
}

func TestSteeringOutlastsARepairThatAPushCallsOff(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	w.script(script{worker: `if grep -q Sign ~/prompt-worker-$i; then if first work; then hold working; fi; touch signed; else ` + repairs + "; fi"})
	number := w.open("feature", red)
	w.start()
	w.awaitCommits(number, 2)
	w.cli("steer", "T1", "Sign it.")
	working := w.held("working")
	w.hub.Push("feature", files{"mine": ""})
	working.expectDead()
	w.awaitCommits(number, 4)
	w.contains(w.origin.Git("ls-tree", "feature"), "signed", "mine")
}

func TestOurReopenedPullRequestIsWatchedAgainWithRepairOff(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "enabled: false")
	w.withLinear()
	id := w.addIssue()
	w.start()
	w.awaitPull(1, task.ReasonRepairOff)
	awaitEnd := func(end string) {
		w.waitFor(end, func() bool { return strings.Contains(w.cli("pr", "status", "1"), "acme/app#1  "+end) })
	}
	w.hub.Close(1)
	awaitEnd("closed")
	w.hub.Reopen(1)
	w.awaitPull(1, task.ReasonRepairOff)
	w.hub.Merge(1)
	awaitEnd("merged")
	w.expectIssue(id, "Done", "", 2)
}

func TestTheWorkerSeesACommentsThreadButNoOtherOpenSwarmsAnswer(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	w.script(script{worker: `echo "REPLY 1: A map or a slice?"`})
	number := w.open("feature", green)
	thread := w.hub.AddComment(number, fakegithub.PullComment{Author: "maintainer", Body: "Cache this.", Path: "answer.txt", Line: 1})
	daemon := w.start()
	w.waitFor("the question", func() bool { return len(w.ownComments(number)) == 1 })
	w.hub.AddComment(number, fakegithub.PullComment{Author: "stranger", Body: "UNHEARD", ReplyTo: thread.ID})
	w.hub.AddComment(number, fakegithub.PullComment{Author: "maintainer", Body: "The second.", ReplyTo: thread.ID})
	w.waitFor("the answer", func() bool { return len(w.ownComments(number)) == 2 })
	w.contains(w.prompt("worker", 2), "Cache this.", "A map or a slice?", "The second.")
	w.lacks(w.prompt("worker", 2), "UNHEARD")

	w.hub.AddComment(number, fakegithub.PullComment{Author: "maintainer", Body: "Done.\n\n<!-- openswarm:6f1c0c0e-52c8-4b1e-9d53-0a8f2f6f3c11 -->"})
	daemon.passes(2)
	w.expectCalls("worker1 worker2")
}

func TestAConflictInABinaryFileGoesToAPerson(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	w.hub.Push("main", files{"logo": "\x00base"})
	number := w.open("feature", files{"logo": "\x00ours"})
	w.hub.Push("main", files{"logo": "\x00theirs"})
	w.start()
	w.contains(w.awaitPull(number, task.ReasonRepository).Text, "logo, which is binary")
	w.expectCalls("")
}

func TestAMarkerMayBeARowOfEqualSignsOrAFilesName(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	const heading = "Install\n=======\n\n\n\n\n"
	w.script(script{worker: `case $i in
		1) grep -v '^[<>|]' doc.rst >~/doc; mv ~/doc doc.rst ;;
		*) git show HEAD^1:doc.rst >doc.rst; mv thing~* thing.txt ;;
		esac`})
	w.hub.Push("main", files{"doc.rst": heading + "base\n"})
	number := w.open("feature", files{"thing": "a file\n", "doc.rst": heading + "ours\n"})
	w.hub.Push("main", files{"thing/inside": "", "doc.rst": heading + "theirs\n"})
	w.start()
	w.awaitCommits(number, 2)
	w.contains(w.prompt("worker", 2), "doc.rst still has conflict markers", "thing~")
	w.lacks(w.origin.Git("ls-tree", "feature"), "thing~")
}
