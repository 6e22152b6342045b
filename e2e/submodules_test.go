package e2e_test

import (
	"strings"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

// withSubmodules gives the project "third party/lib", which has "inner". Both are on
// the fake GitHub only, under relative addresses, and have moved on since they were pinned.
func (w *world) withSubmodules() *world {
	inner, lib := fakerepo.New(w.t, files{"inner.txt": "inner\n"}), fakerepo.New(w.t, files{"lib.txt": "lib\n"})
	w.repo.Pin("third party/lib", "../lib.git", lib.Pin("inner", "../../other/inner.git", inner.Git("rev-parse", "HEAD")))
	lib.Git("tag", "--annotate", "--message=Release", "v1.0")
	inner.Commit(files{"inner.txt": "later\n"})
	lib.Commit(files{"lib.txt": "later\n"})
	w.withGitHub()
	w.github.CreateRepository("acme/lib", lib.Dir)
	w.github.CreateRepository("other/inner", inner.Dir)
	return w.withTools("basename", "uname", "wc")
}

func TestNestedSubmodulesInTheSandbox(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withSubmodules().confined()
	w.project(`setup: "git submodule update --init --recursive; cd third*/lib; touch built", ` +
		`test: "cd third*/lib; grep lib lib.txt; grep inner inner/inner.txt; test -f built; git describe | grep v1.0"`)
	w.script(script{
		worker:   gitWorks + `test "$(git submodule status --recursive | grep -c '^ ')" = 2; git -C third*/lib/inner log`,
		reviewer: `set -e; changed=$(git status --porcelain); test "$changed" = " M answer.txt"; ` + approves,
	})
	done := w.run(task.Succeeded, "", "--pr")
	equal(w, "the change", w.origin.Git("diff", "--name-only", "main", done.Branch), "answer.txt")
	w.lacks(w.origin.Git("cat-file", "--batch-all-objects", "--batch"), "lib.txt")
}

func TestASubmodulesFilesHaveTheLineEndsThatItsOwnAttributesSay(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	own := fakerepo.New(t, files{".gitattributes": "*.txt text eol=crlf\n", "a.txt": "own\n"})
	plain := fakerepo.New(t, files{"a.bat": "plain\n"})
	w.repo.Commit(files{".gitattributes": "*.bat text eol=crlf\n"})
	w.repo.Pin("own", "../own.git", own.Git("rev-parse", "HEAD"))
	w.repo.Pin("plain", "../plain.git", plain.Git("rev-parse", "HEAD"))
	w.withGitHub().github.CreateRepository("acme/own", own.Dir)
	w.github.CreateRepository("acme/plain", plain.Dir)
	w.script(script{tests: "cat own/a.txt plain/a.bat >~/seen"})
	done := w.run(task.Succeeded, "", "--pr")
	equal(w, "the change", w.origin.Git("diff", "--name-only", "main", done.Branch), "answer.txt")
	equal(w, "what the tests saw", w.dir.Read("seen"), "own\r\nplain\n")
}

func TestAChangeInsideASubmoduleGoesBackToTheWorker(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withSubmodules()
	w.script(script{worker: fixes + `; case $i in
		1) cd third*/lib/inner; echo mine >inner.txt; git commit --quiet --all --message=Edit; cd ..; git commit --quiet --all --message=Move;;
		2) rm -rf third*/lib;;
		3) git -C .git/modules/third*/lib update-ref HEAD HEAD^; git submodule update --recursive;;
		esac`})
	done := w.run(task.Succeeded, "", "--pr")
	w.expectCalls("draft1 worker1 worker2 worker3 reviewer3 tests")
	w.contains(w.prompt("worker", 2), "third party/lib is a submodule", "third party/lib/inner/inner.txt")
	equal(w, "the change", w.origin.Git("diff", "--name-only", "main", done.Branch), "answer.txt")
}

func TestASubmoduleThatCannotBeFetchedIsNamedAndCanBeLeftOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	lib := fakerepo.New(t, nil)
	w.repo.Pin("lib", "../lib.git", strings.Repeat("1", 40))
	w.withGitHub().github.CreateRepository("acme/lib", lib.Dir)
	w.contains(w.run(task.NeedsInput, task.ReasonRepository, "--pr").Text, "the submodule lib", "is not at", "submodule.lib.update")

	w.repo.Git("config", "submodule.lib.update", "none")
	w.script(script{worker: `if [ $i = 1 ]; then ` + gitWorks + `touch lib/mine; else rm lib/mine; fi`})
	w.expectPublished(w.run(task.Succeeded, "").Branch, "answer.txt")
	w.contains(w.prompt("worker", 2), "lib is a submodule")
}

func TestSubtasksShareWorkInARepositoryWithSubmodulesAndGitLFS(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLFS().withSubmodules().splitting(script{
		planner: plans("1", "2:1"),
		worker:  `set -e; test -z "$(git status --porcelain)"; test -f third*/lib/lib.txt; echo $OPENSWARM_TASK_ID >>"my data/table.dat"`,
	})
	done := w.run(task.Succeeded, "", "--pr")
	equal(w, "turns of a Worker", w.countCalls("worker"), 2)
	equal(w, "the change", w.origin.Git("diff", "--name-only", "main", done.Branch), "my data/table.dat")
	w.expectInLFS(done.Branch, "my data/table.dat", "one\nT1.1\nT1.2\n")
}
