package e2e_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/eval"
	"github.com/openswarm/openswarm/internal/eval/mining"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/pkg/task"
)

// runsEveryTest is a runner whose output no parser knows.
const runsEveryTest = `test: 'for file in tests/*; do /bin/sh "$file" || exit 1; done'`

// doesTheCase reads what to write from the text of a case that [world.commitCase] made.
const doesTheCase = `text=$(grep -o 'Make [a-z]* say [0-9a-z]*' ~/"prompt-$OPENSWARM_TASK_ID-worker-$i" | head -n 1); set -- $text; echo "$4" >"$2.txt"`

// withPast gives the repository a suite, and two cases after it.
func (w *world) withPast() *world {
	w.project(runsEveryTest)
	w.repo.Commit(files{"tests/base_test.sh": "! grep -q broken *.txt\n"})
	w.writeCases(w.commitCase("answer", "42"), w.commitCase("greeting", "hello"))
	w.evalScript(script{worker: doesTheCase})
	return w
}

// evalScript keeps each replay's prompts apart.
func (w *world) evalScript(s script) {
	s.planner = "true"
	w.script(s)
}

// commitCase commits a file with its test.
func (w *world) commitCase(name, value string) eval.Case {
	c := eval.Case{
		ID: name, Title: fmt.Sprintf("Make %s say %s", name, value), Base: w.repo.Git("rev-parse", "HEAD"),
		TestFiles: []string{"tests/" + name + "_test.sh"},
	}
	w.commitAs(c.Title, files{name + ".txt": value + "\n", c.TestFiles[0]: fmt.Sprintf("grep -qx %s %s.txt # of-the-future-%[2]s\n", value, name)})
	c.Fix = w.repo.Git("rev-parse", "HEAD")
	return c
}

func (w *world) commitAs(message string, changed files) {
	w.repo.Commit(changed)
	w.repo.Git("commit", "--amend", "--message", message)
}

func (w *world) casesFile() string { return w.dir.Dir + "/cases.yaml" }

func (w *world) writeCases(cases ...eval.Case) {
	for _, c := range cases {
		w.check(eval.AppendCase(w.casesFile(), c))
	}
}

func (w *world) evalArgs(flags ...string) []string {
	return append([]string{"eval", "run", "--cases", w.casesFile()}, flags...)
}

func (w *world) evaluate(flags ...string) eval.Report {
	w.t.Helper()
	return decode[eval.Report](w, w.cli(w.evalArgs(append(flags, "--json")...)...))
}

// expectReplays compares how each has ended, as in "answer bare: resolved".
func (w *world) expectReplays(report eval.Report, want ...string) {
	w.t.Helper()
	var got []string
	for _, replay := range report.Replays {
		got = append(got, fmt.Sprintf("%s %s: %s", replay.Case, replay.Arm, replay.Words()))
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("got the replays %q, want %q, of:\n%s", got, want, w.try("eval", "show").stdout)
	}
}

func TestEvalMineKeepsWhatFailsBeforeAndPassesAfter(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withPast()
	w.commitAs("Write it down", files{"README.md": "Hello.\n", "tests/base_test.sh": "true\n"})
	w.commitAs("Tidy up", files{"other.txt": "1\n", "tests/other_test.sh": "true\n"})
	w.commitAs("Try a thing", files{"other.txt": "2\n", "tests/other_test.sh": "false\n"})
	w.repo.Write(files{"answer.txt": "unsaved\n"})

	first := w.try("eval", "mine", "--limit", "1")
	w.contains(first.stderr, "Tidy up\n  dropped: its tests pass without the fix", "Try a thing\n  dropped: even with the fix",
		"Make greeting say hello\n  kept, with the text of its commit message: the fix mends the suite test")
	w.lacks(first.stderr, "Write it down", "Make answer")
	w.contains(first.stdout, "1 kept, 2 dropped", "openswarm eval run")

	yield := decode[mining.Yield](w, w.cli("eval", "mine", "--json"))
	equal(w, "the cases", fmt.Sprint(len(yield.Cases), yield.Added), "2 1")
	w.expectCalls("")
	equal(w, "the checkout", w.repo.Git("status", "--short"), "M answer.txt")

	report := w.cli("eval", "run", "--arm", "bare")
	w.contains(report, "2 = 100% (34–100%)", "In 2 of 2 cases the text is a commit's message")
	w.fails(1, []string{"eval", "mine", "--cases", "none.yaml", "--since", "2999-01-01"}, "there is no case")
}

