package e2e_test

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/openswarm/openswarm/internal/control/worktrees"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

func (w *world) isUnpublished(id string) bool {
	w.t.Helper()
	for _, worktree := range decode[[]worktrees.Worktree](w, w.site().get("/api/v1/worktrees")) {
		if worktree.Task.ID == id {
			return worktree.Unpublished
		}
	}
	w.t.Fatalf("%s has no worktree", id)
	return false
}

// fetchKept runs the command that `show` gives for a task's kept work, and returns the branches that it makes, by kind.
func (w *world) fetchKept(id string) map[string]string {
	w.t.Helper()
	shown := w.cli("show", id)
	command := regexp.MustCompile("git fetch [^`\n]+").FindString(shown)
	if command == "" {
		w.t.Fatalf("nothing says how to get the work back:\n%s", shown)
	}
	fetch := exec.CommandContext(w.t.Context(), "sh", "-c", command)
	fetch.Dir, fetch.Env = w.repo.Dir, w.env
	if output, err := fetch.CombinedOutput(); err != nil {
		w.t.Fatalf("%s: %v\n%s", command, err, output)
	}
	branches := map[string]string{}
	listing := w.repo.Git("for-each-ref", "--format=%(refname:short)", "refs/heads/kept/"+id)
	for branch := range strings.FieldsSeq(listing) {
		name := strings.TrimPrefix(branch, "kept/"+id+"/")
		branches[name[:strings.LastIndex(name, "-")]] = branch
	}
	return branches
}

// cancelRepairInMidTurn leaves T1 cancelled, with half.txt changed in its worktree.
func cancelRepairInMidTurn(t *testing.T) (w pullWorld, number int) {
	t.Helper()
	w = newPullWorld(t, "")
	w.script(script{worker: `if first work; then echo half >half.txt; hold working; fi; ` + repairs})
	number = w.open("feature", red)
	w.start()
	working := w.held("working")
	w.cli("cancel", "T1")
	working.expectDead()
	w.awaitPull(number, task.ReasonRepairOff)
	return w, number
}

func TestACancelledRepairGoesOnFromItsFiles(t *testing.T) {
	t.Parallel()
	for name, meanwhile := range map[string]files{
		"on the same head": nil,
		"on a new head":    {"other.txt": "A person's.\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, number := cancelRepairInMidTurn(t)
			equal(w.world, "unpublished", w.isUnpublished("T1"), true)
			commits := 2
			if meanwhile != nil {
				w.hub.Push("feature", meanwhile)
				commits++
			}
			w.cli("retry", "T1")
			w.awaitCommits(number, commits)
			w.contains(w.origin.Git("ls-tree", "feature"), "half.txt", "lint.ok")
			equal(w.world, "unpublished after the push", w.isUnpublished("T1"), false)
		})
	}
}

func TestACancelledRepairThatNoLongerFitsIsKept(t *testing.T) {
	t.Parallel()
	w, number := cancelRepairInMidTurn(t)
	w.hub.Push("feature", files{"half.txt": "A person's.\n"})
	w.cli("retry", "T1")
	w.awaitCommits(number, 3)
	equal(w.world, "the pushed file", w.origin.Git("show", "feature:half.txt"), "A person's.")
	equal(w.world, "the kept file", w.repo.Git("show", w.fetchKept("T1")["files"]+":half.txt"), "half")
}

// cancelledWorktree returns the worktree of T1, which was cancelled before it had changed anything.
func cancelledWorktree(w *world) fakerepo.Repo {
	w.t.Helper()
	w.auto("autoApprove: true")
	w.set("draft", "{enabled: false}")
	w.script(script{worker: "if first work; then hold working; fi; " + fixes})
	w.cli("task", "add", "Fix the answer")
	w.start()
	working := w.held("working")
	w.cli("cancel", "T1")
	working.expectDead()
	w.waitFor("its slot to be free", func() bool { return w.show("T1").Worktree != "" && w.driversLeft() == 0 })
	return fakerepo.At(w.t, w.show("T1").Worktree)
}

