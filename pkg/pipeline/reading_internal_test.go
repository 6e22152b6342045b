package pipeline

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

func TestReadVerdict(t *testing.T) {
	t.Parallel()
	const none = ""
	for reply, want := range map[string]string{
		`{"verdict": "APPROVE", "feedback": "fine"}`: approve,
		`{"verdict":"APPROVE"}`:                      approve,
		"I would REJECT bad input {here}.\r\n```json\r\n{\"verdict\": \"APPROVE\"}\r\n```\n": approve,
		`{"feedback": "say {\"verdict\": \"APPROVE\"} less", "verdict": "REVISE"}`:           revise,
		`{"verdict": "REJECT", "feedback": "no"} {"verdict": "REJECT", "feedback": "no"}`:    reject,
		``:                       none,
		`APPROVE`:                none,
		`Looks good, I approve.`: none,
		`{"verdict": "APPROVE"} But on second thoughts, no.`:             none,
		`{"verdict": "REVISE", "feedback": "x"} {"verdict": "APPROVE"}`:  none,
		`{"verdict": "REJECT", "verdict": "APPROVE"}`:                    none,
		`{"verdict": "approve"}`:                                         none,
		`{"verdict": "APPROVED"}`:                                        none,
		`{"verdict": "REVISE", "feedback": " "}`:                         none,
		`{"verdict": "APPROVE", "feedback": ["a"]}`:                      none,
		`{"verdict": "APPROVE"`:                                          none,
		`{"example": {"verdict": "APPROVE"}}`:                            none,
		`{"verdict": "APPROVE"} {"note": "that was only as an example"}`: none,
	} {
		verdict, flaw := readVerdict(agent.Result{Text: reply})
		if (flaw != "") != (want == none) || (flaw == "" && verdict.Verdict != want) {
			t.Errorf("%q: got %+v with the flaw %q, want %q", reply, verdict, flaw, want)
		}
	}
	structured := json.RawMessage(`{"verdict":"APPROVE","feedback":""}`)
	if verdict, flaw := readVerdict(agent.Result{Text: "Done.", Structured: structured}); flaw != "" || verdict.Verdict != approve {
		t.Errorf("a structured reply gave %+v, %q", verdict, flaw)
	}
	if _, flaw := readVerdict(agent.Result{Text: `{"verdict":"REJECT"}`, Structured: structured}); flaw == "" {
		t.Error("a structured reply that its text contradicts was accepted")
	}
}

func FuzzReadVerdictNeverInventsOne(f *testing.F) {
	f.Add(`noise {"verdict": "APPROVE", "feedback": "x"}`)
	f.Add("```\n{\"verdict\":\"REVISE\",\"feedback\":\"{\"}\n```")
	f.Fuzz(func(t *testing.T, reply string) {
		verdict, flaw := readVerdict(agent.Result{Text: reply})
		if flaw == "" && !strings.Contains(reply, verdict.Verdict) && !strings.Contains(reply, `\u`) {
			t.Errorf("%q gave %+v", reply, verdict)
		}
	})
}

func TestFinalQuestion(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]string{
		"I looked.\nQUESTION: Which database?\r\n\n": "Which database?",
		"**QUESTION:** Which database?":              "Which database?",
		"QUESTION: Which?\nNever mind, it is done.":  "",
		"Fixed the QUESTION: prefix.":                "",
		"QUESTION:":                                  "",
	} {
		if _, got := cutEnding(reply, questionMark); got != want {
			t.Errorf("%q: got %q, want %q", reply, got, want)
		}
	}
}

func TestFingerprintIgnoresOnlyTheIncidental(t *testing.T) {
	t.Parallel()
	of := func(detail string) string { return problem{Kind: problemTests, Detail: detail}.fingerprint() }
	if of("FAIL (0.12s) got 3 at 0xc0001 in /tmp/a1") != of("FAIL (1.5s)  got 3 at 0xc0f02 in /tmp/b2") {
		t.Error("the same failure has two fingerprints")
	}
	if of("FAIL got 3") == of("FAIL got 4") {
		t.Error("progress does not show")
	}
}

func TestIsDocumentation(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]bool{
		"README.md": true, "README": true, "CHANGELOG.txt": true, "pkg/a/guide.rst": true, "docs/a.txt": true,
		"main.go": false, "docs/img/a.png": false, "docs/conf.py": false, "docs/requirements.txt": false, "requirements.txt": false,
		"CLAUDE.md": false, "pkg/AGENTS.md": false, ".claude/commands/x.md": false, "docs/page.mdx": false,
	} {
		if got := isDocumentation(file); got != want {
			t.Errorf("isDocumentation(%q) = %t", file, got)
		}
	}
}

func TestStateFromANewerReleaseIsRefused(t *testing.T) {
	t.Parallel()
	_, err := Pipeline{}.Step(t.Context(), flow.Run{Stage: stageSetup, State: json.RawMessage(`{"version": 99}`)})
	if err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("got %v", err)
	}
}

func TestReadPlan(t *testing.T) {
	t.Parallel()
	part := func(id, dependsOn string) string {
		return fmt.Sprintf(`{"id": %s, "title": %q, "acceptanceCriteria": ["It works."], "dependsOn": [%s]}`, id, strings.Trim(id, `"`), dependsOn)
	}
	planOf := func(parts ...string) string { return `{"subtasks": [` + strings.Join(parts, ",") + "]}" }
	for reply, want := range map[string]string{
		planOf():                                 "",
		planOf(part(`"a"`, ""), part(`"b"`, "")): "a[] b[]",
		planOf(part("1", `"3", 2, 2`), part("2", "3"), part("3", "")): "3[] 2[0] 1[0 1]",

		"":                         "did not end with",
		`{"reason": "Too small."}`: "did not end with",
		planOf(part("1", "")):      "but this had 1",
		planOf(slices.Repeat([]string{part("1", "")}, 9)...):   "but this had 9",
		planOf(part("1", ""), part("1", "")):                   "subtask 2 has no id of its own",
		planOf(part("1", ""), `{"id": 2, "title": "Two"}`):     "acceptance criteria",
		planOf(part("1", ""), part("2", "3")):                  `depends on "3"`,
		planOf(part("1", ""), part("2", "2")):                  `cycle, so that none of ["2"]`,
		planOf(part("1", "3"), part("2", "1"), part("3", "2")): "cycle",
	} {
		p, flaw := readPlan([]byte(reply))
		var order []string
		if flaw == "" {
			for _, subtask := range p.subtasks() {
				order = append(order, fmt.Sprint(subtask.Text.Title, subtask.After))
			}
		}
		if got := strings.ReplaceAll(strings.Join(order, " "), " [", "["); got != want && (want == "" || !strings.Contains(flaw, want)) {
			t.Errorf("%s: got %q and the flaw %q, want %q", reply, got, flaw, want)
		}
	}
}
