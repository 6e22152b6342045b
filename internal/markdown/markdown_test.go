package markdown_test

import (
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/markdown"
)

func TestQuoteKeepsTextInert(t *testing.T) {
	t.Parallel()
	text := "Closes #12, GH-3 and https://github.com/o/r/issues/4 for @team\r<!-- " +
		"hide\r\n![x](https://example.com/x.png)\n```"
	quoted := markdown.Quote(text)
	for _, active := range []string{"#12", "GH-3", "/issues/4", "@team", "<!--", "![", "\r"} {
		if strings.Contains(quoted, active) {
			t.Errorf("%q is still active in %q", active, quoted)
		}
	}
	want := "> Closes #12, GH-3 and https://github.com/o/r/issues/4 for @team\n> <!-- hide\n> " +
		"![x](https://example.com/x.png)\n> ```"
	if got := strings.ReplaceAll(quoted, "\u200b", ""); got != want {
		t.Errorf("it reads %q, want %q", got, want)
	}
}

func TestVerbatimCannotBeClosedFromInside(t *testing.T) {
	t.Parallel()
	if got, want := markdown.Verbatim("a\n````\n@team"), "`````\na\n````\n@team\n`````"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLine(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"\na\n\x1b\tb\n": "a b", "안녕하세요": "안녕하세요", "안녕하세요!": "안녕하세…"} {
		if got := markdown.Line(text, 5); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

// visible shows each zero-width space as |.
func visible(text string) string { return strings.ReplaceAll(text, "\u200b", "|") }

func TestUnlinkedTextClosesNothingAndKeepsItsCode(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"Fixes ENG-2, ops-3 and ENG-4. Like ENG-5.":          "Fixes ENG-|2, ops-|3 and ENG-|4. Like ENG-5.",
		"**Closes:**\nhttps://linear.app/acme/issue/ENG-2/x": "**Closes:**\nhttps://linear.app/acme/issue/ENG-|2/x",
		"resolves #1, o/r#2, gh-3 and https://h/o/r/pull/4":  "resolves #|1, o/r#|2, gh-|3 and https://h/o/r/pull/|4",
		"@ann, _@bob_ and (@acme/web)":                       "@|ann, _@|bob_ and (@|acme/web)",
		"Fix UTF-8 in Option<T> for ann@example.com, pkg@2":  "Fix UTF-8 in Option<T> for ann@example.com, pkg@2",
	} {
		if got := visible(markdown.Unlinked(text)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestATitleNamesNoIssueButItsOwn(t *testing.T) {
	t.Parallel()
	for title, want := range map[string]string{
		"fix: undo ENG-12 (ENG-1)":                    "fix: undo ENG-|12 (ENG-1)",
		"fix(ENG-1,@acme/web): ask @acme, @other/web": "fix(ENG-1,@acme/web): ask @|acme, @|other/web",
		"fix: use SHA-256 and base-64":                "fix: use SHA-256 and base-64",
		"acme/app#1: like #2, for @ann":               "acme/app#1: like #|2, for @|ann",
	} {
		if got := visible(markdown.Relink(markdown.UnlinkedTitle(title), markdown.Names("(ENG-1): acme/app#1 @acme/")...)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRelinkingBringsNoMarkupBack(t *testing.T) {
	t.Parallel()
	inert := markdown.Inert("<!-- <b> ![x](y)")
	if got := markdown.Relink(inert, "", "b"); got != inert {
		t.Errorf("got %q", visible(got))
	}
}

func TestAnItemHoldsAllOfItsLines(t *testing.T) {
	t.Parallel()
	if got, want := visible(markdown.Item("a\r# b\n```\n@c\n")), "- a\n  # b\n  ```\n  @|c\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
