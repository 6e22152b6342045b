package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/control/squads"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestAnOperationCompletesOnlyWithItsStatusAndAReport(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ operator, want string }{
		"no report":              {`claim completed`, "report.html is missing"},
		"an empty report":        {`claim completed; echo >report.html`, "report.html is empty"},
		"a link for a report":    {`claim completed; mv ~/link report.html; true`, "not a plain file"},
		"the status in the body": {`report; echo 'status: completed' >>OPERATION.md`, `is "active", not completed`},
		"a broken record":        {`report; printf -- '---\nstatus: [completed\n' >OPERATION.md`, "frontmatter does not end"},
		"no record":              {`report; rm OPERATION.md; echo Crashed. >&2; exit 3`, "OPERATION.md is missing; the agent's run failed: exit status 3 Crashed."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newSquadWorld(t, squadScript{operator: c.operator})
			w.check(os.Symlink(w.dir.Dir+"/.openswarm/config.yaml", w.dir.exchange.Dir+"/link"))
			failed := w.operate(squad.Failed, "Find it", "--squad", "research")
			equal(w, "the failure", failed.FailureReason, squad.NotCompleted)
			w.contains(failed.Reason, c.want)
			w.expectCalls("operator1 operator2")
			w.contains(w.prompt("operator", 2), c.want, "only reminder")
			w.contains(w.dir.Read("desktop"), "Operation "+failed.ID+" failed: The agent did not complete it")
			w.contains(w.cli("squad", "ops"), failed.ID)
			w.fails(1, []string{"squad", "report", failed.ID}, "has no report")
		})
	}
}

func TestAReminderOrARetryCanCompleteAnOperation(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: `if first try; then echo Noted. >>OPERATION.md; claim failed; elif [ $i = 1 ]; then claim completed; else report; fi`})
	failed := w.operate(squad.Failed, "Find it", "--squad", "research", "--details", "## Hints\nLook twice.")
	w.contains(failed.Reason, "The agent gave up: Found")
	w.expectCalls("operator1")

	w.cli("retry", failed.ID)
	w.connect().await(failed.ID, squad.Completed)
	w.expectCalls("operator1 operator1 operator2")
	w.contains(w.prompt("operator", 1), "worked on before")
	w.contains(w.inFolder(failed.ID, "OPERATION.md"), "Look twice.", "Noted.")
	// The agent has sent nothing itself.
	w.contains(w.desktop(2)[1], "Operation "+failed.ID+" completed: Found: the answer is 42.")
}

func TestAnOperationIsNotCompleteWhileItsAgentRuns(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{classifier: `hold choosing; echo '{"squad": "research"}'`, operator: completes + `; if first try; then hold done; fi`})
	c := w.connect()
	id := c.dispatch("Find it", "")
	choosing := w.held("choosing")
	c.await(id, squad.Classifying)
	choosing.release()
	done := w.held("done")
	c.await(id, squad.Active)
	c.fails("swat_squad_uninstall", arguments{"squad": "research", "purge": true}, "has not ended")

	c.call("openswarm_steer", arguments{"id": id, "text": "Also in hex."})
	done.release()
	c.await(id, squad.Completed)
	w.expectCalls("classifier1 operator1 operator1")
	w.contains(w.prompt("operator", 1), "Also in hex.")
	c.fails("swat_cancel", arguments{"operation_id": id}, "nothing to cancel")
	c.await(id, squad.Completed)
}

func TestTheClassifierChoosesAmongInstalledSquads(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{})
	w.set("operations", "{classifierModel: small, model: large}")
	w.set("squads", "{code-review: {model: keen}, reserch: {model: lost}}")
	w.fails(0, []string{"validate"}, "squads.reserch has no effect")
	useful, other := w.operate(squad.Completed, "Why is it 41?", "--squad", "research").ID, w.operate(squad.Completed, "Review it", "--squad", "code-review").ID
	w.squadScript(squadScript{classifier: fmt.Sprintf(`if first try; then echo Research.; else echo '{"squad": "research", "references": ["%s", "%s", "../../x"]}'; fi`, useful, other)})
	chosen := w.operate(squad.Completed, "Why is it 42?")
	equal(w, "the references", fmt.Sprint(chosen.References), "[{operation ../"+useful+"/}]")
	w.contains(w.prompt("classifier", 1), useful+": Why is it 41? → Found", "did not end with the JSON object")
	w.contains(w.inFolder(chosen.ID, "OPERATION.md"), "value: ../"+useful+"/", "Why is it 41?")
	w.expectCalls("operator1:large operator1:keen classifier1:small classifier1:small operator1:large")

	for reply, code := range map[string]task.ReasonCode{
		`echo '{"squad": "cooking"}'`: squad.SquadMissing, `echo '{"squad": "", "reason": "None cooks."}'`: squad.NoSquadFits, `exit 1`: squad.ClassifierFailed,
	} {
		w.squadScript(squadScript{classifier: reply})
		failed := w.operate(squad.Failed, "Bake a cake")
		equal(w, "the failure", failed.FailureReason, code)
		equal(w, "its notifications", strings.Count(w.dir.Read("desktop"), "Operation "+failed.ID+" failed"), 1)
	}

	w.cli("squad", "uninstall", "code-review")
	w.dir.Write(files{"calls": ""})
	only := w.operate(squad.Completed, "Anything")
	w.expectCalls("operator1:large")
	equal(w, "the references without a classifier", fmt.Sprint(only.Referenced()), fmt.Sprint([]string{chosen.ID, useful}))
}

