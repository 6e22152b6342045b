package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/squads"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/task"
)

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}` + "\n"

func TestAClientDispatchesAndGetsAReport(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: `mkdir temp; ` + completes + `; swat swat_notify '{"message": "It is <42>."}'`})
	c := w.connect()
	const brief, details = "What is the answer?\nBe exact: no rounding.", "## Hints\nSix times seven."
	_, queued, _ := strings.Cut(c.call("swat_dispatch", arguments{"brief": brief, "details": details}), "\n")
	id := decode[squad.Operation](w, queued).ID
	equal(w, "the id has SWAT's form", regexp.MustCompile(`^\d{8}-[0-9a-f]{8}$`).MatchString(id), true)

	done := c.await(id, squad.Completed)
	equal(w, "the operation", fmt.Sprint(done.Brief, done.Details, done.Squad, done.Summary), brief+details+"researchFound: the answer is 42.")
	equal(w, "its times are set", done.DispatchedAt.IsZero() || done.CompletedAt.IsZero() || !done.FailedAt.IsZero(), false)
	equal(w, "the report", c.call("openswarm_report", arguments{"id": id}), "<h1>Report of "+id+"</h1>\n")
	equal(w, "the report on the command line", w.cli("squad", "report", id), "<h1>Report of "+id+"</h1>")
	w.fails(1, []string{"diff", id}, "squad report "+id)
	w.contains(w.cli("squad", "ops"), id, "completed", "research", "What is the answer?")
	w.expectCalls("classifier1 operator1")
	w.contains(w.prompt("classifier", 1), "no rounding", "the squad research", "the squad code-review")
	w.contains(w.inFolder(id, "OPERATION.md"), "operation_id: "+id, "# What is the answer?", "no rounding", "Six times seven.", "It is a question.")
	w.contains(w.inFolder(id, ".squad/MANIFEST.md"), "name: research")
	_, err := os.Stat(w.dir.Dir + "/.openswarm/operations/" + id + "/temp")
	equal(w, "the scratch is gone", os.IsNotExist(err), true)

	equal(w, "the server's exit", c.leave(), 0)
	equal(w, "the notifications", w.dir.Read("desktop"), "OpenSwarm "+id+": It is &lt;42&gt;.\n")
	equal(w, "the server's complaints", c.output.String(), "")
}

func TestTheProtocolSurvivesWhateverComes(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{})
	w.set("squads", "{reserch: {}}") // which draws a warning
	r := w.feed("\ufeff"+initialize+strings.Join([]string{
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`, `{"jsonrpc":"2.0","method":"notifications/made-up"}`, ``,
		`{"jsonrpc": "2.0", "id": 9, "meth`, `[1, 2]`, `{"id": 1}`, `"` + strings.Repeat("x", 9<<20) + `"`,
		`{"jsonrpc":"2.0","id":2,"method":"ping"}`,
		`{"jsonrpc":"2.0","id":3,"method":"made/up"}`,
		`{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"swat_ops"}}`,
		`{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"swat_schedules","arguments":{}}}`,
		`{"jsonrpc":"2.0","id":6,"method":"tools/call","params":{"name":"swat_approve"}}`,
		`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":7}`,
	}, "\r\n"), "mcp")
	equal(w, "the exit status", r.code, 0)
	w.contains(r.stderr, "squads.reserch has no effect")

	var answers []string
	for line := range strings.Lines(r.stdout) {
		answer := decode[struct {
			ID    json.RawMessage
			Error struct{ Code int }
		}](w, line)
		answers = append(answers, fmt.Sprintf("%s:%d", answer.ID, answer.Error.Code))
	}
	slices.Sort(answers)
	equal(w, "the answers", strings.Join(answers, " "), "0:0 1:-32600 2:0 3:-32601 4:0 5:0 6:0 7:-32602 null:-32600 null:-32600 null:-32700")
	w.contains(r.stdout, `"protocolVersion":"2024-11-05"`, `"name":"openswarm"`, `\"operations\": []`, `"text":"[]"`, `unknown tool \"swat_approve\"`, "limit of 8 MiB")
}

