package e2e_test

import (
	"fmt"
	"testing"

	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestAPersonsCommentOutlastsARepairThatGivesUp(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "maxIterations: 1")
	w.script(script{worker: `if first work; then hold working; echo x >>answer.txt; else ` + repairs + "; fi"})
	number := w.open("feature", red)
	w.start()
	working := w.held("working")
	w.hub.AddComment(number, fakegithub.PullComment{Author: "maintainer", Body: "Please add a note.", Path: "answer.txt", Line: 1})
	working.release()
	w.awaitPull(number, task.ReasonCooldown)
	w.cli("pr", "fix")
	// The commits are not counted: if a pass finds CI still running, the comment gets a repair of its own.
	w.awaitPull(number, task.ReasonInOrder)
	w.contains(w.prompt("worker", 2), "Please add a note.")
}

func TestBotsHaveTheirShareOfRepairsWhichLeavesAConflictItsOwn(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "maxIterations: 2, reviewBots: [helpful]")
	w.script(script{worker: `! grep -q '<<<' answer.txt || echo 42 >answer.txt; echo "REPLY 1: Nothing to do."`})
	number := w.open("feature", green)
	w.start()
	botIsAnswered := func(answer int) {
		before := len(w.ownComments(number))
		w.hub.AddComment(number, fakegithub.PullComment{Author: "helpful[bot]", Body: fmt.Sprint("Summary ", answer)})
		w.waitFor("the answer", func() bool { return len(w.ownComments(number)) > before })
	}
	for answer := range 2 {
		botIsAnswered(answer)
		w.awaitPull(number, task.ReasonInOrder)
	}
	w.hub.Push("main", files{"answer.txt": "41, or so\n"})
	w.awaitCommits(number, 2)
	botIsAnswered(2)
	w.awaitPull(number, task.ReasonCooldown)
	w.expectCalls("worker1 worker2 worker3 reviewer3 tests")
}

func TestPushesToTheBaseBuyAHopelessConflictNoMoreRepairs(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "maxIterations: 2")
	w.auto("backoff: {initial: 1h, max: 2h}")
	w.script(script{worker: `echo "I cannot."`})
	number := w.open("feature", green)
	w.hub.Push("main", files{"answer.txt": "41, or so\n"})
	daemon := w.start()
	w.awaitPull(number, task.ReasonBackoff)
	calls := w.dir.Read("calls")
	w.hub.Push("main", files{"other": ""})
	daemon.passes(3)
	w.awaitPull(number, task.ReasonBackoff)
	equal(w.world, "calls", w.dir.Read("calls"), calls)
}

func TestABotsCommitsBuyNoMoreRepairs(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "maxIterations: 2")
	w.script(script{worker: `echo "try $i" >>answer.txt`})
	number := w.open("feature", red)
	w.github.OnWrite(func(write fakegithub.Write) fakegithub.Action {
		if write.Kind == fakegithub.Push && write.Applied {
			w.origin.Git("update-ref", "refs/heads/feature", w.origin.Git("-c", "user.name=formatter[bot]", "-c", "user.email=bot@example.com",
				"commit-tree", "-p", "feature", "-m", "Format", "feature^{tree}"))
		}
		return fakegithub.Proceed
	})
	w.start()
	w.awaitPull(number, task.ReasonCooldown)
	w.expectCalls("worker1 reviewer1 tests worker2 reviewer2 tests")
}
