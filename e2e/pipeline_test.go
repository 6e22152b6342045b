package e2e_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/pkg/task"
)

const (
	keepsTrying = `echo "try $i" >answer.txt`
	wants42     = `grep -q 42 answer.txt || { echo "FAIL: got $(cat answer.txt)"; exit 1; }`
	// redOnlyForTry1 passes on the base.
	redOnlyForTry1 = `! grep "try 1" answer.txt`
)

func TestHowRunsEnd(t *testing.T) {
	t.Parallel()
	const escalating = "{model: small, escalateModel: big}"
	for name, c := range map[string]struct {
		script           script
		auto             string
		worker, reviewer string
		status           task.Status
		code             task.ReasonCode
		calls            string
		stuckAlerts      int
	}{
		"a failing Draft is skipped": {
			script: script{draft: "exit 1"}, status: task.Succeeded, calls: "draft1 worker1 reviewer1 tests",
		},
		"an unreadable Draft is skipped": {
			script: script{draft: "echo Hello"}, status: task.Succeeded, calls: "draft1 worker1 reviewer1 tests",
		},
		"REJECT is final": {
			script: script{reviewer: "verdict REJECT Harmful."}, status: task.Failed, code: task.ReasonReviewRejected, calls: "draft1 worker1 reviewer1",
		},
		"a missing verdict is asked for again": {
			script: script{reviewer: `if first a; then exit 1; elif first b; then echo APPROVE; else ` + approves + `; fi`},
			status: task.Succeeded, calls: "draft1 worker1 reviewer1 reviewer1 reviewer1 tests",
		},
		"but only twice, and never assumed": {
			script: script{reviewer: "verdict REVISE No; verdict APPROVE Yes"},
			status: task.Failed, code: task.ReasonNoVerdict, calls: "draft1 worker1 reviewer1 reviewer1 reviewer1",
		},
		"an empty diff is no success": {
			script: script{worker: "echo All done."}, status: task.Failed, code: task.ReasonNoChanges, calls: "draft1 worker1 worker2", stuckAlerts: 1,
		},
		"a Worker that dies ends its stage": {
			script: script{worker: fixes + "; kill -9 $$"},
			status: task.Failed, code: task.ReasonAgentFailed, calls: "draft1 worker1 worker2 worker3", stuckAlerts: 1,
		},
		"a Worker that never ends is stopped": {
			script: script{worker: "while sleep 0.05; do echo busy; done"}, worker: "{timeoutMs: 1500}", auto: "maxIterations: 1",
			status: task.Failed, code: task.ReasonAgentFailed, calls: "draft1 worker1",
		},
		"a silent Worker is stopped and its work kept": {
			script: script{worker: `if [ $i = 1 ]; then echo 42 >answer.txt; sleep 600; fi`}, worker: "{silenceTimeoutMs: 3000}",
			status: task.Succeeded, calls: "draft1 worker1 worker2 reviewer2 tests",
		},
		"a huge line does no harm": {
			script: script{reviewer: `head -c 20000000 /dev/zero | tr '\0' x; ` + approves},
			status: task.Succeeded, calls: "draft1 worker1 reviewer1 tests",
		},
		"iterations run out": {
			script: script{worker: keepsTrying, reviewer: `verdict REVISE "Point $i."`}, auto: "maxIterations: 2",
			status: task.Failed, code: task.ReasonMaxIterations, calls: "draft1 worker1 reviewer1 worker2 reviewer2",
		},
		"the fourth iteration is the first on the stronger models": {
			script: script{worker: keepsTrying, reviewer: `if [ $i = 4 ]; then ` + approves + `; else verdict REVISE "Point $i."; fi`},
			worker: escalating, reviewer: "{model: quick, escalateModel: careful}", status: task.Succeeded,
			calls: "draft1 worker1:small reviewer1:quick worker2:small reviewer2:quick worker3:small reviewer3:quick worker4:big reviewer4:careful tests",
		},
		"the same feedback three times is stuck": {
			script: script{worker: keepsTrying, reviewer: "verdict REVISE Wrong."},
			status: task.Failed, code: task.ReasonStuck, calls: "draft1 worker1 reviewer1 worker2 reviewer2 worker3 reviewer3", stuckAlerts: 1,
		},
		"the same test failure three times is stuck": {
			script: script{worker: keepsTrying, tests: `grep -q 41 answer.txt || { echo "FAIL ($(date +%N)ms)"; exit 1; }`}, auto: "pairMode: false",
			status: task.Failed, code: task.ReasonStuck, calls: "draft1 worker1 tests tests worker2 tests tests worker3 tests tests", stuckAlerts: 1,
		},
		"a tree that comes back escalates, and then ends the run": {
			script: script{worker: `echo $((i % 2)) >answer.txt`, reviewer: `verdict REVISE "Point $i."`},
			worker: "{model: small, escalateModel: big, escalateAfterIteration: 9}", status: task.Failed, code: task.ReasonStuck,
			calls: "draft1 worker1:small reviewer1 worker2:small reviewer2 worker3:small worker4:big", stuckAlerts: 2,
		},
		"a red base excuses nothing": {
			script: script{worker: keepsTrying, preflight: wants42, tests: wants42}, auto: "maxIterations: 2",
			status: task.NeedsInput, code: task.ReasonRedBase, calls: "draft1 worker1 reviewer1 tests tests worker2 reviewer2 tests tests",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.script(c.script)
			w.auto(c.auto)
			w.set("worker", c.worker)
			w.set("reviewer", c.reviewer)
			done := w.run(c.status, c.code)
			w.expectCalls(c.calls)
			equal(w, "stuck alerts", countEvents(done, task.EventStuck), c.stuckAlerts)
			equal(w, "published", len(w.repo.Branches()) > 0, c.status == task.Succeeded)
		})
	}
}

