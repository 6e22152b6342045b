package e2e_test

import (
	"strings"
	"testing"

	"github.com/openswarm/openswarm/pkg/task"
)

func TestARejectionRedoesTheStepsFromItsRetryStepWithFreshFeedback(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.define(buildStep + "- {id: between, agent: tester, input: x}\n" + strings.Replace(verifyStep, "build}", "build, max_retries: 3}", 1) + "- {id: ship, agent: pr, input: x}")
	w.team(team{"dev": fixesOK, "verifier": `case $i in
		1) printf 'STATUS: retry\nI would have said STATUS: done.\nISSUES: First.\n' ;;
		2) printf 'STATUS: retry\nFAILURES: Second.\n' ;;
		3) echo '**Status:** Retry, it is wrong' ;;
		*) ok ;; esac`})
	w.follow("mine", task.Succeeded, "")
	w.expectCalls(strings.Repeat("dev tester verifier ", 4) + "pr tests")
	for i, feedback := range []string{"<>", "<First.>", "<Second.>", "<**Status:** Retry, it is wrong>"} {
		w.contains(w.told("dev", i+1), feedback)
	}
}

func TestAVerifierThatGivesNoClearVerdictPassesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.define(buildStep + strings.Replace(verifyStep, "build}", "build, max_retries: 4}", 1) + "- {id: ship, agent: pr, input: x}")
	w.team(team{"dev": fixesOK, "verifier": `case $i in
		1) echo "All good." ;;
		2) echo "I cannot say STATUS: done yet." ;;
		3) ok "STATUS: blocked" ;;
		4) ok; exit 1 ;;
		5) ;;
		*) ok ;; esac`})
	failed := w.follow("mine", task.Failed, task.ReasonStepFailed)
	w.expectCalls("dev" + strings.Repeat(" verifier", 5))
	w.contains(w.told("verifier", 2), `no line of the reply starts with "STATUS: done"`)
	equal(w, "the step", string(failed.Run.Steps[1].Status)+failed.Branch, "failed")

	w.goOn(task.Succeeded, "")
	w.expectCalls("dev" + strings.Repeat(" verifier", 6) + " pr tests")
}

func TestAStoryHasItsStepsRetriesThenEscalatesAndAResumeRenewsThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withDiscord()
	w.define(planStep + loopStep + strings.Replace(verifyStep, "build}", "build, max_retries: 1, on_exhausted: {escalate_to: human}}", 1))
	w.team(team{"planner": "stories A B", "dev": doesStory, "verifier": `if [ "$i" -le 3 ]; then again "No $i."; else ok; fi`})
	w.start()
	w.say("!workflow run MINE Two things")
	w.contains(w.message("is ordered"), "no acceptance criteria")
	w.await("T1", task.NeedsInput, task.ReasonEscalated)
	w.contains(w.message("** needs input"), "No 2.", "`!resume T1`")
	w.message("has feedback from the step verify")
	w.say("!workflow status")
	w.contains(w.message("follows mine"), "failed   A: Do A", "pending  B: Do B")
	w.say("!workflow runs")
	w.message("(mine): `needs input`")
	w.say("!workflow")
	w.message("plan → build → verify")

	w.say("!workflow resume 1")
	w.await("T1", task.Succeeded, "")
	w.expectCalls("planner" + strings.Repeat(" dev:A verifier:A", 4) + " dev:B verifier:B tests")
	w.contains(w.told("dev", 3), "<No 2.>")
	w.contains(w.told("dev", 5), "<>")
	w.say("!workflow stop 1")
	w.message("nothing to cancel")
}

func TestAnAgentIsStoppedAtItsTimeout(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.defineWith("agents: [{id: dev, timeoutSeconds: 0.2}]", "- {id: build, agent: dev, input: x, max_retries: 0, on_fail: {escalate_to: Kim}}")
	w.team(team{"dev": "sleep 600; ok"})
	w.contains(w.follow("mine", task.NeedsInput, task.ReasonEscalated).Text, "For Kim:", "200ms")
}