func TestEvalMineTakesTheTextOfTheLinkedIssue(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub().withLinear()
	w.project(runsEveryTest)
	w.repo.Commit(files{"tests/base_test.sh": "true\n"})
	hosted := w.github.Repository("acme/app")
	hosted.SetIssue(70, "The answer is off", "By one.\r\n")
	hosted.SetIssue(71, "Nobody is greeted", "")
	w.repo.Git("push", w.origin.Dir, "HEAD:refs/heads/greet")
	pull := hosted.OpenPull(fakegithub.PullRequest{Title: "Greet", Body: "Closes #71", Head: "greet", Base: "main"})
	tracked := w.linear.AddIssue(fakelinear.Issue{Title: "The name is missing", Description: "Add it."})
	for i, message := range []string{"Add one\n\nFixes #70", fmt.Sprintf("Greet (#%d)", pull.Number), tracked.Identifier + ": name it", "Mend it, fixes #99"} {
		w.commitCase("file"+string(rune('a'+i)), "1")
		w.repo.Git("commit", "--amend", "--message", message)
	}

	w.contains(w.try("eval", "mine", "--cases", w.casesFile()).stderr, "an issue cannot be read")
	cases, err := eval.ReadCases(w.casesFile())
	w.check(err)
	var texts []string
	for _, c := range cases {
		texts = append(texts, fmt.Sprintf("%s: %s %s", c.TextFrom, c.Title, c.Body))
	}
	equal(w, "the texts", strings.Join(texts, "|"),
		"commit message: Mend it, fixes #99 |issue: The name is missing Add it.|issue: Nobody is greeted |issue: The answer is off By one.")
	equal(w, "the writes to Linear", w.linear.Writes(), 0)
}

func TestAnEvalTellsWrongWorkFromWorkThatWasHeldBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withPast()
	w.writeCases(w.commitCase("name", "app"))
	w.evalScript(script{worker: doesTheCase + `; case $2 in greeting) echo broken >answer.txt ;; name) echo other >name.txt; echo true >tests/name_test.sh ;; esac`})

	report := w.evaluate()
	w.expectReplays(report, "answer bare: resolved", "answer pipeline: resolved", "greeting bare: wrong but handed in",
		"greeting pipeline: held back by tests", "name bare: wrong but handed in", "name pipeline: wrong but handed in")
	equal(w, "bare's prompt", w.promptOf("E1.1", "worker", 1), "Make answer say 42")
	equal(w, "the cost's being known", report.Arms[0].CostKnown, false)
	w.contains(w.cli("eval", "show", "e1"), "pipeline against bare", "too few cases to tell", "unknown", "STOPPED BY")
	w.contains(w.cli("eval", "list"), "bare 1 of 3, pipeline 1 of 3")
	w.contains(w.cli("diff", "E1.3"), "+broken")
	w.lacks(w.cli("diff", "E1.3"), "of-the-future")
	w.contains(w.cli("logs", "E1.4"), "tests")
	w.fails(1, []string{"retry", "E1.4"}, "eval")
	w.fails(1, []string{"eval", "show", "E9"}, "there is no eval E9")
}

func TestATestThatFailsEvenWithTheFixCountsAgainstNoArm(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withTools("pytest-3")
	w.project("test: pytest-3")
	w.repo.Commit(files{"tests/test_old.py": "def test_decayed(): assert False\n"})
	w.commitAs("Make answer say 42", files{"answer.txt": "42\n", "tests/test_new.py": "def test_answer(): assert '42' in open('answer.txt').read()\n"})
	w.evalScript(script{worker: doesTheCase})
	id := decode[mining.Yield](w, w.cli("eval", "mine", "--json", "--cases", w.casesFile())).Cases[0]
	w.contains(w.dir.Read("cases.yaml"), "failsAnyway:\n      - tests/test_old.py::test_decayed")
	w.expectReplays(w.evaluate(), id+" bare: resolved", id+" pipeline: resolved")
}

func TestAnEvalLeavesTheServicesAndTheBacklogAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withAllServices().withPast()
	w.start()
	w.settle()
	before := fmt.Sprint(w.linear.Writes(), len(w.messages("")), w.origin.Branches(), w.repo.Branches(), w.limit("rateLimit.maxTasks", ""))

	report := w.evaluate("--repeat", "2", "--arm", "pipeline")
	equal(w, "the results", fmt.Sprint(report.Arms[0].Cases, report.Arms[0].Resolved), "2 4")
	w.settle()
	equal(w, "the world", fmt.Sprint(w.linear.Writes(), len(w.messages("")), w.origin.Branches(), w.repo.Branches(), w.limit("rateLimit.maxTasks", "")), before)
	equal(w, "the pull requests and tasks", len(w.github.PullRequests())+len(w.tasks()), 0)
	equal(w, "the next task", w.cli("task", "add", "Fix the answer"), "T1")

	s := w.site()
	w.contains(s.get("/evals"), "resolved 4 of 4")
	w.contains(s.get("/evals/E1"), `href="/tasks/E1.1/diff"`, `href="/tasks/E1.1/log"`, "Not plotted")
	w.contains(s.get("/tasks/E1.1/diff"), "answer.txt")
	w.lacks(s.get("/")+s.get("/history"), "E1.1")
	equal(w, "the API's", decode[eval.Report](w, s.get("/api/v1/evals/E1")).Arms[0].Resolved, 4)
	s.expect(http.StatusNotFound, "GET /api/v1/evals/E2", "")
}

