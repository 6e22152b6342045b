package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/openswarm/openswarm/internal/backup"
	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	"github.com/openswarm/openswarm/pkg/task"
)

// followManual runs the first block of shell under a heading of docs/service.md.
func (w *world) followManual(heading string, variables ...string) {
	w.t.Helper()
	manual, err := os.ReadFile("../docs/service.md")
	w.check(err)
	block := regexp.MustCompile("(?s)# " + heading + "\n.*?```sh\n(.*?)```").FindSubmatch(manual)
	cmd := exec.CommandContext(w.t.Context(), "sh", "-ec", string(block[1]))
	cmd.Dir, cmd.Env = w.dir.Dir, append(append(variables, w.env...), "PATH="+binDir+":"+os.Getenv("PATH"))
	if output, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("%v:\n%s%s", err, block[1], output)
	}
}

// lendProgram puts one of this machine's programs on the world's PATH.
func (w *world) lendProgram(name string) {
	path, err := exec.LookPath(name)
	w.check(err)
	w.dir.Write(files{"bin/" + name: "#!/bin/sh\nexec " + path + ` "$@"`})
}

func TestABackupOfARunningDaemonIsRestoredAsTheManualSays(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withDiscord()
	w.auto("autoApprove: true")
	w.set("draft", "{enabled: false}")
	w.project("setup: echo setup >>~/calls; touch installed, test: test -e installed")
	w.script(script{reviewer: `case $OPENSWARM_TASK_ID in T1) verdict REJECT No.;; *) first review && hold review; ` + approves + ";; esac"})
	givenUp := w.run(task.Failed, task.ReasonReviewRejected).ID
	running := w.cli("task", "add", "Fix the answer")
	daemon := w.start()
	w.held("review")
	if w.database != "" {
		w.fails(1, []string{"backup"}, "pg_dump")
		w.lendProgram("pg_dump")
	}
	written := decode[backup.Backup](w, w.cli("backup", "--json"))
	equal(w, "the place", filepath.Dir(written.Path), w.dir.Dir)
	info, err := os.Stat(written.Path)
	w.check(err)
	equal(w, "who may read it", info.Mode().Perm(), 0o700)
	left, _ := filepath.Glob(w.dir.Dir + "/openswarm-backup-*")
	equal(w, "what was written", strings.Join(left, " "), written.Path)
	w.cli("task", "add", "Too late")
	equal(w, "the original is paused", w.status().Auto.Paused, false)
	daemon.signal(syscall.SIGKILL)

	w.followManual("Restore", "BACKUP="+written.Path)
	w.check(os.RemoveAll(w.dir.Dir + "/.openswarm.old"))
	if w.database != "" {
		w.useDatabase(fakedatabase.URL(t))
		w.followManual("On PostgreSQL", "BACKUP="+written.Path, "DATABASE_URL="+w.database)
	}
	equal(w, "tasks", len(w.tasks()), 2)
	w.contains(w.cli("diff", givenUp), "+42")
	w.contains(w.cli("logs", givenUp), "Changed the answer")

	why := []string{"restored from a backup", "cancel the open tasks", "spend"}
	w.contains(w.cli("status"), append(why, "auto resume")...)
	daemon = w.start()
	w.contains(w.await(running, task.Queued, task.ReasonPaused).Text, why...)
	w.contains(daemon.output.String(), why...)
	w.message("The spend and the work since the backup are forgotten")
	w.contains(w.site().get("/"), why...)
	w.expectCalls("setup setup worker1 reviewer1 setup worker1 reviewer1")

	w.lacks(w.cli("auto", "resume"), why[0])
	equal(w, "the file", w.repo.Git("show", w.await(running, task.Succeeded, "").Branch+":answer.txt"), "42")
	w.expectCalls("setup setup worker1 reviewer1 setup worker1 reviewer1 reviewer1 setup")
}

func TestBackupOverwritesNothingAndLeavesNoHalfCopy(t *testing.T) {
	t.Parallel()
	w := newWorld(t).onSQLite()
	w.fails(2, []string{"backup", "."}, "is taken")
	w.fails(2, []string{"backup", "no/such/folder"}, "make it first")
	w.fails(2, []string{"backup", w.dir.Dir + "/.openswarm/copy"}, "in the data directory")
	w.fails(2, []string{"backup", "copy"}, "there is no database in", "OPENSWARM_HOME")
	w.dir.Write(files{".openswarm/openswarm.db": strings.Repeat("damaged ", 1000)})
	w.fails(1, []string{"backup", "copy"}, "copy the database")
	left, _ := filepath.Glob(w.repo.Dir + "/copy*")
	equal(w, "what is left", len(left), 0)
}

func TestANewDatabaseLeavesTheWorkOfTheLastOnesTasksAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t).onSQLite()
	w.script(script{worker: `echo precious >draft.txt; echo "QUESTION: Which?"`})
	w.run(task.NeedsInput, task.ReasonQuestion)
	home := w.dir.Dir + "/.openswarm/"
	w.check(os.Remove(home + "openswarm.db"))

	w.script(script{})
	for _, command := range [][]string{{"run", "Fix the answer"}, {"start"}} {
		w.fails(2, command, "openswarm.db is gone", "To start afresh", home+"identity")
	}
	identity := w.dir.Read(".openswarm/identity")
	w.check(os.Remove(home + "identity"))
	w.cli("status") // which makes a new database
	w.dir.Write(files{".openswarm/identity": identity})
	for _, command := range [][]string{{"run", "Fix the answer"}, {"start"}} {
		w.contains(w.try(command...).stderr, "another database's tasks", home+"tasks", "move that folder away")
	}
	equal(w, "the work", w.dir.Read(".openswarm/tasks/T1/work/draft.txt"), "precious\n")

	w.check(os.Rename(home+"tasks", home+"tasks.old"))
	equal(w, "the first task", w.run(task.Succeeded, "").ID, "T1")
	equal(w, "the second", w.run(task.Succeeded, "").ID, "T2")
}
