package e2e_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/control/squads"
	"github.com/openswarm/openswarm/internal/squad"
)

func TestImportTakesOverFromSWATAndChangesNothingThere(t *testing.T) {
	t.Parallel()
	w := newSquadWorld(t, squadScript{})
	w.fails(2, []string{"squad", "import"}, ".swat has nothing of SWAT's")
	const done, unreported, broken, unclassified = "20260401-0000000a", "20260402-0000000b", "20260403-0000000c", "20260404-0000000d"
	w.dir.Write(under(".swat/blueprints", triageFiles))
	w.dir.Write(under(".swat", files{
		"blueprints/squads/_framework/PROTOCOL.md": "Theirs.",
		"blueprints/squads/research/MANIFEST.md":   "Theirs.", "blueprints/squads/code-review/MANIFEST.md": "Theirs.",
		"blueprints/mcps/swat.json": `{"type": "stdio", "command": "swat", "args": ["--mcp-only"]}`,
		"schedules/0000aaaa.json":   `{"id": "0000aaaa", "brief": "Old", "cron": "0 9 * * 1", "timezone": "Europe/Berlin", "enabled": false, "created_at": "2026-01-01T00:00:00Z"}`,
		"intake/0000bbbb.json":      `{"type": "recurring", "id": "0000bbbb", "brief": "New", "cron": "` + aYearly() + `", "timezone": "UTC", "enabled": true, "next_run": "2026-01-01T00:00:00Z"}`,
		"intake/0000cccc.json":      `{"type": "immediate", "id": "0000cccc", "brief": "Once", "operation_id": "` + done + `"}`,
		"intake/0000dddd.json":      `{"type": "recurring", "brief": "Bad", "cron": "often"}`,
		"squads/triage/operations/" + done + "/OPERATION.md": strings.ReplaceAll("---\noperation_id: "+done+"\nstatus: completed # by the agent\npid:\nsummary: It was the disk.\n"+
			"created_at: 2026-04-01T09:00:00Z\ncompleted_at: 2026-04-01T09:30:00Z\n---\n# Why did it crash?\n\n## Assignment\nSee the log.\n", "\n", "\r\n"),
		"squads/triage/operations/" + done + "/report.html":                 "<p>The disk.</p>",
		"squads/triage/operations/" + unreported + "/OPERATION.md":          "---\nstatus: completed\nreferences:\n  - {type: operation, value: ../" + done + "/}\n---\n# Again\n",
		"squads/triage/operations/" + broken + "/OPERATION.md":              "---\nstatus: [",
		"squads/_unclassified/operations/" + unclassified + "/OPERATION.md": "---\nstatus: queued\n---\n# Later\n",
	}))
	theirs := func() (state string) {
		w.check(fs.WalkDir(os.DirFS(w.dir.Dir), ".swat", func(name string, entry fs.DirEntry, _ error) error {
			info, err := entry.Info()
			state += fmt.Sprintln(name, info.Mode(), info.Size(), info.ModTime())
			return err
		}))
		return state
	}
	before := theirs()
	const library = ".openswarm/blueprints/squads/"
	w.cli("squad", "list")
	w.dir.Write(files{library + "research/MANIFEST.md": "Mine."})

	w.fails(1, []string{"squad", "import"}, "servers: 4; schedules: 2; operations: 4", "squads/research", `the schedule 0000dddd: "often"`)
	again := decode[squads.Imported](w, w.try("squad", "import", "--json", "--from", w.dir.Dir+"/.swat").stdout)
	equal(w, "a second import", fmt.Sprint(again.Blueprints, again.Schedules, again.Operations, again.Present), "[] [] 0 11")
	equal(w, "a shipped squad that was edited, and one that was not", w.dir.Read(library+"research/MANIFEST.md")+w.dir.Read(library+"code-review/MANIFEST.md"), "Mine.Theirs.")
	equal(w, "SWAT's files", theirs(), before)

	c := w.connect()
	schedules := decode[[]squad.Schedule](w, c.call("swat_schedules", nil))
	equal(w, "the schedules", fmt.Sprint(schedules[0].Brief, schedules[0].Enabled, schedules[1].Brief, schedules[1].Enabled, schedules[1].Timezone), "NewtrueOldfalseEurope/Berlin")
	var history []string
	for _, o := range c.operations(nil).Operations {
		history = append(history, fmt.Sprint(o.Brief, "/", o.Squad, "/", o.Status, "/", o.Referenced()))
	}
	equal(w, "the history", strings.Join(history, " "),
		"Later//failed/[] Operation "+broken+"/triage/failed/[] Again/triage/failed/["+done+"] Why did it crash?/triage/completed/[]")
	equal(w, "the old report", c.call("openswarm_report", arguments{"id": done}), "<p>The disk.</p>")

	w.check(os.RemoveAll(w.dir.Dir + "/.openswarm/operations/" + done))
	next := c.await(c.dispatch("And now?", "triage"), squad.Completed)
	equal(w, "what a new operation refers to", w.inFolder(next.ID, next.References[0].Value+"report.html"), "<p>The disk.</p>")
	w.cli("retry", unclassified)
	c.await(unclassified, squad.Completed)
}