func TestFeedbackAndRedTestsReachTheWorkerAndTheFixIsReviewedAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{
		worker:    `echo $((39 + i)) tries >answer.txt`,
		reviewer:  `if [ $i = 1 ]; then verdict REVISE "Count again."; else ` + approves + `; fi`,
		preflight: "false",
		tests:     `yes noise | head -n 90000; grep -q 42 answer.txt || echo "FAIL: not 42"; yes noise | head -n 9000; grep -q 42 answer.txt`,
	})
	w.run(task.Succeeded, "")
	w.expectCalls("draft1 worker1 reviewer1 worker2 reviewer2 tests tests worker3 reviewer3 tests")
	w.contains(w.prompt("worker", 2), "Count again.")
	w.contains(w.prompt("worker", 3), "FAIL: not 42", "also fails on the base")
	equal(w, "the excerpt is bounded", len(w.prompt("worker", 3)) < 32<<10, true)
}

func TestOnlyTheWorkersFilesArePublished(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.project(`test: ~/test.sh, setup: "echo setup >>~/calls; echo dependency >installed.txt; echo rewritten >README.md"`)
	w.script(script{
		draft:    "echo meddled >draft.txt; " + drafts,
		worker:   keepsTrying + `; git commit -qam "My own commit"; git checkout -qb mine-$i`,
		reviewer: "echo meddled >answer.txt; echo notes >notes.txt; " + approves,
		tests:    "echo 80% >coverage.txt; test -f installed.txt && ! grep meddled answer.txt && " + redOnlyForTry1,
	})
	done := w.run(task.Succeeded, "")
	w.expectCalls("setup setup draft1 worker1 reviewer1 setup tests setup tests worker2 reviewer2 setup tests")
	equal(w, "files", w.repo.Git("diff", "--name-only", "main", done.Branch), "answer.txt")
	equal(w, "content", w.repo.Git("show", done.Branch+":answer.txt"), "try 2")
	equal(w, "commits", w.repo.Git("log", "--format=%s", "main.."+done.Branch), "Fix the answer")
	w.lacks(w.prompt("worker", 2), "also fails on the base")
}

