package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	"github.com/openswarm/openswarm/pkg/task"
)

// lints is a CI that passes the first answer, and any other only beside lint.ok.
const lints = `grep -q 41 answer.txt || test -f lint.ok || { printf '\033[31merror: lint.ok is missing\033[0m\n'; exit 1; }`

// repairs is a Worker that does what its prompt asks for.
const repairs = `asked() { grep -q "$1" ~/prompt-worker-$i; }
	if asked 'Finish a merge'; then echo "42, as both meant" >answer.txt; echo "Kept both."
	elif asked 'Make CI pass'; then touch lint.ok; echo "Linted."
	elif asked 'Deal with review'; then echo "note $i" >>notes.txt; printf 'Done.\nREPLY 1: Added the note.\nREPLY 2: Declined: it is fine.\n'
	else ` + fixes + "; fi"

// pullWorld has a repository on GitHub with CI, and repair on.
type pullWorld struct {
	*world
	hub *fakegithub.Repository
}

func newPullWorld(tb testing.TB, processor string) pullWorld {
	tb.Helper()
	w := newWorld(tb).withGitHub()
	p := pullWorld{world: w, hub: w.github.Repository("acme/app")}
	p.hub.SetPermission("maintainer", "write")
	p.hub.SetCI(lints)
	w.auto("autoApprove: true, rateLimit: {maxTasks: 99, maxTasksPerProject: 99}")
	w.set("draft", "{enabled: false}")
	w.script(script{worker: repairs})
	p.processor(processor)
	return p
}

func (w pullWorld) processor(keys string) {
	w.set("prProcessor", `{<<: {enabled: true, schedule: "@every 1s", rerunFailed: false}, `+keys+"}")
}

// open has a person open a pull request that is labelled for repair.
func (w pullWorld) open(branch string, changed files) int {
	w.hub.Push(branch, changed)
	return w.hub.OpenPull(fakegithub.PullRequest{Head: branch, Author: "maintainer", Labels: []string{"swarm:fix"}}).Number
}

var (
	red   = files{"answer.txt": "42\n"}
	green = files{"answer.txt": "42\n", "lint.ok": ""}
)

// awaitPull waits until the daemon has seen the present head, and gives it the reason.
func (w pullWorld) awaitPull(number int, code task.ReasonCode) (pull control.Pull) {
	w.t.Helper()
	w.waitFor(fmt.Sprint("pull request ", number, " to be ", code), func() bool {
		pulls := decode[control.Pulls](w.world, w.cli("pr", "list", "--json"))
		i := slices.IndexFunc(pulls, func(p control.Pull) bool { return p.Number == number && p.Code == code })
		if i >= 0 {
			pull = pulls[i]
		}
		return i >= 0
	})
	return pull
}

// history lists the subjects of a pull request's own commits, oldest first.
func (w pullWorld) history(number int) []string {
	pull := w.hub.PullRequest(number)
	return strings.Split(w.origin.Git("log", "--reverse", "--first-parent", "--format=%s", "main.."+pull.HeadSHA), "\n")
}

// awaitCommits waits until a pull request has the given number of commits, and is in order.
func (w pullWorld) awaitCommits(number, commits int) control.Pull {
	w.t.Helper()
	w.waitFor(fmt.Sprint(commits, " commits"), func() bool { return len(w.history(number)) >= commits })
	pull := w.awaitPull(number, task.ReasonInOrder)
	w.settle()
	equal(w.world, "commits", len(w.history(number)), commits)
	return pull
}

// ownComments returns what OpenSwarm has said.
func (w pullWorld) ownComments(number int) []fakegithub.PullComment {
	return slices.DeleteFunc(w.hub.Comments(number), func(c fakegithub.PullComment) bool { return !strings.Contains(c.Body, "**OpenSwarm**") })
}

