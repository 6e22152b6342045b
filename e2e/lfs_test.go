package e2e_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/pkg/task"
)

// withLFS keeps the project's *.dat in Git LFS.
func (w *world) withLFS() *world {
	w.t.Helper()
	w.withTools("git-lfs")
	w.repo.Commit(files{"older.dat": "committed whole\n"})
	w.repo.Git("lfs", "install", "--local", "--skip-repo")
	w.repo.Write(files{".gitattributes": "*.dat filter=lfs diff=lfs merge=lfs -text\n", "my data/table.dat": "one\n", "kept.dat": "kept\n"})
	w.repo.Git("add", ".gitattributes", "my data", "kept.dat")
	w.repo.Git("commit", "--quiet", "--message=Use Git LFS")
	return w
}

// expectInLFS compares the content that origin's store holds for a file of a branch.
func (w *world) expectInLFS(branch, file, want string) {
	w.t.Helper()
	object := fmt.Sprintf("%x", sha256.Sum256([]byte(want)))
	w.contains(w.origin.Git("show", branch+":"+file), "oid sha256:"+object)
	equal(w, file, w.origin.Read(path.Join("lfs/objects", object[:2], object[2:4], object)), want)
}

const editsLFSFiles = `grep one "my data/table.dat"; echo two >>"my data/table.dat"; git diff | grep '^+two'; echo new >new.dat; git add --all; git commit --quiet --message=Data`

func TestGitLFSThroughOriginInTheSandbox(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLFS().withGitHub().confined()
	w.check(os.Rename(w.repo.Dir+"/.git/lfs", w.origin.Dir+"/lfs"))
	w.project(`test: "grep two my*/table.dat; grep kept kept.dat; grep whole older.dat"`)
	w.auto("autoApprove: true")
	w.script(script{worker: gitWorks + editsLFSFiles, reviewer: `set -e; git status; git diff | grep '^+two'; ` + approves})
	w.start()
	done := w.await(w.cli("task", "add", "Extend the table"), task.Succeeded, "")
	equal(w, "the change", w.origin.Git("diff", "--name-only", "main", done.Branch), "answer.txt\nmy data/table.dat\nnew.dat")
	w.expectInLFS(done.Branch, "my data/table.dat", "one\ntwo\n")
	w.expectInLFS(done.Branch, "new.dat", "new\n")
}

func TestGitLFSInACheckoutIsGuardedLikeAnyFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLFS()
	w.project("test: ~/test.sh, setup: git lfs pull")
	w.script(script{worker: `if [ $i = 1 ]; then ` + gitWorks + editsLFSFiles + `; echo ` + madeUpToken() + ` >key.dat; else rm key.dat; fi`})
	done := w.run(task.Succeeded, "")
	w.contains(w.prompt("worker", 2), "key.dat holds a GitHub token")
	w.contains(w.prompt("reviewer", 2), " one\n+two")
	w.repo.Git("switch", "--quiet", done.Branch)
	equal(w, "the content", w.repo.Read("my data/table.dat")+w.repo.Read("new.dat"), "one\ntwo\nnew\n")
	w.contains(w.repo.Git("lfs", "ls-files"), "new.dat", "table.dat")
}

func TestAPullRequestBringsTheGitLFSContentOfTheUsersOwnCommits(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub().withLFS()
	w.expectInLFS(w.run(task.Succeeded, "", "--pr").Branch, "kept.dat", "kept\n")
}

func TestGitLFSSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLFS().withGitHub()
	w.check(errors.Join(os.RemoveAll(w.repo.Dir+"/.git/lfs"), os.Remove(w.repo.Dir+"/kept.dat")))
	w.contains(w.run(task.NeedsInput, task.ReasonRepository, "--pr").Text, "lacks content", "git lfs push --all")
	w.contains(w.run(task.NeedsInput, task.ReasonCredentials).Text, "git credentials")
	w.expectCalls("")
}

func TestGitLFSIsRefusedWithoutItsProgram(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Commit(files{"data/.gitattributes": "*.dat filter=lfs\n"})
	w.run(task.Succeeded, "")

	w.repo.Commit(files{"data/a.dat": "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("a", 64) + "\nsize 1\n"})
	w.contains(w.run(task.NeedsInput, task.ReasonRepository).Text, `"data/a.dat" is kept in Git LFS`, "git-lfs", "install it")
}
