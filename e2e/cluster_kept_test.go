//go:build postgres

package e2e_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
)

func TestClusterKeepsAStashOnTheMachineThatARunHasLeft(t *testing.T) {
	t.Parallel()
	w := newMovingWorld(t)
	id := w.addIssue()
	a := w.startOn("a")
	w.held("review")
	a.signal(syscall.SIGKILL)
	left := fakerepo.At(t, w.dir.Dir+"/machines/a/tasks/"+id+"/work")
	left.Write(files{"answer.txt": "stashed\n"})
	left.Git("stash", "--quiet")
	w.startOn("b")
	w.message("is done")

	w.startOn("a")
	w.waitFor("the files that were left behind to go", func() bool { return left.Read("answer.txt") == "" })
	stash := w.on("a").fetchKept(id)["stash"]
	equal(w, "the stashed file", w.repo.Git("show", stash+":answer.txt"), "stashed")
	w.contains(w.message("git fetch"), "checkout on a")
}

func TestClusterOwesTheTeardownOfAStrayWorktreeWhileItsDiskIsFull(t *testing.T) {
	t.Parallel()
	w := newMovingWorld(t)
	w.byAddress(`test: ~/test.sh, setup: "echo installed >dependency", teardown: pwd >>~/torn-down`)
	id := w.addIssue()
	a := w.startOn("a")
	w.held("review")
	a.signal(syscall.SIGKILL)
	w.startOn("b")
	w.message("is done")

	folder := w.dir.Dir + "/machines/a/tasks/" + id
	fullFile := folder + "/kept.json.new" // it is written before the teardown can run
	w.check(os.Symlink("/dev/full", fullFile))
	a = w.startOn("a")
	w.waitFor("the clean-up to fail", func() bool { return strings.Contains(a.output.String(), "no space left") })
	a.signal(syscall.SIGTERM)
	w.lacks(w.dir.Read("torn-down"), folder+"/work")

	w.check(os.Remove(fullFile))
	w.startOn("a")
	w.waitFor("the teardown", func() bool { return strings.Contains(w.dir.Read("torn-down"), folder+"/work") })
}