func TestAFailingSetupStopsTheRunBeforeAnyAgent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.project(`setup: "echo no network; exit 3"`)
	w.contains(w.run(task.NeedsInput, task.ReasonCannotTest).Text, "exit status 3", "no network")
	w.expectCalls("")
}

func TestTheTestCommandIsDetectedFromTheBase(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.project("")
	w.repo.Commit(files{"Makefile": "test:\n\t./check\n"})
	w.withProgram("make", "echo make-$1 >>~/calls")
	w.script(script{worker: "rm Makefile; echo 'module x' >go.mod"})
	w.run(task.Succeeded, "")
	w.expectCalls("make-test draft1 worker1 reviewer1 make-test make-test") // the last time, with the base's Makefile
}

func TestTestsThatHangAreRed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("maxIterations: 1")
	w.set("tester", "{timeoutMs: 100}")
	w.script(script{preflight: "sleep 600", tests: "sleep 600"})
	w.contains(w.run(task.NeedsInput, task.ReasonRedBase).Text, "timed out")
}

func TestEveryReportNamesAGateThatWasOff(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withAllServices()
	w.project("")
	w.auto("autoApprove: true, pairMode: false")
	w.set("draft", "{enabled: false}")
	id := w.addIssue()
	w.start()
	done := w.await(id, task.Succeeded, "")
	issue := w.expectIssue(id, "In Review", "", 2)
	for _, report := range []string{w.github.PullRequests()[0].Body, issue.Comments[1].Body, w.message(done.PullRequestURL), w.cli("show", id)} {
		w.contains(report, "not tested", "not reviewed")
	}
	w.expectCalls("worker1")

	w.project("test: ~/test.sh, roles: {tester: {enabled: false}}")
	w.contains(w.cli("run", "Fix the answer"), "not tested (the Tester is off)")
	w.expectCalls("worker1 worker1")
}

func TestTheDocumenterCanOnlyAddDocumentationThatPasses(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script       script
		calls, files string
	}{
		"kept":              {script{}, "documenter1 tests", "README.md answer.txt"},
		"code is dropped":   {script{documenter: "echo docs >>README.md; echo code >main.go"}, "documenter1", "answer.txt"},
		"red is dropped":    {script{tests: "! grep 42 README.md"}, "documenter1 tests tests", "answer.txt"},
		"the change undone": {script{worker: "echo New. >>README.md", documenter: "git checkout README.md"}, "documenter1", "README.md"},
		"a failed turn":     {script{documenter: "echo half >>README.md; exit 1"}, "documenter1", "answer.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.set("documenter", "{enabled: true}")
			w.script(c.script)
			done := w.run(task.Succeeded, "")
			w.expectCalls("draft1 worker1 reviewer1 tests " + c.calls)
			equal(w, "files", strings.Join(strings.Fields(w.repo.Git("diff", "--name-only", "main", done.Branch)), " "), c.files)
		})
	}
}

func TestAQuestionParksTheTaskUntilItIsAnswered(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{worker: `if [ $i = 1 ]; then echo begun >begun.txt; echo "QUESTION: Which answer?"; else ` + fixes + `; fi`})
	asked := w.run(task.NeedsInput, task.ReasonQuestion)
	w.contains(asked.Text, "Which answer?")
	w.start().beat(2)
	w.fails(1, []string{"approve", asked.ID}, "resume "+asked.ID)
	w.fails(1, []string{"resume", asked.ID}, "answer is missing")
	w.expectCalls("draft1 worker1")

	w.cli("resume", asked.ID, "- The usual one.")
	done := w.await(asked.ID, task.Succeeded, "")
	w.contains(w.prompt("worker", 2), "Which answer?", "\n- The usual one.")
	w.contains(w.prompt("reviewer", 2), "The usual one.")
	equal(w, "the earlier work", w.repo.Git("show", done.Branch+":begun.txt"), "begun")
	equal(w, "starts in the window", w.status().Window.Starts, 1)
}

