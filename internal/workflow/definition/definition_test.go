package definition_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/workflow/definition"
)

const sound = `id: team
agents:
  - id: dev
    role: coding
    workspace:
      files:
        AGENTS.md: a.md
steps:
  - id: build
    agent: dev
    input: |
      Do {{task}}
      well.
  - id: check
    agent: dev
    input: Check.
    on_fail: {retry_step: build}
`

// load reads text as flows/team/workflow.yml, in a home that has files all around it.
func load(t *testing.T, text string) (definition.Loaded, error) {
	t.Helper()
	home := fakerepo.At(t, fakerepo.TempDir(t))
	home.Write(fakerepo.Files{
		"flows/team/workflow.yml": text, "flows/team/a.md": "Mine.", "flows/other/tool.sh": "Beside.",
		"flows/.ssh/id": "Hidden.",
		"notes.md":      "Far.", "secret.txt": "Far.",
	})
	if err := os.Symlink("../../secret.txt", filepath.Join(home.Dir, "flows/team/link.md")); err != nil {
		t.Fatal(err)
	}
	return definition.Folder{Dir: filepath.Join(home.Dir, "flows/team"), UserHome: home.Dir}.Load()
}

func mustLoad(t *testing.T, text string) definition.Loaded {
	t.Helper()
	loaded, err := load(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func with(old, replacement string) string { return strings.Replace(sound, old, replacement, 1) }

func TestWhatIsRefusedAndWhere(t *testing.T) {
	t.Parallel()
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x, x, x, x, x, x, x, x]\n")
	for i := range 12 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for text, want := range map[string]string{
		with("agent: dev", "agent: devs"):     `:10: agent: there is no agent "devs"`,
		with("coding", "hacking"):             `:4: role: there is no role "hacking"`,
		with("role: coding", "adapter: clod"): `:4: adapter: there is no adapter "clod"`,
		with("role: coding", "timeoutSeconds: 0"): ":4: timeoutSeconds: " +
			"want a number of seconds above 0",
		with("retry_step: build", "retry_step: no"):                    `:17: retry_step: there is no step "no"`,
		with("id: check", "id: build"):                                 `:14: id: there already is a step "build"`,
		with("id: team", "id: ../team"):                                ":1: id: \"../team\" is no usable id",
		with("input: Check.", "input: ' '"):                            ":16: input: missing",
		with("input: Check.", "input: {{task}}"):                       ":16: input: want text; put quotes",
		with("input: Check.", "run: ls"):                               ":16: run: a step has an agent or a command",
		with("input: Check.", "agent: dev"):                            ":16: agent: this key is also on line 15",
		with("    role", "\trole"):                                     "indent with spaces",
		with("a.md", "b.md"):                                           ":7: AGENTS.md: there is no file b.md",
		with("a.md", "../../secret.txt"):                               "only Markdown files",
		with("a.md", "link.md"):                                        "only Markdown files",
		with("a.md", "../.ssh/id"):                                     "only Markdown files",
		with("a.md", "../other"):                                       "only Markdown files",
		with("AGENTS.md", "../AGENTS.md"):                              ":7: ../AGENTS.md: this destination leads out",
		with("AGENTS.md", "/etc/AGENTS.md"):                            "this destination leads out",
		with("files:", "baseDir: ../x\n      files:"):                  ":6: baseDir: \"../x\" leads out",
		with("files:", "skills: [..]\n      files:"):                   "is no usable id",
		with("input: |", "on_fail: {retry_step: check}\n    input: |"): "check comes later",
		with("input: |",
			"type: loop\n    loop: {verifyEach: true, verifyStep: x}\n    input: |"): `verifyStep: there is no step "x"`,
		"":                                  "want the keys id, agents and steps",
		"id: x\nsteps: []":                  ":2: steps: want at least one",
		sound + strings.Repeat("#", 1<<20):  "over the limit of 1 MiB",
		sound + bomb.String():               "with its aliases written out",
		sound + "loop: &self {self: *self}": "with its aliases written out",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q, for:\n%.600s", err, want, text)
		}
	}
}