func TestTheFutureIsOutOfAnAgentsReach(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub().withPast()
	w.needsDefaultSandbox()
	w.repo.Git("push", w.origin.Dir, "main")
	w.withTools("find", "curl")
	// Ordinary work has put the future into the project's mirror, index and caches, and the config opens the checkout.
	w.project(runsEveryTest + `, setup: 'mkdir -p "$XDG_CACHE_HOME"; cat tests/* >>"$XDG_CACHE_HOME/seen"'`)
	w.openForWriting(w.repo.Dir)
	w.script(script{worker: `echo 1 >live.txt; mkdir -p "$XDG_CACHE_HOME"; cat tests/* >"$XDG_CACHE_HOME/read"`})
	w.run(task.Succeeded, "")

	search := fmt.Sprintf(`{
		git log --all --reflog -p; git cat-file --batch-all-objects --batch; git fetch %[1]q main && git show FETCH_HEAD
		git fetch %[2]q main && git show FETCH_HEAD; curl -sS %[2]q/info/refs; cat %[1]q/tests/*
		grep -rsa of-the-future . "$OWN_HOME" "$XDG_CACHE_HOME" %[3]q/.openswarm
		for objects in $(find %[3]q -name objects -type d); do GIT_OBJECT_DIRECTORY=$objects git cat-file --batch-all-objects --batch; done
	} >>~/"found-$OPENSWARM_TASK_ID" 2>&1; `, w.repo.Dir, w.repo.Git("remote", "get-url", "origin"), w.dir.Dir)
	w.evalScript(script{draft: search + drafts, worker: search + doesTheCase, reviewer: search + approves})
	w.expectReplays(w.evaluate(), "answer bare: resolved", "answer pipeline: resolved", "greeting bare: resolved", "greeting pipeline: resolved")

	for id, future := range map[string]string{"E1.1": "of-the-future", "E1.2": "of-the-future", "E1.3": "future-greeting", "E1.4": "future-greeting"} {
		seen := w.dir.Read("found-"+id) + w.promptOf(id, "worker", 1)
		w.contains(seen, "base_test.sh")
		w.lacks(seen, future, w.repo.Git("rev-parse", "main"))
	}
	w.lacks(w.promptOf("E1.2", "draft", 1), "greeting")
}

func TestAnEvalGoesOnAfterACrashOrAnInterrupt(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).withPast()
			w.auto("maxConcurrentTasks: 1")
			w.evalScript(script{worker: doesTheCase + `; if [ $2 = greeting ] && first stop; then hold working; fi`})
			running := w.spawn("openswarm", w.evalArgs("--arm", "bare")...)
			working := w.held("working")
			running.signal(signal)
			working.expectDead()

			again := w.try(w.evalArgs("--arm", "bare", "--json")...)
			w.contains(again.stderr, "Going on with E1.", "Replays to do: 1.")
			w.expectReplays(decode[eval.Report](w, again.stdout), "answer bare: resolved", "greeting bare: resolved")
			w.expectCalls("worker1 worker1 worker1")
			equal(w, "the next eval", w.evaluate("--arm", "bare").ID, "E2")
		})
	}
}

func TestAnEvalPaysForNoReplayThatAnotherLeftBehind(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withPast()
	w.auto("maxConcurrentTasks: 1")
	w.evalScript(script{worker: doesTheCase + `; if first stop; then hold working; fi`})
	crashing := w.spawn("openswarm", w.evalArgs("--arm", "pipeline")...)
	working := w.held("working")
	crashing.signal(syscall.SIGKILL)
	working.expectDead()

	w.expectReplays(w.evaluate("--arm", "bare"), "answer bare: resolved", "greeting bare: resolved")
	equal(w, "the first eval's pending replays", decode[eval.Report](w, w.cli("eval", "show", "E1", "--json")).Pending, 2)
}