func TestUnderTheNameSWATItIsTheServer(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{})
	swat := filepath.Join(w.dir.Dir, "swat")
	w.check(os.Symlink(filepath.Join(binDir, "openswarm"), swat))
	run := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), swat, args...)
		cmd.Env, cmd.Stdin = w.env, strings.NewReader(initialize)
		output, err := cmd.Output()
		w.check(err)
		return string(output)
	}
	equal(w, "the version", run("--version"), "swat "+strings.TrimPrefix(w.cli("--version"), "openswarm version ")+"\n")
	w.contains(run("--mcp-only", "--runtime", "Gemini", "--notify=DESKTOP"), `"name":"swat"`)

	w.fails(2, []string{"mcp", "--runtime", "gemnii"}, `"gemnii" is not an adapter`)
	w.fails(2, []string{"mcp", "--notify", "pigeon"}, "desktop, openclaw or discord")
	w.fails(2, []string{"mcp", "--notify", "discord"}, "discord.token")
	w.fails(2, []string{"mcp", "--notify", "openclaw"}, "gateway.port")
}

func TestBadInputIsAToolErrorThatNamesTheCause(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{})
	w.dir.Write(files{"market/squads/needy/MANIFEST.md": "---\nskills: [absent]\n---\n"})
	w.set("operations", "{marketplace: ~/market}")
	c := w.connect("--mcp-only")
	w.cli("schedule", "add", "nightly", "0 3 * * *", "Tidy up")
	for _, bad := range []struct {
		tool string
		args arguments
		want string
	}{
		{"swat_dispatch", nil, "brief is required"},
		{"swat_dispatch", arguments{"brief": " \n"}, "brief is required"},
		{"swat_dispatch", arguments{"brief": "\x00"}, "the brief is empty"},
		{"swat_dispatch", arguments{"brief": 7}, "brief must be of type string"},
		{"swat_dispatch", arguments{"brief": "x", "sqaud": "research"}, `"sqaud" is no parameter`},
		{"swat_dispatch", arguments{"brief": strings.Repeat("x", 1<<20+1)}, "limit of 1 MiB"},
		{"swat_dispatch", arguments{"brief": "x", "squad": "../x"}, "not a usable name"},
		{"swat_dispatch", arguments{"brief": "x", "squad": "nobody"}, "dispatch failed: the squad nobody is not installed; there are: code-review, research"},
		{"swat_ops", arguments{"status": "done"}, "is no status"},
		{"swat_ops", arguments{"since": "yesterday"}, "no RFC 3339 time"},
		{"swat_cancel", arguments{"operation_id": "../x"}, `no operation "../x"`},
		{"swat_notify", arguments{"message": "x", "operation_id": "20260101-00000000"}, "no operation"},
		{"swat_squad_install", arguments{"squad": "../x"}, "not a usable name"},
		{"swat_squad_install", arguments{"squad": "needy"}, "depends on skills/absent/SKILL.md"},
		{"swat_squad_install", arguments{"squad": "research"}, "already installed"},
		{"swat_squad_update", arguments{"squad": "needy"}, "not installed"},
		{"swat_squad_uninstall", arguments{"squad": "..", "purge": true}, "not a usable name"},
		{"swat_schedule_create", arguments{"brief": "x"}, "cron is required"},
		{"swat_schedule_create", arguments{"brief": "x", "cron": "61 * * * *"}, "above maximum (59): 61; write five fields, for the minute"},
		{"swat_schedule_create", arguments{"brief": 7, "cron": "* * * * *"}, "brief must be of type string"},
		{"swat_schedule_create", arguments{"brief": "x", "cron": "@every 1s"}, "five fields"},
		{"swat_schedule_create", arguments{"brief": "x", "cron": "0 0 30 2 1"}, "must both match"},
		{"swat_schedule_create", arguments{"brief": "x", "cron": "* * * * *", "timezone": "Mars/Olympus"}, "not a time zone"},
		{"swat_schedule_delete", arguments{"id": "../x"}, "no schedule"},
		{"swat_intake_delete", arguments{"id": "nightly"}, "no schedule"},
		{"openswarm_workflow_run", arguments{"workflow": "../x", "task": "x", "project": "app"}, "no workflow"},
		{"openswarm_show", arguments{"id": "T9"}, "no task T9"},
		{"openswarm_task_add", arguments{"title": "x", "project": "other"}, "name one of the projects: app"},
	} {
		c.fails(bad.tool, bad.args, bad.want)
	}
	equal(w, "the tasks", len(w.tasks()), 0)
	w.set("operations", "{marketplaec: ~/market}")
	c.fails("swat_dispatch", arguments{"brief": "x"}, "did you mean marketplace?")
}

