package e2e_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

// handsIn has the Worker of each iteration write those files, and any later one nothing.
func (w *world) handsIn(s script, iterations ...files) {
	for i, written := range iterations {
		for name, content := range written {
			w.dir.Write(files{fmt.Sprint("iteration-", i+1, "/", name): content})
			s.worker += fmt.Sprintf(`[ $i != %d ] || { mkdir -p %s; cat ~/iteration-$i/%s >%[3]s; }; `, i+1, filepath.Dir(name), name)
		}
	}
	s.worker += "echo Fixed."
	w.script(s)
}

func with(some, more files) files {
	all := maps.Clone(some)
	maps.Copy(all, more)
	return all
}

func proofOf(t task.Task) string {
	for _, check := range t.Checks {
		if check.Gate == "proof" {
			return fmt.Sprint(check.Passed, ", ", check.Detail)
		}
	}
	return "none"
}

func TestProofTellsARegressionTestFromOneThatPassesAnyway(t *testing.T) {
	t.Parallel()
	goTest := func(check string) files {
		return files{"sum_test.go": "package sum\nimport \"testing\"\nfunc TestSum(t *testing.T) { if !(" + check + ") { t.Fatal() } }\n"}
	}
	pythonTest := func(name, check string) files {
		return files{"tests/test_sum.py": "from calc import " + name + "\n\ndef test_sum() -> None:\n    assert " + check + "\n"}
	}
	for program, project := range map[string]struct {
		base, fix, hollow, unbuilt, sound files
		test                              string
	}{
		"go": {
			base:   files{"go.mod": "module example.com/sum\n\ngo 1.22\n", "sum.go": "package sum\nfunc Sum(a, b int) int { return a - b }\n"},
			fix:    files{"sum.go": "package sum\nfunc Sum(a, b int) int { return a + b }\nconst Five = 5\n"},
			hollow: goTest("Sum(2, 0) == 2"), unbuilt: goTest("Sum(2, 3) == Five"), sound: goTest("Sum(2, 3) == 5"), test: "TestSum",
		},
		"pytest-3": {
			base:   files{"pytest.ini": "[pytest]\n", "calc.py": "def add(a: int, b: int) -> int: return a - b\nFOUR = 4\n"},
			fix:    files{"calc.py": "def add(a: int, b: int, start=0) -> int: return a + b\n"}, // as long as before, so that only its time tells Python of the change
			hollow: pythonTest("add", "add(2, 0) == 2"), unbuilt: pythonTest("add", "add(2, 3, start=0) == 5"), sound: pythonTest("add", "add(2, 3) == 5"), test: "test_sum",
		},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			cache, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output()
			w.check(err)
			w.env = append(w.env, "PATH="+strings.Join([]string{w.dir.Dir + "/bin", filepath.Dir(fakerepo.Need(t, program)), "/usr/bin", "/bin"}, ":"))
			w.env = append(w.env, "GOFLAGS="+os.Getenv("GOFLAGS")) // so that the cache has the standard library
			w.project("setup: 'true'")                             // so that nothing is asked of PyPI
			if program == "go" {
				cacheDir := strings.TrimSpace(string(cache))
				w.openForWriting(cacheDir)
				w.project("checks: [], test: GOCACHE='" + cacheDir + "' go test ./...")
			}
			w.repo.Commit(project.base)

			w.handsIn(script{}, with(project.fix, project.hollow), project.sound)
			equal(w, "after a second try", proofOf(w.run(task.Succeeded, "").Task), "true, fails before, passes after: "+project.test)
			w.contains(w.prompt("worker", 2), "its tests also pass without the rest of the change", "leave the files as they are")
			w.expectCalls("draft1 worker1 reviewer1 worker2 reviewer2")

			w.handsIn(script{}, with(project.fix, project.unbuilt))
			w.contains(proofOf(w.run(task.Succeeded, "").Task), "false, could not be shown: its tests do not build")
		})
	}
}

// checksAll is a test command that runs each script in tests.
const checksAll = `for check in tests/*.sh; do [ ! -e $check ] || . ./$check || exit 1; done`

