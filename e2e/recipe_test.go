package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/project"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

// checksOf returns a task's checks, a line for each.
func checksOf(d control.Detail) string {
	var lines []string
	for _, check := range d.Checks {
		lines = append(lines, fmt.Sprintf("%s %t: %s", check.Gate, check.Passed, check.Detail))
	}
	return strings.Join(lines, "\n")
}

// withProgram puts a script on PATH.
func (w *world) withProgram(name, script string) {
	w.dir.Write(files{"bin/" + name: shellHelpers + script + "\n"})
}

func TestARepositorysOwnRecipeIsFollowedFromTheBaseAndIsProtected(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "PRIVATE=a secret of the daemon's")
	w.repo.Commit(files{".openswarm.yaml": "setup: touch installed\ntest: test -e installed -a -z \"${PRIVATE}\"\ninstructions: From the file.\n"})
	w.project("protectedPaths: [], instructions: Never add a dependency., roles: {reviewer: {instructions: Be strict.}}")
	w.contains(w.cli("project", "show"), "touch installed  [.openswarm.yaml]", "Never add a dependency.  [config]", "hold  [default]")
	shown := decode[project.Recipe](w, w.cli("project", "show", "app", "--json"))
	equal(w, "the test's origin", string(shown.Suites[0].Origin), ".openswarm.yaml")

	done := w.run(task.Succeeded, "")
	w.contains(checksOf(done), "tests true: `test -e installed -a -z \"${PRIVATE}\"` passed")
	for _, role := range []string{"draft", "worker", "reviewer"} {
		w.contains(w.prompt(role, 1), "Never add a dependency.")
		equal(w, "the "+role+" has the Reviewer's", strings.Contains(w.prompt(role, 1), "Be strict."), role == "reviewer")
	}
	w.script(script{worker: "echo 'test: exit 0' >.openswarm.yaml"})
	w.contains(w.run(task.NeedsInput, task.ReasonProtectedPath).Text, ".openswarm.yaml was changed")
}

func TestAnInvalidRecipeHoldsTheTaskUntilItIsMended(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Commit(files{".openswarm.yaml": "setup: \"true\"\ntest:\u00a0make\n"})
	held := w.run(task.NeedsInput, task.ReasonInvalidRecipe)
	w.contains(held.Text, ".openswarm.yaml: line 2: it has a no-break space")
	w.fails(2, []string{"project", "show"}, "line 2")
	w.fails(1, []string{"doctor"}, "its .openswarm.yaml does not load")
	w.expectCalls("")
	w.repo.Commit(files{".openswarm.yaml": ""})
	w.start()
	w.cli("resume", held.ID)
	w.await(held.ID, task.Succeeded, "")
}

// upcase is a formatter, which takes the files that it is given.
const upcase = `for file; do case $file in -*) continue;; esac; upper=$(tr a-z A-Z <"$file"); echo "$upper" >"$file"; done`

func TestAFormatterEditsOnlyTheFilesThatTheChangeTouches(t *testing.T) {
	t.Parallel()
	const edits = "echo edit >>tidy.go; echo edit >>untidy.go; echo new >new.go"
	published := func(w *world) string {
		branch := w.run(task.Succeeded, "").Branch
		return strings.Join(strings.Fields(w.repo.Git("show", branch+":tidy.go", branch+":untidy.go", branch+":new.go", branch+":other.go")), " ")
	}
	newProject := func(t *testing.T) *world {
		t.Helper()
		w := newWorld(t)
		w.repo.Commit(files{"go.mod": "module app\n", "tidy.go": "TIDY\n", "untidy.go": "untidy\n", "other.go": "other\n"})
		w.withProgram("go", "true")
		w.withProgram("gofmt", upcase)
		w.script(script{worker: edits})
		return w
	}
	t.Run("configured", func(t *testing.T) {
		t.Parallel()
		w := newProject(t)
		w.project("test: ~/test.sh, format: gofmt *.go")
		equal(w, "the files", published(w), "TIDY EDIT UNTIDY EDIT NEW other")
		w.contains(w.prompt("reviewer", 1), "+NEW")
	})
	t.Run("detected, and none that it would change on the base", func(t *testing.T) {
		t.Parallel()
		w := newProject(t)
		equal(w, "the files", published(w), "TIDY EDIT untidy edit NEW other")
	})
	t.Run("or none, if it cannot run", func(t *testing.T) {
		t.Parallel()
		w := newProject(t)
		w.withProgram("gofmt", "exit 2")
		equal(w, "the files", published(w), "TIDY edit untidy edit new other")
		w.contains(checksOf(w.show("T1")), "format false: `gofmt", "was skipped")
	})
}

