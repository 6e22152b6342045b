package e2e_test

import (
	"os"
	"path/filepath"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

// inMirror returns the paths that match a pattern in the project's mirror.
func (w *world) inMirror(pattern string) []string {
	w.t.Helper()
	paths, err := filepath.Glob(w.data("mirrors/*.git/" + pattern))
	w.check(err)
	if len(paths) == 0 {
		w.t.Fatalf("the mirror has no %s", pattern)
	}
	return paths
}

func (w *world) deleteMirrors() { w.check(os.RemoveAll(w.data("mirrors"))) }

// mirrorFaults are the ways to lose a mirror.
var mirrorFaults = map[string]func(*world){
	"deleted": (*world).deleteMirrors,
	"without its objects": func(w *world) {
		for _, folder := range w.inMirror("objects/??") {
			w.check(os.RemoveAll(folder))
		}
	},
	"with empty objects": func(w *world) {
		for _, object := range w.inMirror("objects/??/*") {
			w.check(os.Remove(object))
			w.check(os.WriteFile(object, nil, 0o400))
		}
	},
	"without its refs": func(w *world) { w.check(os.RemoveAll(w.inMirror("refs")[0])) },
}

func TestALostMirrorIsMadeAgainForANewTaskAndForOneUnderWay(t *testing.T) {
	t.Parallel()
	for name, lose := range mirrorFaults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).withGitHub()
			w.auto("autoApprove: true")
			w.set("draft", "{enabled: false}")
			// The Worker brings back a file of an earlier commit, whose content only the mirror stores.
			w.repo.Commit(files{"old.txt": "as it was\n"})
			w.repo.Commit(files{"old.txt": "as it is\n"})
			w.repo.Git("push", w.origin.Dir, "main")
			w.script(script{
				worker: `if first turn; then echo "as it was" >old.txt; echo "QUESTION: Go on?"; else ` + fixes + "; fi",
				tests:  "git log -p >/dev/null",
			})
			w.cli("task", "add", "Fix the answer")
			w.start()
			w.await("T1", task.NeedsInput, task.ReasonQuestion)

			lose(w)
			w.cli("resume", "T1", "Yes.")
			branch := w.await("T1", task.Succeeded, "").Branch
			equal(w, "the work", w.origin.Git("show", branch+":old.txt", branch+":answer.txt"), "as it was\n42")
			w.waitFor("the worktree to go", func() bool { return !exists(w.data("tasks/T1/work")) })

			lose(w)
			equal(w, "the attempts that it cost", countEvents(w.await(w.cli("task", "add", "Fix it again"), task.Succeeded, ""), task.EventAttemptFailed), 0)
		})
	}
}

func TestAMirrorThatIsDeletedDuringAStageLosesNoWorkOfSubtasks(t *testing.T) {
	t.Parallel()
	w := newWorld(t).splitting(script{
		planner: plans("1", "2:1", "3:2"),
		worker:  `[ $OPENSWARM_TASK_ID != T1.3 ] || ! first turn || hold worker; ` + writesItsPart,
	})
	w.cli("task", "add", "Do much")
	w.start()
	worker := w.held("worker")
	w.deleteMirrors()
	worker.release()
	branch := w.await("T1", task.Succeeded, "").Branch
	equal(w, "the files", w.repo.Git("ls-tree", "--name-only", branch), "README.md\nanswer.txt\npart-1\npart-2\npart-3")
}

func TestAMirrorThatIsMadeAgainHasTheSubmodulesAndTheContentOfGitLFS(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLFS().withSubmodules().splitting(script{
		planner: plans("1", "2:1"),
		worker:  `echo $OPENSWARM_TASK_ID >>"my data/table.dat"`,
		reviewer: `test -f third*/lib/lib.txt || exit 1
			[ $OPENSWARM_TASK_ID != T1.2 ] || ! first review || hold review; ` + approves,
	})
	w.cli("task", "add", "Do much")
	w.start()
	reviewer := w.held("review")
	w.deleteMirrors()
	reviewer.release()
	branch := w.await("T1", task.Succeeded, "").Branch
	equal(w, "the change", w.origin.Git("diff", "--name-only", "main", branch), "my data/table.dat")
	w.expectInLFS(branch, "my data/table.dat", "one\nT1.1\nT1.2\n")
}