func TestResumingAfterTheBaseIsMendedBuildsOnTheNewBase(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true, maxIterations: 1")
	w.script(script{preflight: "test -f mended.txt", tests: "test -f mended.txt"})
	id := w.cli("task", "add", "Fix the answer")
	daemon := w.start()
	w.await(id, task.NeedsInput, task.ReasonRedBase)
	daemon.beat(2)
	w.expectCalls("draft1 worker1 reviewer1 tests tests")

	mended := w.repo.Commit(files{"mended.txt": "yes"})
	w.cli("resume", id)
	done := w.await(id, task.Succeeded, "")
	equal(w, "parent", w.repo.Git("rev-parse", done.Branch+"^"), mended)
	equal(w, "files", w.repo.Git("diff", "--name-only", "main", done.Branch), "answer.txt")
}

func TestAttemptsAreCappedOverRestartsAndEachKnowsWhatWentWrong(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true, maxAttempts: 3, maxIterations: 1")
	w.script(script{worker: `if [ $i = 2 ] && first stop; then hold second; fi; echo $i >>notes.txt`, reviewer: `verdict REVISE "Point $i."`})
	id := w.cli("task", "add", "Never good enough")
	w.start()
	w.held("second")
	w.cli("stop")
	daemon := w.start()
	equal(w, "attempts", w.await(id, task.Failed, task.ReasonMaxIterations).Attempts, 3)
	w.contains(w.prompt("worker", 2), "An earlier run ended", "Point 1.")
	w.contains(w.cli("diff", id), "+1\n+2\n+3")

	daemon.beat(10)
	const threeRuns = "draft1 worker1 reviewer1 worker2 worker2 reviewer2 worker3 reviewer3"
	w.expectCalls(threeRuns)

	w.script(script{})
	w.cli("retry", id)
	w.await(id, task.Succeeded, "")
	w.expectCalls(threeRuns + " worker4 reviewer4 tests")
}

func TestAMissingAgentPausesItsRuntimeAlertsOnceAndCostsNoAttempt(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withDiscord()
	w.auto("autoApprove: true, maxAttempts: 1")
	w.check(os.Remove(w.dir.Dir + "/agent.sh"))
	first := w.cli("task", "add", "First")
	w.start()
	w.await(first, task.Waiting, task.ReasonMissingAgent)
	second := w.cli("task", "add", "Second")
	w.await(second, task.Waiting, task.ReasonMissingAgent)
	equal(w, "starts in the window", w.status().Window.Starts, 1)
	w.contains(w.cli("status"), "Problem with command", "adapters.command.argv")

	w.cli("stop")
	w.start().beat(1)
	w.await(first, task.Waiting, task.ReasonMissingAgent)
	w.settle()
	equal(w, "alerts", len(w.messages("**Alert**")), 1)
	w.contains(w.message("**Alert**"), "adapters.command.argv")

	w.cli("stop")
	w.script(script{})
	w.start()
	w.await(first, task.Succeeded, "")
	w.await(second, task.Succeeded, "")
	equal(w, "problems", len(w.status().Problems), 0)
}

func TestAProvidersLimitIsNoAnswerAndCostsNoAttempt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const reset = 4102444800
	w.set("adapter", "claude")
	w.auto("autoApprove: true, maxAttempts: 1")
	w.dir.Write(files{"bin/claude": shellHelpers + fmt.Sprintf(`echo claude >>~/calls
echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%d}}'
echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":429,"result":"You have hit your limit"}'`, reset)})
	first := w.cli("task", "add", "First")
	daemon := w.start()
	waiting := w.await(first, task.Waiting, task.ReasonRateLimited)
	equal(w, "until", waiting.Until.Unix(), reset)
	equal(w, "attempts", waiting.Attempts, 0)

	w.check(daemon.cmd.Process.Kill())
	daemon.wait()
	w.start()
	w.await(w.cli("task", "add", "Second"), task.Waiting, task.ReasonRateLimited)
	w.expectCalls("claude")
}

func TestPythonsBytecodeOfOtherFilesIsOutOfTheTestsSight(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{worker: "mkdir __pycache__; touch __pycache__/stale.pyc; " + fixes, tests: "test ! -e __pycache__"})
	w.run(task.Succeeded, "")
}
