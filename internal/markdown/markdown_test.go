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