func TestWorkWhoseBaseWasOnlyInTheLostMirrorWaitsWithItsFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true")
	w.script(script{worker: `echo precious >draft.txt; echo "QUESTION: Go on?"`})
	w.cli("task", "add", "Fix the answer")
	w.start()
	w.await("T1", task.NeedsInput, task.ReasonQuestion)
	w.repo.Git("commit", "--amend", "-m", "Rewritten")
	w.repo.Git("reflog", "expire", "--expire=now", "--all")
	w.repo.Git("gc", "--prune=now")
	w.deleteMirrors()

	w.cli("resume", "T1", "Yes.")
	w.contains(w.await("T1", task.NeedsInput, task.ReasonRepository).Text, "mirror was lost", w.data("tasks/T1/work"))
	equal(w, "the work", w.dir.Read(".openswarm/tasks/T1/work/draft.txt"), "precious\n")
}

// moveCheckout moves the project's checkout within the home.
func (w *world) moveCheckout(to string) {
	to = filepath.Join(w.dir.Dir, to)
	w.check(os.Rename(w.repo.Dir, to))
	w.repo = fakerepo.At(w.t, to)
}

func TestAMovedCheckoutFollowsItsCorrectedConfig(t *testing.T) {
	t.Parallel()
	for name, key := range map[string]string{"app": "name: app, ", "renamed": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.auto("autoApprove: true")
			w.set("draft", "{enabled: false}")
			w.set("projects", "[{"+key+"path: ~/my app, test: ~/test.sh}]")
			w.script(script{worker: `if first turn; then echo kept >draft.txt; echo "QUESTION: Go on?"; else git log -1 >/dev/null && { ` + fixes + "; }; fi"})
			w.cli("task", "add", "Fix the answer")
			w.cli("schedule", "add", "nightly", "@yearly", "Fix the answer at night")
			daemon := w.start()
			w.await("T1", task.NeedsInput, task.ReasonQuestion)
			w.cli("auto", "pause")
			w.cli("task", "add", "Fix the answer meanwhile")

			w.moveCheckout("renamed")
			w.set("projects", "[{"+key+"path: ~/renamed, test: ~/test.sh}]")
			daemon.reload()
			w.cli("auto", "resume")
			w.cli("resume", "T1", "Yes.")
			w.cli("schedule", "run", "nightly")
			w.cli("task", "add", "Fix the answer afterwards")
			for _, id := range []string{"T1", "T2", "T3", "T4"} {
				done := w.await(id, task.Succeeded, "")
				equal(w, "the project of "+id, done.Project+" "+done.Path, name+" "+w.repo.Dir)
				equal(w, "the file of "+id, w.repo.Git("show", done.Branch+":answer.txt"), "42")
			}
			equal(w, "the earlier work", w.repo.Git("show", w.show("T1").Branch+":draft.txt"), "kept")
			mirrors := map[string]bool{}
			for _, head := range w.inMirror("HEAD") {
				resolved, err := filepath.EvalSymlinks(head)
				w.check(err)
				mirrors[resolved] = true
			}
			equal(w, "mirrors", len(mirrors), 1)
		})
	}
}

func TestATaskThatMissedItsCheckoutGoesOnOnceTheConfigIsCorrected(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	daemon, reviewer := w.atItsReview()
	w.moveCheckout("moved")
	w.set("projects", "[{name: app, path: ~/moved, test: ~/test.sh}]") // which the daemon has yet to read
	reviewer.release()
	w.waitFor("the task to stop or to follow", func() bool { return w.show("T1").Status != task.Running })
	daemon.reload()
	equal(w, "the file", w.repo.Git("show", w.await("T1", task.Succeeded, "").Branch+":answer.txt"), "42")
}

func TestAPullRequestIsRepairedFromItsMovedCheckout(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	number := w.open("feature", green)
	w.hub.AwaitCI()
	daemon := w.start()
	daemon.passes(1)
	w.cli("stop")
	w.moveCheckout("moved")
	w.set("projects", "[{name: app, path: ~/moved, test: ~/test.sh}]")
	w.hub.Push("main", files{"feature.txt": "theirs\n"})
	w.hub.Push("feature", files{"feature.txt": "ours\n"})
	w.script(script{worker: "echo both >feature.txt"})
	w.start()
	w.awaitCommits(number, 3)
	equal(w.world, "the repair's project", w.tasks()[0].Path, w.repo.Dir)
}

func TestAnotherRepositoryUnderAProjectsNameGetsNoneOfItsTasks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{worker: `echo "QUESTION: Go on?"`})
	w.auto("autoApprove: true")
	w.cli("task", "add", "Fix the answer")
	daemon := w.start()
	before := w.await("T1", task.NeedsInput, task.ReasonQuestion).Path
	w.moveCheckout("retired")
	fakerepo.NewIn(t, w.dir.Dir+"/other", files{"other.txt": "other\n"})
	w.set("projects", "[{name: app, path: ~/other}]")
	daemon.reload()
	equal(w, "the task's path", w.show("T1").Path, before)
}