func TestChecksAreGatesThatComeBeforeTheReviewer(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	w.repo.Commit(files{"api/here": "", "web/here": ""})
	w.project(`test: ~/test.sh, checks: [{name: lint, run: "! grep TODO answer.txt"},
		{name: api, run: "test -e here; test -e ../answer.txt", dir: api, paths: ["api/**"]}, {name: web, run: "echo web >>~/ran", paths: web}]`)
	w.script(script{worker: `touch api/new; [ $i = 1 ] && echo "TODO later" >answer.txt || echo 42 >answer.txt`})
	w.run(task.Succeeded, "", "--pr")
	w.expectCalls("draft1 worker1 worker2 reviewer2 tests")
	w.contains(w.prompt("worker", 1), "must also pass `! grep TODO answer.txt")
	w.contains(w.prompt("worker", 2), "`! grep TODO answer.txt` failed", "TODO later")
	w.contains(w.github.PullRequests()[0].Body, "✅ Check: lint: `! grep TODO answer.txt` passed", "✅ Check: api: ")
	equal(w, "runs of the check that the change does not concern", w.dir.Read("ran"), "web\n") // on the base
}

func TestAWorkflowIsFormattedAndChecked(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.withProgram("upcase", upcase)
	w.project(`format: upcase *.txt, checks: [{name: lint, run: "! grep TODO answer.txt"}], instructions: Keep it short.`)
	w.define(buildStep)
	w.team(team{"dev": `[ $i = 1 ] && echo todo >answer.txt || echo done >answer.txt; ok`})
	done := w.follow("mine", task.Succeeded, "")
	equal(w, "the file", w.repo.Git("show", done.Branch+":answer.txt"), "DONE")
	w.contains(w.told("dev", 2), "`! grep TODO answer.txt` failed", "Keep it short.")
	w.contains(checksOf(done), "check true: lint: ")
}

func TestAConfiguredCheckThatIsRedOnTheBaseHoldsButADetectedOneIsSkipped(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Commit(files{"go.mod": "module app\n", "main.go": ""})
	w.withProgram("go", `[ $1 != vet ] || { echo "main.go:1:1: unreachable code"; exit 1; }`)
	w.contains(checksOf(w.run(task.Succeeded, "")), "`go vet ./...` was skipped, since it fails on the base too")
	w.project("test: ~/test.sh, checks: [{name: vet, run: go vet ./...}]")
	w.contains(w.run(task.NeedsInput, task.ReasonRedBase).Text, "`go vet ./...` failed")
}

func TestEverySuiteRunsAndCodeThatNoneCoversIsNeverCalledTested(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.project("")
	w.auto("maxIterations: 1")
	w.repo.Commit(files{
		"go.mod": "module app\n", "main.go": "", "main_test.go": "",
		"web/package.json": `{"scripts": {"test": "jest"}}`, "web/app.js": "", "web/app.test.js": "",
	})
	w.withProgram("go", "true")
	w.withProgram("npm", `[ $1 != test ] || ! grep broken app.js`)
	w.script(script{worker: "echo broken >web/app.js"})
	w.contains(w.run(task.Failed, task.ReasonMaxIterations).Text, "(cd web && npm test)` failed")

	w.withProgram("npm", `[ $1 != test ] || jest`)
	w.script(script{worker: "echo broken >web/app.js; echo more >main.go"})
	w.contains(checksOf(w.run(task.Succeeded, "")),
		"tests false: not tested (no suite that ran covers web/app.js); `go test ./...` passed; `(cd web && npm test)` was skipped, since it cannot run on the base")
}