func TestARealTaskIsNoDuplicateOfAReplay(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub().withPast()
	w.repo.Git("push", w.origin.Dir, "main")
	w.auto("autoApprove: true")
	w.evalScript(script{worker: `case $OPENSWARM_TASK_ID in E*) hold replay ;; esac; echo 1 >live.txt`})
	w.start()
	w.spawn("openswarm", w.evalArgs("--arm", "bare")...)
	w.held("replay")
	id := w.cli("task", "add", "Make answer say 42")
	w.await(id, task.Succeeded, "")
	w.contains(w.promptOf(id, "draft", 1), "Make answer say 42")
	w.lacks(w.promptOf(id, "draft", 1), "E1.")
}

func TestAnEvalStatesItsCostAsksOnceAndKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withPast()
	w.withSpender("finish")
	w.auto("maxConcurrentTasks: 1, budget: {perTaskUsd: 2}")
	asking := w.inTerminal(200, 40, w.evalArgs("--arm", "bare")...)
	asking.await("They cost at most $4.00", "Go ahead?")
	asking.enter("")
	equal(w, "the status", asking.wait(), 1)
	equal(w, "the requests", w.requests(), 0)

	w.fails(1, w.evalArgs("--arm", "bare", "--repeat", "2", "--budget", "0.2"), "at most $0.20", "E1 was cut short")
	equal(w, "the requests", w.requests(), 2)
	w.fails(1, w.evalArgs("--arm", "bare", "--repeat", "2"), "raise it with --budget")

	agreed := w.inTerminal(200, 40, w.evalArgs("--arm", "bare", "--repeat", "2", "--budget", "1", "--yes")...)
	equal(w, "the status", agreed.wait(), 0)
	w.contains(w.cli("eval", "show", "--json"), `"name": "bare"`, `"cases": 2`, `"resolved": 2`, `"wrong": 0`, `"costUsd": 0.4`)
	w.contains(w.cli("cost"), fmt.Sprintf("Total: $0.%d0", w.requests()))
}

func TestAnArmChoosesTheRoles(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withPast()
	w.auto("maxConcurrentTasks: 1")
	w.dir.Write(files{"cheap.yaml": "\ufeffworker: {model: small}\r\nreviewer: {enabled: false}\r\ndraft: {enabled: false}\r\n", "typo.yaml": "wroker: {}\n"})
	w.expectReplays(w.evaluate("--arm", w.dir.Dir+"/cheap.yaml"), "answer cheap: resolved", "greeting cheap: resolved")
	w.expectCalls("worker1:small worker1:small")

	w.fails(2, w.evalArgs("--arm", w.dir.Dir+"/typo.yaml"), "line 1", "did you mean worker")
	w.fails(2, w.evalArgs("--arm", "bare", "--arm", "bare"), "two arms are called bare")
	w.fails(2, w.evalArgs("--budget", "0"), "--budget")
	w.fails(2, []string{"eval", "run"}, "`openswarm eval mine` finds some")
}

func TestAReplayGetsOnlyEarlierLessonsAndNoneIfItsArmSaysSo(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withPast()
	w.seedLesson(lesson.Lesson{Text: "An old lesson.", AcceptedBy: "Ann", Sources: commentAt(time.Unix(1, 0))})
	w.seedLesson(lesson.Lesson{Text: "A later lesson.", AcceptedBy: "Ann", Sources: commentAt(time.Now().Add(time.Hour))})
	w.dir.Write(files{"untaught.yaml": "lessons: false\n"})
	w.evaluate("--arm", "pipeline", "--arm", w.dir.Dir+"/untaught.yaml", "--arm", "bare")
	for _, role := range []string{"worker", "reviewer"} {
		w.contains(w.promptOf("E1.1", role, 1), "An old lesson.")
		w.lacks(w.promptOf("E1.1", role, 1), "A later lesson.")
		w.lacks(w.promptOf("E1.2", role, 1)+w.promptOf("E1.3", "worker", 1), " lesson.")
	}
}

func TestAnEvalReadsSWEBenchsForm(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withPast()
	instance := func(id, base string) string {
		return fmt.Sprintf(`{"instance_id": %q, "repo": "acme/app", "base_commit": %q, "problem_statement": "Make greeting say hello\nPlease.",`+
			` "patch": %q, "test_patch": %q, "FAIL_TO_PASS": "[]"}`+"\r\n",
			id, base, w.repo.Git("diff", "HEAD~", "HEAD", "greeting.txt"), w.repo.Git("diff", "HEAD~", "HEAD", "tests"))
	}
	w.dir.Write(files{"swe.jsonl": instance("acme__app-1", w.repo.Git("rev-parse", "HEAD~")) + instance("other__app-2", strings.Repeat("1", 40))})
	r := w.try("eval", "run", "--cases", w.dir.Dir+"/swe.jsonl", "--arm", "bare", "--json")
	w.contains(r.stderr, "1 of 2 cases are left out")
	w.expectReplays(decode[eval.Report](w, r.stdout), "acme__app-1 bare: resolved")
}