func TestOperationsAreCountedFilteredAndPaged(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{})
	c := w.connect("--mcp-only")
	first, second, third := c.dispatch("One", "research"), c.dispatch("Two", ""), c.dispatch("Three", "")
	equal(w, "the cancel", c.call("swat_cancel", arguments{"operation_id": first}), "operation "+first+" cancelled")
	cancelled := c.await(first, squad.Failed)
	equal(w, "its failure", cancelled.FailureReason, squad.CancelledByUser)

	for want, args := range map[string]arguments{
		first + third + second: {"limit": -1, "since": cancelled.FailedAt.Add(-time.Second)},
		third + second:         {"since": cancelled.FailedAt},
		first:                  {"status": "failed"},
		second:                 {"status": "queued", "offset": 1},
		third:                  {"limit": 1, "offset": 1},
		"":                     {"offset": 9},
	} {
		found, got := c.operations(args), ""
		for _, o := range found.Operations {
			got += o.ID
		}
		equal(w, fmt.Sprint(args), got, want)
		equal(w, "the counts", fmt.Sprint(found.Counts), "map[active:0 classifying:0 completed:0 failed:1 queued:2]")
	}
	equal(w, "those on the command line", len(decode[squads.Operations](w, w.cli("squad", "ops", "--json", "--limit", "2")).Operations), 2)
	equal(w, "the exit status", c.leave(), 0)
	w.expectCalls("")
	equal(w, "the notifications", w.dir.Read("desktop"), "")
}

func TestAClientManagesSquads(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{})
	market := fakerepo.New(t, triageFiles)
	w.set("operations", fmt.Sprintf("{marketplace: 'file://%s#main'}", market.Dir))
	c := w.connect()
	equal(w, "the offer", fmt.Sprint(decode[[]squad.Offer](w, c.call("swat_squad_browse", nil))), "[{triage Reads logs: finds the cause false}]")
	w.contains(c.call("swat_squad_install", arguments{"squad": "triage"}), `squad "triage" installed successfully`, market.Git("rev-parse", "HEAD"),
		`Hook of sop, under copilot, on preToolUse: ".github/hooks/sop.sh"`, "LOG_TOKEN", "squads.triage",
		`- skill "notes" requires setup: `+w.dir.Dir+"/.openswarm/blueprints/skills/notes/references/SETUP.md")
	w.contains(c.call("swat_squads", nil), `"name": "triage"`, `"name": "research"`)
	w.contains(w.cli("squad", "browse"), "triage  yes")

	market.Commit(files{"skills/notes/SKILL.md": "---\ndescription: Keeps notes\n---\nWrite it down twice.\n"})
	w.contains(c.call("swat_squad_update", arguments{"squad": "triage"}), `squad "triage" updated to latest version`)
	w.contains(w.cli("squad", "list"), market.Git("rev-parse", "--short=12", "HEAD"))
	id := c.dispatch("Why did it crash?", "triage")
	c.await(id, squad.Completed)
	w.contains(w.inFolder(id, ".agents/skills/notes/SKILL.md"), "twice")

	w.waitFor("its driver to let go", func() bool {
		_, failed := c.try("swat_squad_uninstall", arguments{"squad": "triage", "purge": true})
		return !failed
	})
	equal(w, "what is left", w.inFolder(id, "report.html")+fmt.Sprint(c.operations(nil).Operations), "[]")
	w.contains(c.call("swat_squad_uninstall", arguments{"squad": "research"}), `squad "research" uninstalled`)
	w.cli("squad", "uninstall", "code-review")
	equal(w, "the squads", c.call("swat_squads", nil), "no squads installed")
	w.contains(w.cli("squad", "install", "research"), "From: built-in")
	w.contains(w.cli("squad", "update", "research"), "Updated research")
	equal(w, "the new manifest", w.cli("squad", "new", "mine"), w.dir.Dir+"/.openswarm/blueprints/squads/mine/MANIFEST.md")
	w.operate(squad.Completed, "Try it", "--squad", "mine")
	w.fails(2, []string{"squad", "new", "../x"}, "not a usable name")
}