func TestTheRecipeIsTriedOnTheBaseAtFirstAndWhenItOrALockFileChanges(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{preflight: "echo tried >>~/tried"})
	tries := func() int { return strings.Count(w.dir.Read("tried"), "tried") }
	for _, step := range []struct {
		change func()
		want   int
	}{
		{func() {}, 1},
		{func() { w.repo.Commit(files{"other.txt": ""}) }, 1},
		{func() { w.repo.Commit(files{"web/yarn.lock": ""}) }, 2},
		{func() { w.project("test: ~/test.sh --all") }, 3},
	} {
		step.change()
		w.run(task.Succeeded, "")
		equal(w, "tries on the base", tries(), step.want)
	}
	w.contains(w.cli("doctor", "--test"), "`~/test.sh --all` passes on the base")
	equal(w, "tries on the base", tries(), 4)
	w.script(script{preflight: "vitest"})
	w.fails(1, []string{"doctor", "--test"}, "it cannot be tested", "vitest: not found")
	equal(w, "folders of tasks", strings.Join(workspace.TasksIn(w.dir.Dir+"/.openswarm"), " "), "T1 T2 T3 T4")
}

func TestARecipeThatCannotRunStopsTheTaskBeforeAnyAgentUntilAPersonLetsItStart(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Commit(files{"deps.lock": "broken\n"})
	w.project(`setup: "! grep broken deps.lock", test: ~/test.sh`)
	w.script(script{worker: `[ $i = 1 ] || echo mended >deps.lock; echo $i >answer.txt`})
	held := w.run(task.NeedsInput, task.ReasonCannotTest)
	w.contains(held.Advised(), "`! grep broken deps.lock` failed", "correct the project's setup", "To start the Worker anyway")
	w.expectCalls("")
	equal(w, "starts in the window", w.status().Window.Starts, 0)

	w.start()
	w.cli("resume", held.ID, "The lock file is what you are to mend.")
	equal(w, "the change", w.changed(w.await(held.ID, task.Succeeded, "")), "answer.txt deps.lock")
	w.expectCalls("draft1 worker1 reviewer1 worker2 reviewer2 tests")
	w.contains(w.prompt("worker", 1), "The lock file is what you are to mend.")
}

func newUndetectableWorld(t *testing.T, scout string) *world {
	t.Helper()
	w := newWorld(t)
	w.project("")
	w.repo.Commit(files{"package.json": `{"scripts": {"test": "vitest"}}`, "app.test.js": ""})
	w.withProgram("npm", `[ $1 != test ] || vitest`)
	w.script(script{scout: scout})
	return w
}

func TestAnAgentProposesARecipeWhereTheDetectedOneCannotRunAndResumeAdoptsIt(t *testing.T) {
	t.Parallel()
	w := newUndetectableWorld(t, `touch planted; [ $i = 1 ] && setup=true || setup="touch installed"
		echo "{\"setup\": \"$setup\", \"test\": \"test -e installed -a ! -e planted\", \"reason\": \"CI does so.\"}"`)
	held := w.run(task.NeedsInput, task.ReasonCannotTest)
	w.contains(held.Advised(), "vitest: not found", "CI does so.", "setup: touch installed", "To adopt this recipe for the project: `resume T1`")
	w.contains(w.prompt("scout", 2), "vitest: not found", "`test -e installed -a ! -e planted` failed")
	w.contains(w.run(task.NeedsInput, task.ReasonCannotTest).Text, "setup: touch installed")
	w.expectCalls("scout1 scout2")
	w.lacks(w.cli("project", "show"), "touch installed")

	w.start()
	w.cli("resume", held.ID)
	w.contains(checksOf(w.await(held.ID, task.Succeeded, "")), "tests true: `test -e installed -a ! -e planted` passed")
	w.contains(w.cli("project", "show"), "touch installed  [adopted]")
	w.run(task.Succeeded, "")
}

