package e2e_test

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

func (w *world) awaitRemoval(id string) {
	w.t.Helper()
	w.waitFor("the worktree of "+id+" to go", func() bool { return w.show(id).Worktree == "" })
}

func TestTeardownRunsInTheWorktreeBeforeItGoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.project("setup: echo container >started, teardown: cat answer.txt started >>~/torn-down")
	w.script(script{worker: "pwd >~/worktree; " + fixes})
	done := w.run(task.Succeeded, "")
	equal(w, "what the teardown saw", w.dir.Read("torn-down"), "41\ncontainer\n42\ncontainer\n") // first after the preflight
	_, err := os.Stat(strings.TrimSpace(w.dir.Read("worktree")))
	equal(w, "the worktree is gone", os.IsNotExist(err), true)
	w.contains(w.cli("diff", done.ID), "+42")
}

func TestTeardownRunsFromStoredRecordsAfterACrashAndWithItsProjectGone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true")
	w.project(`setup: echo container >started, teardown: '~/test.sh; cat answer.txt started >>~/torn-down'`)
	w.script(script{tests: "if first teardown; then hold teardown; fi"})
	id := w.cli("task", "add", "Fix the answer")
	daemon := w.start()
	w.held("teardown")
	daemon.signal(syscall.SIGKILL)
	w.expectNoProcesses()

	w.set("projects", "[]")
	w.check(os.RemoveAll(w.repo.Dir + "/.git"))
	w.start()
	w.awaitRemoval(id)
	equal(w, "what the teardown saw", w.dir.Read("torn-down"), "41\ncontainer\n42\ncontainer\n") // first after the preflight
}

// skipToRemoval stands in for the wait until a task's worktree is due, which it checks.
func (w *world) skipToRemoval(id string, wait time.Duration) {
	w.t.Helper()
	ctx := w.t.Context()
	db, err := store.Open(ctx, w.dir.Dir+"/.openswarm", store.Options{URL: w.database})
	w.check(err)
	defer db.Close()
	removal, err := db.Removal(ctx, id)
	w.check(err)
	equal(w, "the wait", time.Until(removal.DueAt(7*24*time.Hour)).Round(time.Hour), wait)
	removal.From = removal.From.Add(-wait)
	w.check(db.Update(ctx, func(tx *store.Tx) error { return tx.SaveRemoval(ctx, removal) }))
}

func TestAFailedTeardownIsTriedThreeTimesBeforeTheWorktreeGoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.project("teardown: echo Still in use.; exit 3")
	done := w.run(task.Succeeded, "")
	for _, alert := range []string{"its teardown failed (exit status 3)", "That was the last try"} {
		equal(w, "the worktree stays", w.show(done.ID).Worktree != "", true)
		w.skipToRemoval(done.ID, 24*time.Hour)
		daemon := w.start()
		w.waitFor("the alert", func() bool { return strings.Contains(daemon.output.String(), alert) })
		w.cli("stop")
	}
	w.awaitRemoval(done.ID)
	w.contains(w.cli("logs", done.ID), "Still in use.")
}

func TestWorkThatWasGivenUpOutlastsItsWorktree(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.project("setup: echo setup >>~/calls, teardown: echo teardown >>~/calls")
	w.set("draft", "{enabled: false}")
	w.script(script{worker: `echo "turn $i" >>answer.txt`, reviewer: `if first review; then verdict REJECT No.; else ` + approves + "; fi"})
	id := w.run(task.Failed, task.ReasonReviewRejected).ID
	w.skipToRemoval(id, 7*24*time.Hour)
	w.start()
	w.awaitRemoval(id)
	w.contains(w.cli("diff", id), "+turn 1")

	w.cli("retry", id)
	equal(w, "the file", w.repo.Git("show", w.await(id, task.Succeeded, "").Branch+":answer.txt"), "41\nturn 1\nturn 2")
	w.awaitRemoval(id)
	w.expectCalls("setup teardown setup worker1 reviewer1 teardown setup worker2 reviewer2 teardown")
}