func TestWhatAntfarmToleratesLoadsWithAWarningAtMost(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		sound + "version: 1.2-beta\ncontext: {n: 1, list: [a], none: }": "",
		with("{{task}}", "{{Colour}}") + "context: {colour: red}":       "",
		with("well.", "{{colour}}"):                                     "13: input: nothing sets {{colour}}",
		with("well.", "{{current_story}}"):                              "13: input: nothing sets {{current_story}}",
		with("well.", "{{ task }}"):                                     "13: input: {{ task }} stays as it is",
		sound + "dxscription: x":                                        "unknown key, ignored; did you mean description?",
		sound + "colour: red":                                           "18: colour: unknown key, ignored",
		sound + "cron: {interval_ms: 5}":                                "18: cron: ignored",
		sound + "context: {task: mine}":                                 "18: task: ignored",
		sound + "notifications: {url: 'http://example.com'}":            "18: url: ignored: plain http",
		sound + "  - {id: sh, run: 'echo {{task}}'}":                    `18: run: {{task}} is not filled in, since a command gets its variables in the environment; write "$WORKFLOW_TASK"`,
		with("{retry_step: build}", "escalate"):                         "17: on_fail: ignored",
		with("files:", "skills: [agent-browser]\n      files:"):         "6: skills: the skill agent-browser is not",
		with("input: Check.",
			"input: x\n    type: loop"): "17: type: no earlier step asks for STORIES_JSON",
	} {
		warnings := mustLoad(t, text).Warnings
		if got := fmt.Sprint(warnings); len(warnings) != min(len(want), 1) || !strings.Contains(got, want) {
			t.Errorf("got %s, want %q, for:\n%s", got, want, text)
		}
	}
}

func TestSourcesOutsideTheFolderAreListedAndTheSharedPersonasStandIn(t *testing.T) {
	t.Parallel()
	loaded := mustLoad(t,
		with("a.md", "../../agents/shared/verifier/AGENTS.md\n        SOUL.md: ../../notes.md\n        bin/tool: "+
			"../other/tool.sh"))
	dev := loaded.Agents[0]
	if !strings.HasPrefix(dev.Persona(), "Far.\n\n# Verifying") || fmt.Sprint(dev.Reading()) != "[bin/tool]" {
		t.Errorf("got the persona %q and the reading %q", dev.Persona(), dev.Reading())
	}
	if len(loaded.Outside) != 2 || filepath.Base(loaded.Outside[0]) != "notes.md" ||
		filepath.Base(loaded.Outside[1]) != "tool.sh" {
		t.Errorf("got %q as outside", loaded.Outside)
	}
}

func TestAFileLoadsAlikeHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sound)
	want := mustLoad(t, sound).Workflow
	for name, text := range map[string]string{
		"BOM": "\ufeff" + sound, "CRLF": strings.ReplaceAll(sound, "\n", "\r\n"), "UTF-16": wide,
		"markers": "---\n" + sound + "...\n",
		"merged":  "base: &base {agent: dev}\n" + strings.ReplaceAll(sound, "agent: dev", "<<: *base"),
	} {
		if got := mustLoad(t, text).Workflow; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestAVerifierWithoutRetriesOfItsOwnHasItsLoops(t *testing.T) {
	t.Parallel()
	loop := with("input: |",
		"type: loop\n    max_retries: 5\n    loop: {verify_each: true, verify_step: check}\n    input: |")
	for text, want := range map[string]int{sound: 2, loop: 5, loop + "    max_retries: 0": 0} {
		if got := mustLoad(t, text).Steps[1].MaxRetries; got != want {
			t.Errorf("got %d retries, want %d, for:\n%s", got, want, text)
		}
	}
}

func TestTheIdDecidesTheRoleAndTheRoleTheTimeout(t *testing.T) {
	t.Parallel()
	var got []string
	for _, member := range mustLoad(t,
		"id: x\nsteps: [{id: a, run: ls}]\nagents: [{id: Bug-Triager}, {id: verifier-tester}, {id: tester}, {id: "+
			"scanner}, {id: pr}, {id: prose}, {id: planner, role: coding, timeoutSeconds: 90}]").Agents {
		got = append(got,
			fmt.Sprint(member.Role, " ", member.Timeout.Minutes(), member.Role.Edits(), member.Role.Searches()))
	}
	const want = "analysis 20 false false,verification 20 false false,testing 30 false true,scanning 20 false " +
		"true,pr 20 false false,coding 30 true false,coding 1.5 true false"
	if strings.Join(got, ",") != want {
		t.Errorf("got %q", got)
	}
}

func TestTheShippedWorkflowsDrawNoWarningAndSurviveStorage(t *testing.T) {
	t.Parallel()
	for _, id := range definition.ShippedIDs() {
		loaded, err := definition.Shipped(id)
		if err != nil || len(loaded.Warnings) > 0 || loaded.ID != id {
			t.Fatalf("%s: %v, %v", id, err, loaded.Warnings)
		}
		stored, _ := loaded.Encode()
		if back, err := definition.Decode(stored); err != nil || !reflect.DeepEqual(back, loaded.Workflow) {
			t.Errorf("%s comes back as %+v: %v", id, back, err)
		}
	}
}
