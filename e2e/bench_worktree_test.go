package e2e_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

// BenchmarkWorktree takes turns between the daemon and `git checkout`, on a repository
// of 50,000 files. Ours is the whole of a task's first stage, by the stored events, the
// fetch included. Git's clone is made beforehand, and borrows its objects as ours does.
func BenchmarkWorktree(b *testing.B) {
	const fileCount, perFolder, linesPerFile = 50_000, 50, 40
	w := newWorld(b)
	all := files{}
	for i := range fileCount {
		all[fmt.Sprintf("src/%d/%d/%d.txt", i/perFolder/perFolder, i/perFolder, i)] = strings.Repeat(fmt.Sprintf("A line of the file that has the number %d.\n", i), linesPerFile)
	}
	w.repo.Write(all)
	w.repo.Git("-c", "core.bigFileThreshold=1", "add", "--all") // into one pack, as in a clone
	w.repo.Git("commit", "--quiet", "--message=Add many files")
	w.auto("autoApprove: true, rateLimit: {maxTasks: 10000, maxTasksPerProject: 10000}")
	w.script(script{worker: "hold worker; echo 'QUESTION: Is this far enough?'"})
	w.start()

	var ours, theirs []time.Duration
	pair := func() {
		syscall.Sync() // so that neither pays for what the other wrote
		id := w.cli("task", "add", "Fix the answer")
		w.held("worker").release() // waiting in this way starts no process that would compete
		w.await(id, task.NeedsInput, task.ReasonQuestion)
		ours = append(ours, w.eventTime(id, task.EventStarted).Sub(w.eventTime(id, task.EventStageStarted)))

		plain := fakerepo.At(b, fmt.Sprint(w.dir.Dir, "/plain-", len(ours)))
		w.repo.Git("clone", "--quiet", "--shared", "--no-checkout", ".", plain.Dir)
		syscall.Sync()
		theirs = append(theirs, timed(func() { plain.Git("checkout", "--quiet", "main") }))
	}
	pair() // the first task fills the mirror
	for b.Loop() {
		pair()
	}
	b.Log(ours, theirs)
	b.ReportMetric(ours[0].Seconds()*1000, "first-task-ms")
	b.ReportMetric(report(b, "worktree", ours[1:])/report(b, "checkout", theirs[1:]), "ratio")
}