// passes waits for whole passes over the pull requests that begin after the call.
func (p *process) passes(times int) {
	p.world.t.Helper()
	passes := func() int { return strings.Count(p.output.String(), "read the pull requests") }
	before := passes()
	p.world.waitFor("passes over the pull requests", func() bool { return passes() > before+times })
}

// journey takes an issue through red CI, a conflict and a review comment to Done. wait is
// called with each condition that the daemon has to bring about.
func (w pullWorld) journey(wait func(what string, done func() bool)) {
	id := w.addIssue()
	w.cli("auto", "run")
	wait("the pull request", func() bool { return len(w.github.PullRequests()) == 1 })
	reached := func(commits, comments int) {
		wait(fmt.Sprint(commits, " commits"), func() bool {
			return len(w.history(1)) == commits && len(w.ownComments(1)) == comments && w.status().UndeliveredEffects == 0 &&
				strings.Contains(w.cli("pr", "list", "--json"), string(task.ReasonInOrder))
		})
	}
	reached(2, 1)
	w.contains(w.prompt("worker", 1), "Job: "+fakegithub.CIJob, "Step: "+fakegithub.CIStep, "Link: http", "\nerror: lint.ok is missing\n")

	w.hub.Push("main", files{"answer.txt": "41, or so\n", ".github/workflows/new.yml": "on: push\n"})
	reached(3, 2)
	thread := w.hub.AddComment(1, fakegithub.PullComment{Author: "maintainer", Body: "Add a note.", Path: "answer.txt", Line: 1})
	reached(4, 3)
	equal(w.world, "the answer's thread", w.ownComments(1)[2].ReplyTo, thread.ID)
	w.contains(w.ownComments(1)[2].Body, w.hub.PullRequest(1).HeadSHA, "Added the note.")
	branch := w.hub.PullRequest(1).Head
	equal(w.world, "history", strings.Join(w.history(1), "; "), id+": Fix the answer; Fix CI: test; Merge main into "+branch+"; Address review comments")
	w.expectIssue(id, "In Review", "", 2)

	w.hub.Merge(1)
	w.await("T1", task.Succeeded, "")
	w.awaitRemoval("T1")
	w.expectIssue(id, "Done", "", 2)
	equal(w.world, "the merged answer", w.origin.Git("show", "main:answer.txt"), "42, as both meant")
	equal(w.world, "comments", len(w.ownComments(1)), 3)
	w.expectCalls("worker1 reviewer1 tests worker1 reviewer1 tests worker2 reviewer2 tests worker3 reviewer3 tests")
}

func TestAPullRequestGoesThroughRedCIAConflictAndACommentToDone(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "rerunFailed: true")
	w.withLinear().withDiscord()
	w.start()
	w.journey(w.waitFor)
	w.contains(w.prompt("worker", 2), "CONFLICT (content): Merge conflict in answer.txt", "ENG-1: Fix the answer")
	w.lacks(w.prompt("reviewer", 2), "new.yml")
	w.contains(w.prompt("reviewer", 3), "Add a note.", "Added the note.")
	equal(w.world, "attempts of the first run on the branch", w.hub.Runs()[1].Attempt, 2)
	for _, report := range []string{"CI has failed", "CI has recovered", "was merged"} {
		equal(w.world, report, len(w.messages(report)), 1)
	}
	w.contains(w.cli("cost"), "Succeeded tasks: 1")
	w.contains(w.cli("pr", "status", "1"), "acme/app#1  merged")
}

// Each journey has a kill at every write, before it lands or after.
func TestKillAroundEachPushAndCommentOfARepair(t *testing.T) {
	t.Parallel()
	for _, applied := range []bool{false, true} {
		t.Run(fmt.Sprint("applied=", applied), func(t *testing.T) {
			t.Parallel()
			w := newPullWorld(t, "")
			w.withLinear()
			daemon := phoenix{world: w.world}
			var spared atomic.Int32
			w.github.OnWrite(func(write fakegithub.Write) fakegithub.Action {
				// Before a write that was dropped can land, its repeat must be let through.
				if write.Applied != applied || write.Kind == fakegithub.CreatePullRequest || (!applied && spared.CompareAndSwap(1, 0)) {
					return fakegithub.Proceed
				}
				daemon.kill()
				spared.Store(1)
				return fakegithub.Drop
			})
			daemon.start()
			w.journey(daemon.waitFor)
			equal(w.world, "kills, for four pushes and three comments", daemon.kills.Load(), 7)
		})
	}
}

