//go:build postgres

package e2e_test

import (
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