var (
	soundCheck  = files{"answer.txt": "42\n", "tests/answer.sh": "grep -q 42 answer.txt"}
	hollowCheck = files{"answer.txt": "42\n", "tests/answer.sh": "grep -q 4 answer.txt"}
)

func TestWhatIsSaidOfAProof(t *testing.T) {
	t.Parallel()
	const once, feature = "draft1 worker1 reviewer1 tests", `echo '{"intent": "More.", "bugFix": false}'`
	for name, test := range map[string]struct {
		base, change             files
		draft, keys, calls, want string
	}{
		"no test is named":   {change: soundCheck, calls: once + " tests tests", want: "true, fails before, passes after: `~/test.sh`"},
		"only data changed":  {base: files{"tests/a.sh": "grep -qf testdata/want answer.txt", "testdata/want": "41"}, change: files{"answer.txt": "42", "testdata/want": "42"}, calls: once + " tests tests", want: "true"},
		"the Worker insists": {change: hollowCheck, calls: once + " tests worker2", want: "false, could not be shown: its tests also pass"},
		"the base is red":    {base: files{"tests/old.sh": "grep -q 42 answer.txt"}, change: hollowCheck, calls: once + " tests tests", want: "fail on the base even without"},
		"no tests":           {change: files{"answer.txt": "42"}, calls: once, want: "changes no file of the tests"},
		"only tests":         {change: files{"tests/a.sh": "true"}, calls: once, want: "nothing but tests"},
		"no bug fix":         {change: hollowCheck, draft: feature, calls: once, want: "none"},
		"it is off":          {change: hollowCheck, keys: "proof: off", calls: once, want: "none"},
		"the Tester is off":  {change: soundCheck, keys: "roles: {tester: {enabled: false}}", calls: "draft1 worker1 reviewer1", want: "the Tester is off"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.repo.Commit(with(files{"other": ""}, test.base))
			w.project("test: ~/test.sh, " + test.keys)
			w.handsIn(script{draft: test.draft, tests: checksAll}, test.change)
			w.contains(proofOf(w.run(task.Succeeded, "").Task), test.want)
			w.expectCalls(test.calls)
		})
	}
}

func TestARequiredProofWaitsForAPerson(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string]string{"": "⚠️ Proof: could not be shown", "Test for 42.": "✅ Proof: fails before, passes after"} {
		t.Run(answer, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).withGitHub()
			w.auto("autoApprove: true")
			w.project("test: ~/test.sh, proof: required")
			w.handsIn(script{draft: `echo '{"intent": "Mend it.", "bugFix": true}'`, tests: checksAll}, files{"answer.txt": "42\n"}, hollowCheck, soundCheck)
			id := w.cli("task", "add", "The answer is off by one")
			w.start()
			w.contains(w.await(id, task.NeedsInput, task.ReasonNoProof).Advised(), "its tests also pass", "To go on without proof")
			w.contains(w.prompt("worker", 2), "changes no file of the tests")
			equal(w, "pull requests", len(w.github.PullRequests()), 0)
			w.cli("resume", id, answer)
			w.await(id, task.Succeeded, "")
			w.contains(w.github.PullRequests()[0].Body, want)
		})
	}
}

func TestAMissingTestFileProvesNothing(t *testing.T) {
	t.Parallel()
	for worker, want := range map[string]string{
		"rm tests/old.sh; echo true >all.sh":                             "false, could not be shown: the change adds or changes no file",
		"mv tests/old.sh tests/new.sh; echo '. ./tests/new.sh' >all.sh":  "false, could not be shown: the base's tests fail for want of",
		"rm tests/unused.sh; echo 'grep -q 42 answer.txt' >tests/old.sh": "true",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.repo.Commit(files{"tests/old.sh": "true", "tests/unused.sh": ":", "all.sh": ". ./tests/old.sh"})
			w.script(script{worker: worker + "; " + fixes, tests: ". ./all.sh"})
			w.contains(proofOf(w.run(task.Succeeded, "").Task), want)
		})
	}
}