func TestAnUnfixablePullRequestRestsOverARestartUntilAPersonPushes(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "maxIterations: 2")
	w.script(script{worker: `echo "try $i" >>answer.txt`})
	number := w.open("feature", red)
	daemon := w.start()
	resting := w.awaitPull(number, task.ReasonCooldown)
	w.settle()
	equal(w.world, "the cooldown", time.Until(resting.Until).Round(time.Hour), 6*time.Hour)
	equal(w.world, "alerts", strings.Count(daemon.output.String(), "is not in order after 2 repairs"), 1)
	equal(w.world, "running tasks", len(w.status().Running), 0)

	daemon.signal(syscall.SIGKILL)
	daemon = w.start()
	daemon.passes(2)
	w.expectCalls("worker1 reviewer1 tests worker2 reviewer2 tests")
	equal(w.world, "comments", len(w.ownComments(number)), 1)
	w.contains(w.ownComments(number)[0].Body, "has stopped after 2 repairs", "red CI (test)")
	w.lacks(daemon.output.String(), "is not in order")

	w.script(script{worker: repairs})
	w.hub.Push("feature", files{"answer.txt": "43\n"})
	w.awaitCommits(number, 5)
}

func TestACooldownEndsByItselfOrByAnOrder(t *testing.T) {
	t.Parallel()
	for name, hours := range map[string]string{"time": "0.0003", "pr fix": "6"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newPullWorld(t, "maxIterations: 1, cooldownHours: "+hours)
			w.script(script{worker: repairs, reviewer: `if first review; then verdict REJECT "Not like this."; else ` + approves + "; fi"})
			number := w.open("feature", red)
			w.start()
			w.waitFor("the comment", func() bool { return len(w.ownComments(number)) > 0 })
			w.contains(w.ownComments(number)[0].Body, "has stopped after 1 repair", "Not like this.")
			if name == "pr fix" {
				w.cli("pr", "fix")
			}
			w.awaitCommits(number, 2)
		})
	}
}

func TestAPersonsPushDuringARepairIsNeverLost(t *testing.T) {
	t.Parallel()
	for _, moment := range []string{"while the Worker works", "unseen until the push", "during the push"} {
		t.Run(moment, func(t *testing.T) {
			t.Parallel()
			w := newPullWorld(t, "")
			number := w.open("feature", red)
			w.hub.AwaitCI()
			push := func() { w.hub.Push("feature", files{"mine.txt": "a person's\n"}) }
			if moment == "during the push" {
				w.github.OnWrite(func(fakegithub.Write) fakegithub.Action {
					w.github.OnWrite(nil)
					push()
					return fakegithub.Proceed
				})
			} else {
				w.script(script{worker: "if first work; then touch stale; hold working; fi; " + repairs})
			}
			if moment == "unseen until the push" {
				w.processor(`schedule: "@every 24h"`)
			}
			w.start()
			switch moment {
			case "while the Worker works":
				working := w.held("working")
				push()
				working.expectDead()
			case "unseen until the push":
				working := w.held("working")
				push()
				working.release()
			}
			equal(w.world, "attempts", w.show(w.awaitCommits(number, 3).RepairedBy).Attempts, 0)
			equal(w.world, "files", strings.Join(strings.Fields(w.origin.Git("ls-tree", "--name-only", "feature")), " "), "README.md answer.txt lint.ok mine.txt")
		})
	}
}