func TestThreeProposalsAreTriedAtMost(t *testing.T) {
	t.Parallel()
	w := newUndetectableWorld(t, `[ $i = 2 ] && echo "No idea." || echo '{"setup": "", "test": "jest", "reason": "Maybe."}'`)
	w.lacks(w.run(task.NeedsInput, task.ReasonCannotTest).Text, "adopts")
	w.expectCalls("scout1 scout2 scout3")
}

func TestAnOutageOfTheRegistryIsWaitedOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true")
	w.withProgram("install", `if [ -e ~/down ]; then echo "npm error code E503"; exit 1; fi`)
	w.project("setup: install, test: ~/test.sh")
	w.dir.Write(files{"down": ""})
	w.script(script{reviewer: "touch ~/down; " + approves})
	id := w.cli("task", "add", "Fix the answer")
	w.start()
	for _, stage := range []string{"preflight", "tester"} {
		w.waitFor("a wait in the "+stage, func() bool {
			return slices.ContainsFunc(w.show(id).Events, func(e task.Event) bool {
				return e.Kind == task.EventWaiting && e.Stage == stage && strings.Contains(e.Text, "E503")
			})
		})
		w.dir.Remove("down")
	}
	equal(w, "attempts", w.await(id, task.Succeeded, "").Attempts, 0)
	equal(w, "turns of the Worker", w.countCalls("worker"), 1)
}

// goFails is shell that prints what go test does when those tests fail, among many that are skipped.
const goFails = `fail() {
	for name; do printf '%s\n' "--- FAIL: $name (0.00s)" "    a_test.go:9: $name got it wrong"; done
	yes -- '--- SKIP: TestElsewhere (0.00s)' | head -n 2000; printf 'FAIL\nFAIL\tapp\t0.01s\n'; exit 1
}
`

func TestTheWorkerHearsOfRedTestsByNameAndForgetsThoseOfACorrectedRecipe(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("maxIterations: 2")
	w.script(script{preflight: goFails + "fail TestOld", tests: goFails + "grep -q 41 answer.txt && fail TestOld; fail TestOld TestNew", worker: "echo $i >answer.txt"})
	held := w.run(task.NeedsInput, task.ReasonRedBase)
	w.contains(w.prompt("worker", 1), "app.TestOld", "your concern only if the task is to mend it")
	w.contains(w.prompt("worker", 2), "FAILED app.TestNew", "TestNew got it wrong")
	w.lacks(w.prompt("worker", 2), "TestElsewhere")

	w.project(`test: "true"`)
	w.start()
	w.cli("resume", held.ID)
	w.await(held.ID, task.Succeeded, "")
	w.lacks(w.prompt("worker", 3), "test.sh", "TestOld", "TestNew")
}

func TestWithRedBasePublishAChangePassesIfOnlyTheBasesTestsFail(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	w.project("test: ~/test.sh, redBase: publish")
	w.script(script{
		preflight: goFails + "fail TestOld", tests: goFails + "grep -q 42 answer.txt && fail TestOld; fail TestOld TestNew",
		worker: "echo 4$((4 - i)) >answer.txt",
	})
	w.run(task.Succeeded, "", "--pr")
	equal(w, "turns of the Worker", w.countCalls("worker"), 2)
	w.contains(w.github.PullRequests()[0].Body, "⚠️ Tests: `~/test.sh` fails only in tests that also fail on the base: app.TestOld")
}

