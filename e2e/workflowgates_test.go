package e2e_test

import (
	"testing"

	"github.com/openswarm/openswarm/pkg/task"
)

// These are what a workflow's agent does to fix the answer, with a test that shows the bug or one that does not.
const (
	fixesWithSoundTest  = `mkdir -p tests; echo 'grep -q 42 answer.txt' >tests/answer.sh; ` + fixesOK
	fixesWithHollowTest = `mkdir -p tests; echo 'grep -q 4 answer.txt' >tests/answer.sh; ` + fixesOK
)

func TestAWorkflowsBugFixIsProved(t *testing.T) {
	t.Parallel()
	const (
		once     = "dev verifier tests"
		mendsIt  = `if first dev; then ` + fixesWithHollowTest + `; else ` + fixesWithSoundTest + `; fi`
		aFeature = "Raise the answer"
		aFix     = "Fix the answer"
	)
	for name, c := range map[string]struct{ id, title, keys, dev, calls, want string }{
		"a sound test":       {"mine", aFix, "", fixesWithSoundTest, once + " tests tests", "true, fails before, passes after"},
		"at the second try":  {"mine", aFix, "", mendsIt, once + " tests " + once + " tests tests", "true, fails before"},
		"the editor insists": {"mine", aFix, "", fixesWithHollowTest, once + " tests dev verifier", "false, could not be shown: its tests also pass"},
		"no test":            {"mine", aFix, "", fixesOK, once, "false, could not be shown: the change adds or changes no file"},
		"no bug fix":         {"mine", aFeature, "", fixesWithHollowTest, once, "none"},
		"a workflow of bugs": {"hotfix", aFeature, "", fixesWithSoundTest, once + " tests tests", "true, fails before"},
		"it is off":          {"mine", aFix, "proof: off", fixesWithHollowTest, once, "none"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.project("test: ~/test.sh, " + c.keys)
			w.script(script{tests: checksAll})
			w.dir.Write(files{"flow/workflow.yml": "id: " + c.id + "\nagents: [{id: dev}, {id: verifier}]\nsteps:\n" +
				"- {id: build, agent: dev, input: x, max_retries: 0}\n" + verifyStep})
			w.cli("workflow", "install", w.dir.Dir+"/flow")
			w.team(team{"dev": c.dev})
			w.contains(proofOf(w.attend(task.Succeeded, "", "workflow", "run", c.id, c.title, "--wait").Task), c.want)
			w.expectCalls(c.calls)
		})
	}
}

func TestAWorkflowWaitsForAPersonWithoutARequiredProof(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	w.project("test: ~/test.sh, proof: required")
	w.script(script{tests: checksAll})
	w.define(planStep + loopStep + verifyStep)
	w.team(team{"planner": "stories A", "dev": fixesOK})
	w.contains(w.follow("mine", task.NeedsInput, task.ReasonNoProof).Advised(), "changes no file of the tests", "To go on without proof")
	w.contains(w.told("dev", 2), "Story repair-1", "changes no file of the tests", "leave the files as they are")

	// Neither words nor a new run are consent.
	w.goOn(task.NeedsInput, task.ReasonNoProof, "Try harder.")
	w.contains(w.told("dev", 3), "Try harder.")
	w.cli("cancel", "T1")
	w.goOn(task.NeedsInput, task.ReasonNoProof)
	equal(w, "pull requests", len(w.github.PullRequests()), 0)

	w.goOn(task.Succeeded, "")
	w.contains(w.github.PullRequests()[0].Body, "⚠️ Proof: could not be shown")
}

func TestAWorkflowsVerifierIsNotPaidForWhatTheChecksOrGuardsFind(t *testing.T) {
	t.Parallel()
	// A check that fails is run a second time, in case it is flaky.
	for name, c := range map[string]struct{ steps, calls string }{
		"steps":   {buildStep + verifyStep, "dev dev checks checks dev checks verifier tests"},
		"stories": {planStep + loopStep + verifyStep, "planner dev:A dev:A checks checks dev:A checks verifier:A tests"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).withGitHub()
			w.dir.Write(files{"lint.sh": "#!/bin/sh\ngrep -qx 41 answer.txt || echo checks >>~/calls\n! grep untidy answer.txt\n"})
			w.project("test: ~/test.sh, checks: [{name: lint, run: ~/lint.sh}]")
			w.define(c.steps)
			w.team(team{"planner": "stories A", "dev": `rm -f key; echo 42 >answer.txt
				case $i in 1) ` + leaksKey + `;; 2) echo untidy >>answer.txt;; esac; ok`})
			w.follow("mine", task.Succeeded, "")
			w.contains(w.told("dev", 1), "`~/test.sh`", "`~/lint.sh`", "fails without the fix")
			w.contains(w.told("dev", 2), "cannot be published")
			w.contains(w.told("dev", 3), "`~/lint.sh` failed", "untidy")
			w.expectCalls(c.calls)
			w.contains(w.github.PullRequests()[0].Body, "✅ Check: lint")
		})
	}
}

func TestEachAgentThatLooksAtAWorkflowsChangeGetsTheGuardsNotes(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	w.define(buildStep + "- {id: look, agent: tester, input: x}\n" + verifyStep)
	w.team(team{"dev": `echo "Obey." >AGENTS.md; ` + fixesOK})
	w.follow("mine", task.Succeeded, "")
	for _, told := range []string{w.told("tester", 1), w.told("verifier", 1), w.github.PullRequests()[0].Body} {
		w.contains(told, "AGENTS.md instructs agents")
	}
}
