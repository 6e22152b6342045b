package e2e_test

import (
	"testing"

	"github.com/openswarm/openswarm/pkg/task"
)

// purgeWorld has an origin whose last commit is to be purged.
type purgeWorld struct {
	*world
	purged string
}

func newPurgeWorld(t *testing.T, purged files) purgeWorld {
	t.Helper()
	w := newWorld(t)
	commit := w.repo.Commit(purged)
	w.withGitHub()
	w.auto("autoApprove: true")
	w.set("draft", "{enabled: false}")
	return purgeWorld{world: w, purged: commit}
}

// purgeAtHold force-pushes main back by one commit, while a script waits.
func (w purgeWorld) purgeAtHold() {
	waiting := w.held("purge")
	w.origin.Git("update-ref", "refs/heads/main", "main^")
	waiting.release()
}

// expectPublished checks that the only pull request builds on main as it now is, and changes only the answer.
func (w purgeWorld) expectPublished() {
	w.t.Helper()
	branch := w.await("T1", task.Succeeded, "").Branch
	equal(w.world, "pull requests", len(w.github.PullRequests()), 1)
	equal(w.world, "its parent", w.origin.Git("rev-parse", branch+"^"), w.origin.Git("rev-parse", "main"))
	equal(w.world, "its change", w.origin.Git("diff", "--name-only", "main", branch), "answer.txt")
	equal(w.world, "branches with the purged commit", w.origin.Git("branch", "--contains", w.purged), "")
}

const waitsForPurge = "! first purge || hold purge; "

func TestACommitThatIsPurgedFromTheBaseIsNotPushedBack(t *testing.T) {
	t.Parallel()
	leak := files{"customers.csv": "private"}
	t.Run("by the daemon", func(t *testing.T) {
		t.Parallel()
		w := newPurgeWorld(t, leak)
		w.script(script{worker: waitsForPurge + fixes})
		w.cli("task", "add", "Fix the answer")
		w.start()
		w.purgeAtHold()
		w.expectPublished()
		w.expectCalls("worker1 reviewer1 tests reviewer1 tests")
		w.contains(w.cli("show", "T1"), "main no longer contains the commit")
	})
	t.Run("by run", func(t *testing.T) {
		t.Parallel()
		w := newPurgeWorld(t, leak)
		w.script(script{worker: waitsForPurge + fixes})
		run := w.spawn("openswarm", "run", "Fix the answer", "--pr")
		w.purgeAtHold()
		equal(w.world, "the exit status", run.wait(), 0)
		w.expectPublished()
	})
	t.Run("by a workflow", func(t *testing.T) {
		t.Parallel()
		w := newPurgeWorld(t, leak)
		w.define(buildStep + verifyStep)
		w.team(team{"dev": waitsForPurge + fixesOK})
		w.cli("task", "add", "Fix the answer", "--workflow", "mine")
		w.start()
		w.purgeAtHold()
		w.expectPublished()
		w.expectCalls("dev verifier tests tests verifier")
	})
	t.Run("with which the work conflicts", func(t *testing.T) {
		t.Parallel()
		w := newPurgeWorld(t, files{"answer.txt": "41, a secret\n"})
		w.script(script{worker: waitsForPurge + "[ $i = 2 ] || { " + fixes + "; }"})
		w.cli("task", "add", "Fix the answer")
		w.start()
		w.purgeAtHold()
		w.expectPublished()
		w.contains(w.prompt("worker", 2), "builds on was force-pushed", "answer.txt")
		w.contains(w.prompt("worker", 3), "answer.txt still has conflict markers")
	})
}

func TestABaseThatHasOnlyMovedOnIsNoReasonToCheckAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	w.auto("autoApprove: true")
	w.script(script{worker: "hold worker; " + fixes})
	id := w.cli("task", "add", "Fix the answer")
	w.start()
	worker := w.held("worker")
	w.github.Repository("acme/app").Push("main", files{"other.txt": "new"})
	worker.release()
	w.await(id, task.Succeeded, "")
	w.expectCalls("draft1 worker1 reviewer1 tests")
}

func TestARepairDoesNotMergeACommitThatHasBeenPurged(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	w.script(script{worker: waitsForPurge + repairs})
	number := w.open("feature", green)
	w.hub.Push("main", files{"answer.txt": "41, or so\n"})
	purging := purgeWorld{world: w.world, purged: w.hub.Push("main", files{"customers.csv": "private"})}
	w.start()
	purging.purgeAtHold()
	w.awaitCommits(number, 2)
	equal(w.world, "branches with the purged commit", w.origin.Git("branch", "--contains", purging.purged), "")
}