func TestATaskFromAClientNeedsApprovalAndNoToolGivesIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	resting := w.cli("task", "add", "Wait for the daemon")
	w.cli("approve", resting)
	c := w.connect()
	var names []string
	for tool, err := range c.session.Tools(t.Context(), nil) {
		w.check(err)
		names = append(names, strings.TrimPrefix(tool.Name, "swat_"))
	}
	equal(w, "the tools", strings.Join(names, " "), "openswarm_limits openswarm_report openswarm_show openswarm_steer openswarm_task_add openswarm_tasks "+
		"openswarm_workflow_run cancel dispatch intake_create intake_delete intake_list notify ops schedule_create schedule_delete schedules "+
		"squad_browse squad_install squad_uninstall squad_update squads")

	added := decode[task.Task](w, c.call("openswarm_task_add", arguments{"title": "Fix the answer", "body": "It is 42."}))
	byWorkflow := decode[task.Task](w, c.call("openswarm_workflow_run", arguments{"workflow": "bug-fix", "task": "Fix it", "project": "app"}))
	equal(w, "the statuses", fmt.Sprint(added.Status, byWorkflow.Status, byWorkflow.Workflow), "awaiting_approvalawaiting_approvalbug-fix")
	c.call("openswarm_steer", arguments{"id": added.ID, "text": "Use digits."})
	c.fails("openswarm_report", arguments{"id": added.ID}, "no report yet", "approve "+added.ID)
	c.fails("swat_cancel", arguments{"operation_id": added.ID}, "no operation")
	equal(w, "the tasks that wait", len(decode[[]task.Task](w, c.call("openswarm_tasks", arguments{"status": "awaiting_approval"}))), 2)

	w.cli("approve", added.ID)
	done := w.await(added.ID, task.Succeeded, "")
	w.contains(w.prompt("worker", 1), "Use digits.")
	w.contains(c.call("openswarm_report", arguments{"id": added.ID}), "Changed the answer to 42.", done.Branch)
	equal(w, "its body", decode[control.Detail](w, c.call("openswarm_show", arguments{"id": added.ID})).Body, "It is 42.")
	equal(w, "the limits", c.call("openswarm_limits", nil), w.cli("limits", "--json"))
	equal(w, "the task that did not come over MCP", w.show(resting).Status, task.Queued)
}

func TestALongReportComesInPages(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{operator: `claim completed; yes é | head -n 25000 >report.html; echo End >>report.html`})
	id := w.operate(squad.Completed, "Say much", "--squad", "research").ID
	c := w.connect("--mcp-only")
	w.contains(c.call("openswarm_report", arguments{"id": id}), "offset 40000")
	equal(w, "the rest", c.call("openswarm_report", arguments{"id": id, "offset": 40000}), strings.Repeat("é\n", 5000)+"End\n")
	c.fails("openswarm_report", arguments{"id": id, "offset": 60000}, "50004 characters")
}