func TestAFlakeIsNamedAndRememberedAndGoesBackOnlyIfTheChangeEditsIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	w.repo.Commit(files{"a_test.go": "func TestFlaky(t *testing.T) {\n}\n"})
	w.project("test: ~/test.sh, proof: 'off'")
	flakes := goFails + `! first "flake-$OPENSWARM_TASK_ID" || fail TestFlaky`
	w.script(script{tests: flakes, worker: `printf '\nfunc TestOther(t *testing.T) {\n}\n' >>a_test.go`})
	w.run(task.Succeeded, "", "--pr")
	w.expectCalls("draft1 worker1 reviewer1 tests tests")
	w.contains(w.github.PullRequests()[0].Body, "✅ Tests", "⚠️ Flake: app.TestFlaky failed in one run")
	w.contains(w.cli("project", "show"), "app.TestFlaky")

	w.script(script{tests: flakes, worker: `printf 'func TestFlaky(t *testing.T) {\n\tsleep(%s)\n}\n' $i >a_test.go`})
	w.run(task.Succeeded, "")
	w.contains(w.prompt("worker", 1), "fail now and then", "app.TestFlaky")
	w.contains(w.prompt("worker", 2), "a test that the change adds or edits is flaky", "TestFlaky got it wrong")
}

// server is a service that is ready for as long as it runs.
const server = `trap 'rm $TMPDIR/up; echo stopped >>~/served; exit' TERM; echo "started$MODEL_KEY" >>~/served; touch $TMPDIR/up; while :; do sleep 1 & wait; done`

func TestServicesLiveWhileTheWorkerOrTheTestsRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.withProgram("server", server)
	w.env = append(w.env, "MODEL_KEY= with the agent's key")
	w.set("adapters", "{command: {argv: [~/agent.sh], env: [MODEL_KEY]}}")
	w.project(`test: test -e $TMPDIR/up, services: [{name: db, run: server, ready: test -e $TMPDIR/up}]`)
	w.script(script{worker: "test -e $TMPDIR/up -a -n \"$MODEL_KEY\" && { " + fixes + "; }"})
	w.run(task.Succeeded, "")
	equal(w, "the service's life", w.dir.Read("served"), strings.Repeat("started\nstopped\n", 3))
}

func TestAServiceThatNeverGetsReadyFailsWithItsOutput(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.project(`test: ~/test.sh, services: [{name: db, run: "echo port in use; exit 3", ready: "false"}]`)
	w.contains(w.run(task.NeedsInput, task.ReasonCannotTest).Text, "the service db ended before it was ready (exit status 3)", "port in use")

	w.project(`test: "until [ -e $TMPDIR/pid ] && ! kill -0 $(cat $TMPDIR/pid); do :; done 2>&-; sleep 1; false",
		services: [{name: db, run: "echo $$ >$TMPDIR/new; mv $TMPDIR/new $TMPDIR/pid; postgress"}]`)
	w.contains(w.run(task.NeedsInput, task.ReasonCannotTest).Text, "the service db ended early (exit status 127)", "postgress: not found")

	w.set("tester", "{timeoutMs: 3000}")
	w.project(`test: ~/test.sh, services: [{name: db, run: "echo still starting; sleep 600", ready: "false"}]`)
	w.contains(w.run(task.NeedsInput, task.ReasonCannotTest).Text, "the service db did not get ready", "still starting")
	w.expectCalls("")
}

func TestAWorkerCanMendAServiceThatItHasBroken(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.withProgram("server", server)
	w.repo.Commit(files{"db.sh": "#!/bin/sh\nexec server\n"})
	w.project(`test: ~/test.sh, services: [{name: db, run: ./db.sh, ready: test -e $TMPDIR/up}]`)
	w.script(script{worker: `if [ $i = 1 ]; then printf '#!/bin/sh\necho bad setting; exit 1\n' >db.sh; else git checkout -q db.sh; ` + fixes + "; fi"})
	equal(w, "the change", w.changed(w.run(task.Succeeded, "")), "answer.txt")
	w.contains(w.prompt("worker", 2), "services are not running", "bad setting")
}