func TestHandOffsFollowOneAnotherAndStopAtDepthThree(t *testing.T) {
	t.Parallel()
	const handOff = `swat swat_dispatch '{"brief": "Go on", "squad": "research"}'`
	w := newSquadWorld(t, squadScript{operator: `mkdir ~/busy || exit; ` + handOff + ` >~/"reply-$id"; ` + handOff + `; ` + completes + `; rm -r ~/busy`})
	id := w.operate(squad.Completed, "Begin", "--squad", "research").ID
	w.contains(w.desktop(1)[0], "completed")
	chain := decode[squads.Operations](w, w.cli("squad", "ops", "--json")).Operations
	_, err := os.Stat(w.dir.Dir + "/.openswarm/tasks/" + chain[0].ID + "/private")
	equal(w, "the last agent's home is gone", os.IsNotExist(err), true)
	equal(w, "the operations", len(chain), 4)
	w.expectCalls("operator1 operator1 operator1 operator1")
	equal(w, "the second's source", chain[2].Source, "operation/"+id)
	equal(w, "its first reference", chain[2].Referenced()[0], id)
	w.contains(w.dir.Read("reply-"+chain[0].ID), `"isError":true`, "3 hand-offs in a row")
}

func TestAnOperationsAgentHasFewToolsAndFewCalls(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: `{
		swat swat_squad_install '{"squad": "x"}'; swat swat_ops '{}'
		for n in 1 2 3 4 5 6; do swat swat_dispatch '{"brief": "Part '$n'"}'; done
		for n in 1 1 2 3 4 5 6 7 8 9 10 11; do swat swat_notify '{"message": "News '$n'"}'; done
	} >~/replies; sleep 600 & hold working`})
	c := w.connect()
	id := c.dispatch("Overreach", "research")
	working := w.held("working")
	w.contains(w.dir.Read("replies"), "there are: swat_ops, swat_squads, swat_notify, swat_dispatch", "Overreach", "made 5 hand-offs", "sent 10 notifications")
	equal(w, "the refusals", strings.Count(w.dir.Read("replies"), `"isError":true`), 3)
	w.contains(c.operations(arguments{"status": "queued"}).Operations[0].Reason, "It starts after "+id)
	w.desktop(10)

	c.call("swat_cancel", arguments{"operation_id": id})
	working.expectDead()
	equal(w, "the cancelled operations", c.operations(nil).Counts[squad.Failed], 6)
	w.waitFor("the agent's child to be gone", func() bool { return !strings.Contains(fmt.Sprint(w.processes()), "sleep") })
	c.leave()
	equal(w, "the notifications", len(w.desktop(10)), 10)
}

func TestOperationsKeepToTheLimits(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: `if first try; then hold working; fi; ` + completes})
	w.auto("maxConcurrentTasks: 1, rateLimit: {maxTasks: 2, maxTasksPerProject: 1}")
	c := w.connect()
	c.dispatch("One", "research")
	working := w.held("working")
	second, third := c.dispatch("Two", "research"), c.dispatch("Three", "research")
	w.await(second, task.Queued, task.ReasonConcurrency)
	working.release()
	c.await(second, squad.Completed)
	w.await(third, task.Queued, task.ReasonWindow)
	w.contains(c.await(third, squad.Queued).Reason, "maxTasks")
	w.contains(w.cli("show", third), "Squad:", "waiting: ")

	// The server takes a new config with the next dispatch.
	w.squadScript(squadScript{operator: `sleep 600`})
	w.auto("")
	w.set("operations", "{timeoutMs: 50}")
	w.set("squads", "{code-review: {timeoutMs: 60}}")
	w.contains(c.await(c.dispatch("Four", "code-review"), squad.Failed).Reason, "timed out after 60ms")
	w.contains(c.await(third, squad.Failed).Reason, "timed out after 50ms")
}

