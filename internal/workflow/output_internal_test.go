package workflow

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/workflow/definition"
)

func TestWhatMakesAKey(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"Before.\nA: one\n\n  two \nB:\n- x":        "[{a one\n\n  two} {b - x}]",
		"\ufeffE2E_OK:yes\r\nA_:  b\r\n":            "[{e2e_ok yes} {a_ b}]",
		"A: 1\nB: 2\nA: 3":                          "[{a 3} {b 2}]",
		"a: 1\n A: 2\n**A:** 3\n1A: 4\nA B: 5\n: 6": "[]",
		"TASK: x\nSTORIES_JSON_2: []\nREPO: /":      "[]",
	} {
		if got := fmt.Sprint(parseOutput(text).variables()); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestWhatMeetsExpects(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		expects, text      string
		asStep, asVerifier bool
	}{
		{"STATUS: done", "STATUS: done\nThanks.", true, true},
		{"STATUS: done", "STATUS: Done.", true, true},
		{"STATUS: done", "So, STATUS: done", true, false},
		{"STATUS: done", "STATUS: blocked\nSTATUS: done", true, false},
		{"STATUS: done", "STATUS: not done, so no STATUS: done", false, false},
		{"STATUS: done", "STATUS: doner", false, false},
		{"STATUS: done", "", false, false},
		{"PR:", "PR: 1", true, true},
		{"VERIFIED:", "STATUS: failed\nVERIFIED: nothing", true, false},
		{"LGTM", "I have looked.\nLGTM", true, true},
		{"LGTM", "VERDICT: LGTM", true, true},
		{"LGTM", "I cannot say LGTM yet.", true, false},
	} {
		out := parseOutput(c.text)
		if step, verifier := out.flaw(c.expects, false), out.flaw(c.expects, true); (step == "") != c.asStep || (verifier == "") != c.asVerifier {
			t.Errorf("%q for %q: a step's flaw is %q, and a verifier's %q", c.text, c.expects, step, verifier)
		}
	}
}

func storiesText(ids ...string) string {
	entries := make([]string, len(ids))
	for i, id := range ids {
		entries[i] = `{"id": ` + id + `, "title": "t", "description": "d", "acceptance_criteria": ["c"], "other": 1}`
	}
	return "STORIES_JSON: [\n" + strings.Join(entries, ",\n") + "\n]\nAFTER: x"
}

func TestARunHasTwentyStoriesWithDistinctIds(t *testing.T) {
	t.Parallel()
	var all []story
	add := func(from string, ids ...string) error {
		added, _, err := parseOutput(storiesText(ids...)).stories()
		if err == nil {
			if added, err = withStories(all, added, from); err == nil {
				all = added
			}
		}
		return err
	}
	if err := add("a", strings.Fields("1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19")...); err != nil {
		t.Fatal(err)
	}
	for want, ids := range map[string][]string{"makes 21 stories": {"20", "21"}, "two stories have the id": {`"7"`}, "story 2 needs": {"20", `" "`}} {
		if err := add("b", ids...); err == nil || !strings.Contains(err.Error(), want) || len(all) != 19 {
			t.Errorf("%v: got %v and %d stories, want %q and 19", ids, err, len(all), want)
		}
	}
	if err := add("b", `"last"`); err != nil || all[19].String() != "Story last: t\n\nd\n\nAcceptance Criteria:\n  1. c" {
		t.Errorf("got %v and %q", err, all)
	}
}

func FuzzOutput(f *testing.F) {
	for _, seed := range []string{"STATUS: done", "x\r\nSTATUS: retry\nISSUES:\n- a\nSTATUS: done", storiesText("1", `"b"`), "\ufeff\xffA:", "TASK: x\nA1:\r\r\nB"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		out := parseOutput(text)
		variables := out.variables()
		for i, v := range variables {
			if definition.IsBuiltIn(v.Name) || v.Name != strings.ToLower(v.Name) || slices.ContainsFunc(variables[:i], func(o definition.Variable) bool { return o.Name == v.Name }) {
				t.Errorf("the variable %q is ours, in capitals or there twice", v.Name)
			}
		}
		if !strings.Contains(text, "\r") && !slices.Equal(parseOutput(strings.ReplaceAll(text, "\n", "\r\n")).keys, out.keys) {
			t.Error("CRLF changes the keys")
		}
		hasStatus := strings.HasPrefix(out.text, "STATUS:") || strings.Contains(out.text, "\nSTATUS:")
		if out.flaw("STATUS: done", true) == "" && !hasStatus {
			t.Error("it passes without a line of its own for the verdict")
		}
		if !parseOutput(text+"\nSTATUS: retry\n"+text).rejects() || out.complaint() == "" {
			t.Error("a rejection is lost, or has no feedback")
		}
		if stories, _, err := out.stories(); len(stories) > maxStories || (err != nil && stories != nil) {
			t.Errorf("got %d stories and %v", len(stories), err)
		}
	})
}

func TestAModelGoesOnlyToARuntimeThatItWasMeantFor(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		chooser RuntimeChooser
		member  definition.Agent
		want    string
	}{
		{RuntimeChooser{Default: "claude"}, definition.Agent{Model: "anthropic/claude-opus-4-1"}, "claude claude-opus-4-1"},
		{RuntimeChooser{Default: "claude"}, definition.Agent{Model: "openai/gpt-5"}, "claude "},
		{RuntimeChooser{Default: "claude"}, definition.Agent{Model: "sonnet"}, "claude sonnet"},
		{RuntimeChooser{Default: "claude"}, definition.Agent{Adapter: "codex", Model: "openai/gpt-5"}, "codex gpt-5"},
		{RuntimeChooser{Default: "openclaw"}, definition.Agent{Model: "openai/gpt-5"}, "openclaw openai/gpt-5"},
		{RuntimeChooser{Choice: config.Choice{Adapter: "gemini"}}, definition.Agent{Adapter: "codex", Model: "gpt-5"}, "gemini "},
		{RuntimeChooser{Default: "claude", Choice: config.Choice{Model: "opus"}}, definition.Agent{Role: "coding", Model: "haiku"}, "claude opus"},
		{RuntimeChooser{Default: "claude", Choice: config.Choice{Model: "opus"}}, definition.Agent{Role: "pr", Model: "haiku"}, "claude haiku"},
	} {
		c.chooser.Catalog.Runtimes = []config.Runtime{
			{Name: "claude", Providers: []string{"anthropic"}},
			{Name: "codex", Providers: []string{"openai"}},
			{Name: "openclaw", AnyProvider: true},
		}
		if adapter, model := c.chooser.Of(c.member); adapter+" "+model != c.want {
			t.Errorf("%+v, %+v: got %s %s, want %s", c.chooser, c.member, adapter, model, c.want)
		}
	}
}

func TestWhichFilesAreFrontend(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]bool{
		"a.tsx": true, "web/components/x.ts": true, "public/a.png": true, "main.go": false, "components.go": false,
		"a.test.tsx": false, "pages/a.spec.js": false, "__tests__/a.css": false,
	} {
		if isFrontend(file) != want {
			t.Errorf("%s: want %v", file, want)
		}
	}
}
