package e2e_test

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/pkg/task"
)

// bytesIn returns the size of all files below a folder of the data directory.
func (w *world) bytesIn(folder string) (total int64) {
	_ = filepath.Walk(w.data(folder), func(_ string, info fs.FileInfo, err error) error { // what is gone has no size
		if err == nil && info.Mode().IsRegular() {
			total += info.Size()
		}
		return nil
	})
	return total
}

func TestARefusedLargeFileIsStoredNowhere(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.set("draft", "{enabled: false}")
	w.project("test: ~/test.sh, setup: touch installed, format: 'true'")
	w.auto("maxIterations: 2, autoApprove: true")
	content := make([]byte, guard.MaxFileBytes+1)
	_, _ = rand.Read(content) // it never fails
	w.dir.Write(files{"large": string(content)})
	w.lendProgram("cmp")
	w.script(script{worker: `if [ $i = 1 ]; then cat ~/large >dump.bin; ` + fixes + `; else cmp ~/large dump.bin && touch ~/intact; echo more >notes.txt; fi`})

	r := w.try("run", "Fix the answer")
	equal(w, "the exit status", r.code, 1)
	w.contains(w.prompt("worker", 2), "dump.bin has 10000001 bytes, which is over the limit of 10 MB")
	equal(w, "the Worker found its file as it was", w.dir.Has("intact"), true)
	w.age(8)
	w.start()
	w.waitFor("the worktree to go", func() bool { return !exists(w.data("tasks/T1/work")) })
	equal(w, "its other work is kept", exists(w.data("kept/T1.git")), true)
	for _, folder := range []string{"tasks/T1/git", "mirrors", "kept"} {
		if size := w.bytesIn(folder); size > 1<<20 {
			t.Errorf("%s has %d bytes", folder, size)
		}
	}
	w.contains(w.cli("diff", "T1"), "+42", "+more", "OpenSwarm has not stored this file")

	w.script(script{worker: "first retry || rm dump.bin"}) // what stands in for the file is refused too
	w.cli("retry", "T1")
	branch := w.await("T1", task.Succeeded, "").Branch
	equal(w, "what is published", w.repo.Git("ls-tree", "--name-only", branch), "README.md\nanswer.txt\nnotes.txt")
}

func TestTheDaemonRepacksMirrorsAndBoundsCachesUnderATaskThatWaits(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true")
	w.set("draft", "{enabled: false}")
	w.set("retention", "{cacheMb: 1}")
	w.script(script{worker: `if first turn; then echo kept >draft.txt; echo "QUESTION: Go on?"; else git log -p >/dev/null && { ` + fixes + "; }; fi"})
	w.cli("task", "add", "Fix the answer")
	w.start()
	w.await("T1", task.NeedsInput, task.ReasonQuestion)
	w.cli("stop")

	// No ref leads to these, nor to the task's base once the branch has been rewritten.
	mirror := filepath.Dir(w.inMirror("HEAD")[0])
	var object string
	for i := range 30 {
		w.dir.Write(files{"blob": fmt.Sprint(i)})
		object = w.repo.Git("--git-dir", mirror, "hash-object", "-w", w.dir.Dir+"/blob")
		w.repo.Git("--git-dir", mirror, "update-ref", "refs/tags/passing", object)
		w.repo.Git("--git-dir", mirror, "repack", "-d")
	}
	w.check(os.RemoveAll(mirror + "/refs/tags/passing"))
	w.check(os.RemoveAll(mirror + "/refs/fetched"))
	w.dir.Write(files{".openswarm/caches/0123456789abcdef/go-build/large": strings.Repeat("x", 2<<20)})

	w.start()
	w.waitFor("the repack", func() bool { return len(w.inMirror("objects/pack/*.pack")) == 1 })
	w.waitFor("the cache to go", func() bool { return w.bytesIn("caches") < 1<<20 })
	equal(w, "an object without a ref", w.repo.Git("--git-dir", mirror, "cat-file", "-p", object), "29")
	w.cli("resume", "T1", "Yes.")
	equal(w, "the work", w.repo.Git("show", w.await("T1", task.Succeeded, "").Branch+":draft.txt"), "kept")
}

func TestTheLogOfADetachedDaemonIsRotated(t *testing.T) {
	t.Parallel()
	w := newWorld(t).onSQLite()
	old := files{".openswarm/daemon.log": strings.Repeat("An old line.   \n", 10<<20/16)}
	for day := 1; day <= 6; day++ {
		old[fmt.Sprintf(".openswarm/daemon-2020-01-0%dT00-00-00.000.log", day)] = "Older still.\n"
	}
	w.dir.Write(old)
	w.cli("start", "--detach")
	t.Cleanup(func() { w.try("stop") })
	logSays := func(text string) func() bool {
		return func() bool { return strings.Contains(w.dir.Read(".openswarm/daemon.log"), text) }
	}
	w.waitFor("the start to be logged", logSays("OpenSwarm is running"))
	w.lacks(w.dir.Read(".openswarm/daemon.log"), "An old line.")
	w.waitFor("the oldest logs to go", func() bool {
		earlier, _ := filepath.Glob(w.data("daemon-*.log"))
		return len(earlier) == 4
	})

	// The daemon's last words do not come through its logger.
	w.check(os.Remove(w.data("openswarm.db")))
	w.waitFor("the reason for its end", logSays("openswarm: the database"))
}
