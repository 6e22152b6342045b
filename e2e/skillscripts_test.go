package e2e_test

import (
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/task"
)

func fromWindows(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }

func TestHookScriptsOfOneNameAllRun(t *testing.T) {
	t.Parallel()
	// The agent runs what the declarations name, as a runtime would.
	w := newSquadWorld(t, squadScript{operator: `sed -n 's/.*"bash": "\([^"]*\)".*/\1/p' .agents/hooks/*.json | sh -e; ` + completes})
	library := files{"squads/mine/MANIFEST.md": "---\nskills: [one, two]\n---\n"}
	for _, owner := range []string{"squads/mine", "skills/one", "skills/two"} {
		_, name, _ := strings.Cut(owner, "/")
		library = with(library, under(owner+"/hooks/command", files{
			"hooks.json":    `{"hooks": {"preToolUse": [{"bash": ".agents/hooks/scripts/check"}]}}`,
			"scripts/check": fromWindows("#!/bin/sh\n. \"${0%/*}/../name.sh\"\necho \"$name $(cat .agents/hooks/data.txt)\" >>hooked\n"),
			"name.sh":       fromWindows("name=" + name + "\n"),
			"data.txt":      name,
		}))
	}
	w.dir.Write(under(".openswarm/blueprints", with(library, files{"skills/one/SKILL.md": "One.", "skills/two/SKILL.md": "Two."})))
	hooked := w.inFolder(w.operate(squad.Completed, "Look", "--squad", "mine").ID, "hooked")
	equal(w, "the hooks that ran", strings.Count(hooked, "\n"), 3)
	w.contains(hooked, "mine mine\n", "one one\n", "two two\n")
}

func TestAWorkflowsScriptsRunThoughSavedOnWindows(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.dir.Write(under("flows/mine/skills/count", files{
		"SKILL.md": "Count.", "next": fromWindows("#!/bin/sh\n. \"${0%/*}/value.sh\"\necho $value\n"),
		"value.sh": fromWindows("value=42\n"),
	}))
	w.defineWith("agents: [{id: dev, workspace: {skills: [count]}}]", buildStep)
	w.team(team{"dev": `"$(sed -n 's|^  - \(.*\)/SKILL.md$|\1|p' "$prompt")/next" >answer.txt; ok`})
	equal(w, "the answer", w.repo.Git("show", w.follow("mine", task.Succeeded, "").Branch+":answer.txt"), "42")
}
