package e2e_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/pkg/task"
)

// becomeOrdinary hands the world to the user nobody, if root runs the tests.
func (w *world) becomeOrdinary() {
	const nobody = 65534
	if os.Getuid() != 0 {
		return
	}
	w.user = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	w.check(os.Chmod(binDir, 0o755))
	w.check(os.Chmod(filepath.Dir(w.dir.Dir), 0o755))
	w.check(filepath.WalkDir(w.dir.Dir, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, nobody, nobody) }))
}

func TestProjectsBuildInTheSandboxWithNoSettings(t *testing.T) {
	t.Parallel()
	for program, project := range map[string]struct {
		files       files
		setup, test string
	}{
		"go": {test: "go test ./...", files: files{
			"go.mod": "module example.com/app\n\ngo 1.22\n",
			"app_test.go": `package app
				import ("os"; "testing")
				func TestAnswer(t *testing.T) {
					answer, _ := os.ReadFile("answer.txt")
					if err := os.WriteFile(t.TempDir()+"/copy", answer, 0o600); err != nil || string(answer) != "42\n" { t.Fatal(err) }
				}`,
		}},
		"npm": {setup: "npm install --offline --install-links", test: "npm test", files: files{
			"package.json":      `{"dependencies": {"expected": "file:expected"}, "scripts": {"test": "node --test app.test.js"}}`,
			"expected/index.js": `module.exports = "42\n"`, "expected/package.json": `{"name": "expected", "version": "1.0.0"}`,
			"app.test.js": `require("node:test")("answer", () => require("assert").equal(require("fs").readFileSync("answer.txt", "utf8"), require("expected")))`,
		}},
		"pytest-3": {setup: "true", test: " pytest", files: files{
			"pytest.ini": "[pytest]\n",
			"test_app.py": "import multiprocessing, pathlib, shutil\n\ndef test_answer(tmp_path: pathlib.Path) -> None:\n" +
				"    with multiprocessing.Lock():\n        assert open(shutil.copy('answer.txt', tmp_path)).read() == '42\\n'\n",
		}},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.env = append(w.env, "PATH="+strings.Join([]string{w.dir.Dir + "/bin", filepath.Dir(fakerepo.Need(t, program)), "/usr/bin", "/bin"}, ":"))
			w.repo.Commit(project.files)
			w.project("checks: [], setup: '" + project.setup + "'") // go vet would compile the standard library once more
			for _, backend := range []string{sandbox.Bubblewrap, sandbox.Landlock} {
				w.becomeOrdinary()
				w.confine(backend, "")
				done := w.run(task.Succeeded, "")
				w.contains(checksOf(done), "tests true: ", project.test+"` passed")
				equal(w, "files in the change", strings.Count(w.cli("diff", done.ID), "diff --git"), 1)
			}
		})
	}
}

func TestGatesRunBelowNoHiddenFolderAndTheWorkerGetsItsOwnPaths(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.confine(sandbox.Bubblewrap, openExchange)
	w.project(`setup: "pwd -P >made-in", test: ~/test.sh`)
	w.script(script{
		worker: `pwd >~/worktree; echo "4$i" >answer.txt; echo "try $i" >notes.txt`,
		tests: `case $(pwd -P) in */.*) echo "It is hidden."; exit 1 ;; esac
			test "$(cat made-in)" = "$(pwd -P)" && git status --short >/dev/null || exit 1
			test ! -e notes.txt || grep -q 42 answer.txt || { echo "error: $PWD/answer.txt is wrong"; exit 1; }`,
	})
	w.run(task.Succeeded, "")
	w.contains(w.prompt("worker", 2), "error: "+strings.TrimSpace(w.dir.Read("worktree"))+"/answer.txt is wrong")
}