func TestEachRuntimeGetsItsOwnFiles(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{})
	w.installTriage()
	w.dir.Write(files{
		".openswarm/blueprints/skills/notes/SKILL.md": "---\nmcps: [browser]\n---\n",
		".openswarm/blueprints/mcps/browser.json":     `{"command": "browse", "tools": ["*"]}`,
		"bin/copilot": "#!/bin/sh\nexit 1\n", "bin/gemini": "#!/bin/sh\nexit 1\n", "bin/claude": "#!/bin/sh\nexit 1\n",
	})
	w.set("adapter", "")
	id := w.operate(squad.Failed, "Look", "--squad", "triage").ID
	w.contains(w.inFolder(id, "AGENTS.md"), ".github/skills/sop/SKILL.md", ".github/skills/notes/SKILL.md", ".github/skills/debrief/SKILL.md")
	w.contains(w.inFolder(id, ".mcp.json"), `"browser"`, `"tools"`, `"swat"`)
	w.contains(w.inFolder(id, ".github/hooks/hooks.json")+w.inFolder(id, ".github/hooks/before-notes-hooks.json"), "hooks-skills-sop/sop.sh", "hooks/sop.sh")
	equal(w, "hooks among a skill's files", w.inFolder(id, ".github/skills/sop/hooks/copilot/sop.sh"), "")

	id = w.operate(squad.Failed, "Look", "--squad", "triage", "--runtime", "gemini").ID
	w.contains(w.inFolder(id, "GEMINI.md"), ".gemini/skills/sop/SKILL.md")
	w.lacks(w.inFolder(id, "GEMINI.md")+w.inFolder(id, "AGENTS.md"), "AGENTS.md", ".github")
	w.contains(w.inFolder(id, ".gemini/settings.json"), `"browser"`, ".gemini/hooks/sop.sh", "echo notes")
	equal(w, "the user's trusted folders", w.dir.Read(".gemini/trustedFolders.json"), "")

	w.set("squads", "{triage: {adapter: claude}}")
	w.contains(w.inFolder(w.operate(squad.Failed, "Look", "--squad", "triage").ID, ".claude/settings.json"), ".claude/hooks/sop.sh")
	w.set("operations", "{adapter: command}")
	w.operate(squad.Completed, "Look", "--squad", "research")
}

func TestHandOffsShareTheFirstOperationsBudget(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{})
	// Each operation spends 20 cents, and hands off two more.
	w.withSpender(squadHelpers + `id=$PWD; [ $n = 2 ] || continue
		for part in 1 2; do swat swat_dispatch '{"brief": "Part '$part'", "squad": "research"}' >&2; done; ` + completes + `; finish`)
	w.auto("budget: {perTaskUsd: 0.55}")
	c := w.connect()
	c.dispatch("Begin", "research")
	w.waitFor("all to have stopped", func() bool {
		tasks := w.tasks()
		return len(tasks) > 1 && !slices.ContainsFunc(tasks, func(t task.Task) bool { return t.Status != task.Succeeded && t.Code != task.ReasonTaskBudget })
	})
	equal(w, "the requests", w.requests(), 6)
	w.contains(w.desktop(1)[0], "needs you: The task has spent its budget")
}

func TestAReportIsServedWithoutTheDashboardsRights(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{})
	id := w.operate(squad.Completed, "Show <b>this</b>", "--squad", "research").ID
	w.start()
	site := w.site()
	w.contains(site.get("/operations"), "/operations/"+id, "Show &lt;b&gt;this", "Completed", "the answer is 42")
	w.contains(site.get("/operations/"+id), `sandbox="allow-scripts" src="/report-frame" data-report="/operations/`+id+`/report"`)
	w.contains(site.get("/tasks/"+id), "/operations/"+id, "Launch", "<dt>Squad</dt>")
	equal(w, "the report", site.get("/operations/"+id+"/report"), "<h1>Report of "+id+"</h1>\n")
	response := site.open("GET /operations/"+id+"/report", "")
	defer response.Body.Close()
	w.contains(response.Header.Get("Content-Security-Policy"), "sandbox allow-scripts; default-src 'none'")
	site.with("Authorization", "").expect(http.StatusUnauthorized, "GET /operations/"+id+"/report", "")
	site.expect(http.StatusNotFound, "GET /operations/T1", "")
}