func TestBadOrMissingStoriesGoBackToTheAgentAndStoreNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.define(strings.Replace(planStep, "}\n", ", max_retries: 3}\n", 1) + loopStep + verifyStep)
	w.team(team{"dev": doesStory, "planner": `case $i in
		1) ok ;;
		2) stories X Y | sed 's/"Do Y"/""/' ;;
		3) stories X Y | sed 's/]$//' ;;
		4) stories ;;
		*) stories A ;; esac`})
	done := w.follow("mine", task.Succeeded, "")
	for i, why := range []string{"the reply has none", "story 2 needs", "bare JSON array", "the list is empty"} {
		w.contains(w.told("planner", i+2), why)
	}
	equal(w, "the stories", len(done.Run.Stories), 1)
	equal(w, "the change", w.changed(done), "A.txt")
}

func TestEachLoopHasItsOwnVerifier(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	second := strings.NewReplacer("plan,", "plan2,", "build", "build2", "verify,", "check,", "verify}", "check}", "verifier", "tester")
	w.define(planStep + loopStep + verifyStep + second.Replace(planStep+loopStep+verifyStep))
	w.team(team{"planner": `stories "S$i"`, "dev": doesStory, "tester": `if first tester; then again No.; else ok; fi`})
	w.follow("mine", task.Succeeded, "")
	w.expectCalls("planner dev:S1 verifier:S1 planner dev:S2 tester:S2 dev:S2 tester:S2 tests")
}

func TestACommandIsJudgedByItsExitStatusAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.define(buildStep + "- {id: lint, run: 'echo STATUS: done; echo COUNT: $(cat answer.txt); grep -qx 2 answer.txt', on_fail: {retry_step: build}}\n" +
		"- {id: quiet, run: 'echo STATUS: retry'}\n- {id: ship, agent: pr, input: '<{{count}}>'}\n" +
		"- {id: slow, run: 'sleep 600', timeoutSeconds: 0.2, max_retries: 0}")
	w.team(team{"dev": `echo "$i" >answer.txt; ok`})
	w.contains(w.follow("mine", task.Failed, task.ReasonStepFailed).Text, "The step slow", "200ms")
	w.expectCalls("dev dev pr")
	w.contains(w.told("dev", 2), "COUNT: 1", "failed (exit")
	w.contains(w.told("pr", 1), "<2>")
}

func TestAnApprovalWaitsForAPersonWhoseWordsSendTheWorkBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.define(buildStep + "- {id: sign-off, approval: true, input: 'Ship {{changes}}?'}\n- {id: ship, agent: pr, input: x, approval: true}")
	w.team(team{"dev": `echo "$i" >answer.txt; ok "CHANGES: try $i"`, "pr": `if grep -q Friday "$prompt"; then ok; else echo "QUESTION: When?"; fi`})
	w.contains(w.follow("mine", task.NeedsInput, task.ReasonStepApproval).Advised(), "Ship try 1?", "To approve the step: `resume T1`")
	w.fails(1, []string{"approve", "T1"}, "nothing to approve")
	w.contains(w.goOn(task.NeedsInput, task.ReasonStepApproval, "No, use two.").Text, "Ship try 2?")
	w.contains(w.told("dev", 2), "<No, use two.>")
	w.contains(w.goOn(task.NeedsInput, task.ReasonStepApproval).Text, "The step ship waits")
	w.expectCalls("dev dev")
	w.contains(w.goOn(task.NeedsInput, task.ReasonQuestion).Text, "When?")
	w.goOn(task.Succeeded, "", "Friday")
	w.expectCalls("dev dev pr pr tests")
}

func TestSteeringReachesAStepThatCanActOnIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.define(buildStep + verifyStep)
	w.team(team{"dev": `echo "$i" >answer.txt; ok`, "verifier": "if first verifier; then hold verifier; fi; ok"})
	w.start()
	w.cli("workflow", "run", "mine", "Count")
	verifier := w.held("verifier")
	w.cli("steer", "T1", "Count higher.")
	verifier.release()
	w.await("T1", task.Succeeded, "")
	w.expectCalls("dev verifier dev verifier tests")
	w.contains(w.told("dev", 2), "Count higher.")
}