func (w *world) driversLeft() (count int) {
	db := w.openDatabase()
	defer db.Close()
	w.check(db.QueryRowContext(w.t.Context(), `SELECT count(*) FROM tasks WHERE node <> ''`).Scan(&count))
	return count
}

// stashAndBranch leaves the files as they were, with a change in a stash and another on a side branch.
func stashAndBranch(worktree fakerepo.Repo) {
	worktree.Git("switch", "--quiet", "--create", "side")
	worktree.Commit(files{"side.txt": "on the side\n"})
	worktree.Git("switch", "--quiet", "-")
	worktree.Write(files{"answer.txt": "stashed\n"})
	worktree.Git("stash", "--quiet")
}

func (w *world) expectStashAndBranchKept() {
	w.t.Helper()
	kept := w.fetchKept("T1")
	equal(w, "the side branch's file", w.repo.Git("show", kept["side"]+":side.txt"), "on the side")
	w.repo.Git("stash", "apply", "--quiet", kept["stash"])
	equal(w, "the stashed file", w.repo.Read("answer.txt"), "stashed\n")
}

func TestRemoveNowAsksFirstAndKeepsAStashAndASideBranch(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	worktree := cancelledWorktree(w)
	s := w.site()
	w.contains(s.get("/worktrees"), "None yet", "Remove now")
	stashAndBranch(worktree)
	w.lacks(s.get("/worktrees"), "None yet")

	w.contains(s.expect(http.StatusConflict, "POST /worktrees/T1/remove", ""), "unpublished work")
	w.contains(s.get("/worktrees/T1/remove"), "stash@{0}", "side", "/worktrees/T1/keep-and-remove")
	s.expect(http.StatusOK, "POST /worktrees/T1/keep-and-remove", "")
	w.awaitRemoval("T1")
	w.expectStashAndBranchKept()
}

func TestRetentionKeepsWhatItWouldLoseAndSaysSo(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withDiscord()
	w.set("retention", "{worktreeDays: 1, logDays: 2, eventDays: 3}")
	worktree := cancelledWorktree(w)
	w.settle()
	w.cli("stop")
	stashAndBranch(worktree)
	worktree.Write(files{"by hand.txt": "typed\n"})

	w.age(4)
	w.start()
	w.awaitRemoval("T1")
	w.check(os.RemoveAll(w.dir.Dir + "/.openswarm/tasks/T1/git")) // as retention does with a published task's
	w.expectStashAndBranchKept()
	equal(w, "the new file", w.repo.Git("show", w.fetchKept("T1")["files"]+":by hand.txt"), "typed")
	w.contains(w.message("git fetch"), "T1")
}

func TestARetryOnANewBaseKeepsAStashAndASideBranch(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	stashAndBranch(cancelledWorktree(w))
	w.repo.Commit(files{"new.txt": "The base has moved.\n"})
	w.cli("retry", "T1")
	w.await("T1", task.Succeeded, "")
	w.awaitRemoval("T1")
	w.expectStashAndBranchKept()
}

func TestFilesThatACrashLeftCountAsUnpublished(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true")
	w.script(script{worker: "echo half >half.txt; hold working"})
	id := w.cli("task", "add", "Fix the answer")
	daemon := w.start()
	w.held("working")
	daemon.signal(syscall.SIGKILL)
	w.cli("cancel", id)
	w.start()
	equal(w, "unpublished", w.isUnpublished(id), true)
	w.contains(w.site().get("/worktrees/"+id+"/remove"), "half.txt")
}

func TestAWorkersOwnCommitsOfPublishedWorkAreNotKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{worker: fixes + `; git commit -qam First; git branch earlier
		touch more; git add more; git commit -qm Second`})
	done := w.run(task.Succeeded, "")
	w.lacks(w.cli("show", done.ID), "git fetch")
}
