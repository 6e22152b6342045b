package convention_test

import (
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/convention"
)

func TestTheStyleIsWhatMostSubjectsHave(t *testing.T) {
	t.Parallel()
	for subjects, want := range map[string]convention.Style{
		"fix(cart): add up; deps(api)!: drop Node 18; Release 1.0": {Conventional: true},
		"fix: Add up; feat: Sort; docs: API":                       {Conventional: true, Capitalised: true},
		"net/http: close; os: open; docs: mend":                    {},
		"fix: add up; Add up":                                      {},
	} {
		if got := convention.StyleOf(strings.Split(subjects, "; ")); got != want {
			t.Errorf("%q gave %+v, want %+v", subjects, got, want)
		}
	}
	if convention.StyleOf(nil).Conventional {
		t.Error("no history at all is conventional")
	}
}

func TestTheTypeComesFirstAndTheIssueStaysLinked(t *testing.T) {
	t.Parallel()
	plain, conventional := convention.Style{}, convention.Style{Conventional: true}
	for _, c := range []struct {
		style       convention.Style
		isFix       bool
		words, want string
	}{
		{plain, true, "Add up the cart", "ENG-1: Add up the cart"},
		{plain, true, "ENG-1: Add up the cart", "ENG-1: Add up the cart"},
		{plain, true, "ENG-12 is wrong", "ENG-1: ENG-12 is wrong"},
		{plain, true, "fix(cart): add up", "fix(cart): add up (ENG-1)"},
		{plain, true, "[ENG-1] feat!: add up (ENG-1)", "feat!: add up (ENG-1)"},
		{conventional, true, "The total is wrong.", "fix: the total is wrong (ENG-1)"},
		{conventional, false, "Fix CI: lint", "fix: CI: lint (ENG-1)"},
		{conventional, false, "Fix: Add up", "fix: add up (ENG-1)"},
		{conventional, false, "Add ISO weeks", "feat: add ISO weeks (ENG-1)"},
		{conventional, false, "GetIP takes nil", "feat: GetIP takes nil (ENG-1)"},
		{conventional, false, "Document the cart", "docs: document the cart (ENG-1)"},
		{conventional, false, "deps: raise Go", "deps: raise Go (ENG-1)"},
		{convention.Style{Conventional: true, Capitalised: true}, true, "Add up", "fix: Add up (ENG-1)"},
		{conventional, true, strings.Repeat("é", 99), "fix: " + strings.Repeat("é", 58) + "… (ENG-1)"},
	} {
		subject := c.style.Subject(convention.WithoutID(c.words, "ENG-1"), c.isFix)
		if got := convention.Title(convention.TitlePattern(subject), "ENG-1", subject, 72); got != c.want {
			t.Errorf("%q gave %q, want %q", c.words, got, c.want)
		}
	}
	if got := convention.Title("[{id}] {title}", "ENG-1", "Print {id}", 72); got != "[ENG-1] Print {id}" {
		t.Errorf("got %q", got)
	}
}

func TestAnAgentLeavesAloneTheLabelsThatGrantOrHold(t *testing.T) {
	t.Parallel()
	for _, label := range []string{
		"automerge", "do-not-merge/hold", "Approved", "lgtm", "safe to test", "ok-to-test", "deploy: prod", "skip-ci",
		"swarm:fix", "on hold", "WIP", "needs-review",
	} {
		if convention.MayBeSetByAgent(label) {
			t.Errorf("an agent may set %q", label)
		}
	}
	for _, label := range []string{"bug", "kind/feature", "semver:patch", "no-changelog", "threshold"} {
		if !convention.MayBeSetByAgent(label) {
			t.Errorf("an agent may not set %q", label)
		}
	}
}
