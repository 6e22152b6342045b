package e2e_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/openswarm/openswarm/internal/backup"
	"github.com/openswarm/openswarm/pkg/task"
)

// data returns a path in the data directory.
func (w *world) data(name string) string { return filepath.Join(w.dir.Dir, ".openswarm", name) }

// atItsReview starts a daemon, and waits until the Reviewer of its task T1 is about to approve.
func (w *world) atItsReview() (daemon *process, reviewer hold) {
	w.t.Helper()
	w.auto("autoApprove: true")
	w.set("draft", "{enabled: false}")
	w.script(script{reviewer: "first review && hold review; " + approves})
	w.cli("task", "add", "Fix the answer")
	daemon = w.start()
	return daemon, w.held("review")
}

func TestADaemonWhoseDatabaseIsDeletedStopsAndPublishesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t).onSQLite().withGitHub().withDiscord()
	daemon, reviewer := w.atItsReview()
	w.settle()
	sent := len(w.discord.Messages())
	for _, suffix := range []string{"", "-wal", "-shm"} {
		w.check(os.Remove(w.data("openswarm.db" + suffix)))
	}
	if pipe, err := reviewer.lifeline.open(); err == nil { // the daemon may have stopped it already
		_, _ = pipe.WriteString("go\n")
		w.check(pipe.Close())
	}

	equal(w, "the exit status, which systemd does not restart", daemon.wait(), 2)
	w.contains(daemon.output.String(), w.data("openswarm.db")+" has been deleted, moved or replaced", "openswarm.db.rescued")
	equal(w, "the branches", w.origin.Git("branch", "--format=%(refname:short)"), "main")
	equal(w, "the messages", len(w.discord.Messages()), sent)
	for _, command := range []string{"status", "start", "tasks"} {
		w.fails(2, []string{command}, "openswarm.db is gone", "openswarm.db.rescued")
	}
	equal(w, "there is a new database", exists(w.data("openswarm.db")), false)

	w.check(os.Rename(w.data("openswarm.db.rescued"), w.data("openswarm.db")))
	w.start()
	equal(w, "the file", w.origin.Git("show", w.await("T1", task.Succeeded, "").Branch+":answer.txt"), "42")
	equal(w, "the Worker's turns", w.countCalls("worker"), 1)
}

func TestADaemonWhoseDatabaseIsReplacedStopsAndLeavesTheNewOneAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t).onSQLite()
	daemon, _ := w.atItsReview()
	written := decode[backup.Backup](w, w.cli("backup", "--json"))
	w.cli("task", "add", "Too late")
	w.check(os.Rename(filepath.Join(written.Path, written.Database), w.data("openswarm.db")))

	equal(w, "the exit status", daemon.wait(), 2)
	w.contains(w.cli("status"), "Daemon: not running", "restored from a backup")
	equal(w, "tasks", len(w.tasks()), 1)
}

func TestADaemonWhoseDataDirectoryIsTakenAwayStops(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	daemon, reviewer := w.atItsReview()
	w.check(os.Rename(w.data(""), w.dir.Dir+"/trash"))
	w.check(os.RemoveAll(w.dir.Dir + "/trash"))

	equal(w, "the exit status", daemon.wait(), 2)
	reviewer.expectDead()
	w.contains(daemon.output.String(), w.data(""), "has been deleted, moved or replaced")
	equal(w, "the branches", w.repo.Git("branch", "--format=%(refname:short)"), "main")
}

func TestARunWhoseDatabaseIsDeletedStops(t *testing.T) {
	t.Parallel()
	w := newWorld(t).onSQLite()
	w.script(script{worker: "hold worker"})
	run := w.spawn("openswarm", "run", "Fix the answer")
	worker := w.held("worker")
	w.check(os.Remove(w.data("openswarm.db")))

	equal(w, "the exit status", run.wait(), 2)
	worker.expectDead()
	w.contains(run.output.String(), "has been deleted, moved or replaced")
}

func TestAnMCPServerWhoseDatabaseIsDeletedStops(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{})
	w.onSQLite()
	c := w.connect()
	c.call("swat_ops", arguments{})
	w.check(os.Remove(w.data("openswarm.db")))

	equal(w, "the exit status", c.wait(), 2)
	w.contains(c.output.String(), "has been deleted, moved or replaced")
}
