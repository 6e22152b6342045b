//go:build fixture && linux

package e2e_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

var fixtureRelease = flag.String("fixture.release", "", "the name of the archive to make")

const (
	// neutralDir takes a disk of its own, on which all of an archive is made.
	neutralDir = "/mnt"
	// underWay counts the runs: of the pair pipeline, a repair, a subtask, a workflow and an operation.
	underWay = 5
)

// TestMakeFixture is `make fixture`. A new flow or table needs a task here that uses it.
func TestMakeFixture(t *testing.T) { //nolint:paralleltest // It changes the whole process.
	giveaways := disguiseMachine(t)
	w := newWorld(t).onSQLite().asInARelease()
	w.set("sandbox", "{mode: off}") // the sandbox puts links in a task's folder, and an archive takes only plain files
	stored := fakerepo.At(t, t.TempDir())
	w.liveUntilKilled()

	left := release{Logs: map[string]string{}, Issues: w.linear.Issues(), Pulls: w.github.PullRequests()}
	for _, each := range w.tasks() {
		left.Tasks, left.Logs[each.ID] = append(left.Tasks, w.show(each.ID)), w.try("logs", each.ID).stdout
	}
	manifest, err := json.MarshalIndent(left, "", "\t")
	w.check(err)
	stored.Write(files{releaseManifest: string(manifest), releaseCalls: w.dir.Read(releaseCalls)})
	w.origin.Git("bundle", "create", stored.Dir+"/"+releaseOrigin, "--branches")
	for _, kept := range []string{"tasks", "mirrors", "origins", "operations", "blueprints"} {
		w.check(os.CopyFS(stored.Dir+"/.openswarm/"+kept, os.DirFS(w.dir.Dir+"/.openswarm/"+kept)))
	}
	stored.Write(files{".openswarm/openswarm.db": w.dir.Read(".openswarm/openswarm.db")}) // the last command to close it has emptied its log

	w.goOnAsACluster()
	for table, rows := range w.countRows() {
		if rows == 0 && table != "uploads" { // whose rows last only until a stage's commit
			t.Errorf("nothing here fills the table %s", table)
		}
	}
	if output, err := exec.CommandContext(t.Context(), "pg_dump", "--no-owner", "--file", stored.Dir+"/"+releaseDump, w.database).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	w.archive(os.DirFS(stored.Dir), giveaways)
}

// disguiseMachine returns the paths that would give it away.
func disguiseMachine(t *testing.T) (giveaways []string) {
	t.Helper()
	home, homeErr := os.UserHomeDir()
	source, sourceErr := filepath.Abs("..")
	giveaways = []string{home + "/", source, binDir}
	err := errors.Join(homeErr, sourceErr, syscall.Mount("fixture", neutralDir, "tmpfs", 0, ""), syscall.Sethostname([]byte("example")))
	if err != nil {
		t.Fatalf("%v; `make fixture` gives the test its own namespaces", err)
	}
	if err := os.CopyFS(neutralDir+"/bin", os.DirFS(binDir)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", neutralDir)
	built := binDir
	binDir, raceDir = neutralDir+"/bin", neutralDir+"/bin"
	t.Cleanup(func() { binDir, raceDir = built, built })
	return giveaways
}

// liveUntilKilled leaves tasks that have succeeded, failed and asked, and a run of each flow in the middle of a stage.
func (w pullWorld) liveUntilKilled() {
	w.dir.Write(files{"interrupt": ""})
	w.defineWith("agents: [{id: builder}, {id: finisher}]", "- {id: build, agent: builder, input: '{{task}}'}\n- {id: finish, agent: finisher, input: '{{task}}'}")
	w.hub.Push("feature", red)
	w.hub.OpenPull(fakegithub.PullRequest{Head: "feature", Title: "Under way, by a person", Author: "maintainer", Labels: []string{"swarm:fix"}})
	w.linear.AddIssue(fakelinear.Issue{Title: "Under way, from Linear"})
	daemon, webhooks := w.startWithWebhooks()
	w.say("!status")
	equal(w.world, "the answer", w.deliver(webhooks+"/linear", linearSecret, stamped(0)), http.StatusOK)
	w.cli("schedule", "add", "yearly", "@yearly", "Tidy up", "--path", "app")
	w.await(w.addTo("app", "Finished"), task.Succeeded, "")
	w.await(w.addTo("app", "Impossible"), task.Failed, task.ReasonReviewRejected)
	w.await(w.addTo("app", "Unclear"), task.NeedsInput, task.ReasonQuestion)
	w.await(w.cli("squad", "dispatch", "Finished"), task.Succeeded, "")
	w.settle()

	w.discord.SetDown(true)
	w.addTo("app", "Under way, in parts")
	w.addTo("app", "Under way, as a workflow", "--workflow", "mine")
	w.cli("squad", "dispatch", "Under way, by a squad")
	for range underWay {
		w.held("midway")
	}
	w.waitFor("the outage to be noted", func() bool { return w.countRows()["conditions"] > 0 })
	daemon.signal(syscall.SIGKILL)
}

// goOnAsACluster has a node on PostgreSQL take the runs up, and die where the last daemon did.
func (w pullWorld) goOnAsACluster() {
	target := fakedatabase.Postgres(w.t)
	w.cli("db", "copy", "--to", target)
	w.useDatabase(target)
	node := w.on("other").start()
	for range underWay {
		w.held("midway")
	}
	node.signal(syscall.SIGKILL)
}

// archive never replaces one, since what a release has written does not change.
func (w *world) archive(content fs.FS, giveaways []string) {
	w.check(fs.WalkDir(content, ".", func(path string, _ fs.DirEntry, err error) error {
		text, _ := fs.ReadFile(content, path) // a folder has none
		for _, giveaway := range giveaways {
			if bytes.Contains(text, []byte(giveaway)) {
				w.t.Errorf("%s names %s", path, giveaway)
			}
		}
		return err
	}))
	if w.t.Failed() {
		return
	}
	w.check(os.MkdirAll(releasesDir, 0o755))
	file, err := os.OpenFile(filepath.Join(releasesDir, *fixtureRelease+".zip"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	w.check(err)
	archive := zip.NewWriter(file)
	w.check(errors.Join(archive.AddFS(content), archive.Close(), file.Close()))
}
