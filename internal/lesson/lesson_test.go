package lesson_test

import (
	"fmt"
	"testing"

	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/redact"
)

func TestATextIsOneVisibleLineWithoutSecrets(t *testing.T) {
	t.Parallel()
	secrets := redact.New("the-secret-value")
	for text, want := range map[string]string{
		"\ufeffUse\r\n\ttabs. ":           "Use tabs.",
		"a\U000E0041\u202e\x1b\ufe0fb":    "ab",
		"Send the-secret\u200b-value too": "Send [redacted] too",
	} {
		if got, err := lesson.CleanText(secrets, text); got != want || err != nil {
			t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestOnlyTheSameRuleIsADuplicate(t *testing.T) {
	t.Parallel()
	for pair, want := range map[[2]string]bool{
		{"Never use the `sum` helper.", "Don’t use sum helper"}: true,
		{"Use tabs.", "Never use tabs."}:                        false,
		{"Use pnpm, not npm.", "Use npm, not pnpm."}:            false,
		{"Compare with ===.", "Compare with ==."}:               false,
	} {
		if got := (lesson.Lesson{Text: pair[0]}).SaysTheSame(lesson.Lesson{Text: pair[1]}); got != want {
			t.Errorf("%q: got %t, want %t", pair, got, want)
		}
	}
}

func TestAProposalNeverWidensAnAcceptedLesson(t *testing.T) {
	t.Parallel()
	in := func(pull string, paths ...string) lesson.Lesson {
		return lesson.Lesson{Number: 1, Revision: 1, Text: "Use tabs.", Paths: paths, Sources: []lesson.Source{{Pull: pull}}}
	}
	proposed, accepted := in("#1", "src/"), in("#1", "src/")
	accepted.AcceptedBy = "Ann"
	for _, c := range []struct {
		known, proposal lesson.Lesson
		want            string
	}{
		{accepted, in("#2", "src/api/a.go"), "L1 [src/] 2"},
		{accepted, in("#2", "docs/"), "apart"},
		{accepted, in("#2"), "apart"},
		{proposed, in("#2", "docs/"), "L1.2 [src/ docs/] 2"},
		{proposed, in("#1"), "L1.2 [] 1"},
	} {
		got := "apart"
		if lesson.Twin([]lesson.Lesson{c.known}, c.proposal) == 0 {
			c.known.Absorb(c.proposal)
			got = fmt.Sprint(c.known.Ref(), " ", c.known.Paths, " ", len(c.known.Sources))
		}
		if got != c.want {
			t.Errorf("%v into %+v: got %q, want %q", c.proposal.Paths, c.known, got, c.want)
		}
	}
}
