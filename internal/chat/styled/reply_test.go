package styled_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/openswarm/openswarm/internal/chat/styled"
)

// layOut streams pieces as a screen does, and returns all rows.
func layOut(width int, pieces ...string) []string {
	reply := styled.NewReply(styled.Span{Text: "A:"})
	var rows []string
	for _, piece := range pieces {
		reply.Add(piece)
		rows = append(rows, reply.TakeFinished(width)...)
	}
	return append(rows, reply.Unfinished(width)...)
}

func shown(width int, text string) string { return ansi.Strip(strings.Join(layOut(width, text), "\n")) }

func TestMarkdownIsLaidOut(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"line breaks stay", "\none\r\ntwo\n\nthree", "A: one\ntwo\n\nthree"},
		{"a heading", "# Title\ntext", "A:\nTitle\n\ntext"},
		{"lists", "3. one two three four five seven\n   - in\n3. next", "A:\n3. one two three four five\n   seven\n   • in\n4. next"},
		{"a loose list", "- a\n\n- b", "A:\n• a\n\n• b"},
		{"a quote", "> a\n>\n> b", "A:\n│ a\n│ \n│ b"},
		{"code", "```go\n\t*a* &amp;\n\n# b\n```", "A:\n  go\n      *a* &amp;\n  \n  # b"},
		{"escapes", "\\*a\\* &lt; \\&lt; `\\* &lt;`", "A: *a* < &lt; \\* &lt;"},
		{"HTML is text", "Vec<T> <!-- x -->", "A: Vec<T> <!-- x -->"},
		{"a link shows its address", "[a.com](//b.com 'c')", "A: a.com (//b.com c)"},
		{"an image", "![a](b) <http://c>", "A: Image: a (b) http://c"},
		{"a definition stays", "[a][1]\n\n[1]: b", "A: [a][1]\n\n[1]: b"},
		{
			"a table that must wrap", "a long heading here|b\n-|-\nx|one two three",
			"A:\n┌─────────────┬──────────────┐\n│ a long      │ b            │\n│ heading     │              │\n" +
				"│ here        │              │\n├─────────────┼──────────────┤\n│ x           │ one two      │\n" +
				"│             │ three        │\n└─────────────┴──────────────┘",
		},
		{
			"a table with no room", "first|second|third\n-|-|-\n1|2|one two three\n4|5|6",
			"A:\nfirst: 1\nsecond: 2\nthird: one two three\n\nfirst: 4\nsecond: 5\nthird: 6",
		},
	} {
		if got := shown(30, c.text); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		}
	}
}

func TestEachRowHasItsOwnStyles(t *testing.T) {
	got := layOut(14, "**bold *both* words** `a` ~~b~~")
	want := []string{"A: \x1b[1mbold \x1b[m\x1b[1;3mboth\x1b[m\x1b[1m\x1b[m", "\x1b[1mwords\x1b[m \x1b[36ma\x1b[m \x1b[9mb\x1b[m"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// randomMarkdown returns pieces of syntax, hostile ones among them, in any order.
func randomMarkdown(random *rand.Rand) []string {
	parts := []string{
		"\n", "\n", "\n\n", " ", "  ", "    ", "\t", "word", "a-b", "日本語", "# ", "- ", "1. ", "> ", "```", "---", "===", "*",
		"**", "~~", "`", "|", "a|b\n-|-\n", "[", "](", ")", "![", "<a:", ">", "\\", "\x1b", "\x9b", "\u009b", "\u202e", "\r",
		"&#27;", "&#x9d;", "&#7;", "&#13;", "&#x202e;", "&amp;#27;",
	}
	pieces := make([]string, random.IntN(40))
	for i := range pieces {
		pieces[i] = parts[random.IntN(len(parts))]
	}
	return pieces
}

func TestRowsAreInertFitAndDoNotDependOnHowTheTextArrived(t *testing.T) {
	style := regexp.MustCompile(`\x1b\[[0-9;]*m`)
	obeyed := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		pieces, width := randomMarkdown(random), 2+random.IntN(60)
		rows := layOut(width, pieces...)
		for _, row := range rows {
			if strings.ContainsFunc(style.ReplaceAllString(row, ""), obeyed) || ansi.StringWidth(row) > width {
				t.Fatalf("%q at width %d has the row %q", pieces, width, row)
			}
		}
		whole := styled.NewReply(styled.Span{Text: "A:"})
		whole.Add(strings.Join(pieces, ""))
		if want := whole.Unfinished(width); !slices.Equal(rows, want) {
			t.Fatalf("%q at width %d: streamed\n%q\nwhole\n%q", strings.Join(pieces, ""), width, rows, want)
		}
	}
}

func TestALongReplyIsRenderedUpToABlockThatIsTooLarge(t *testing.T) {
	got := shown(80, strings.Repeat("*a*\n\n", 10_000)+strings.Repeat("*b*\n", 10_000)+"*end*")
	if want := "A: " + strings.Repeat("a\n\n", 9999) + "a\n" + strings.Repeat("*b*\n", 10_000) + "*end*"; got != want {
		t.Errorf("got %d bytes, want %d", len(got), len(want))
	}
}

func TestTextThatIsCostlyToParseKeepsItsEnd(t *testing.T) {
	for _, text := range []string{
		strings.Repeat(">", 30_000), strings.Repeat("- ", 5000), strings.Repeat("[a](", 5000), strings.Repeat("*a _", 7000),
		strings.Repeat("|a", 4000) + "\n" + strings.Repeat("|-", 4000) + strings.Repeat("\nx", 7000), strings.Repeat("[", 1<<20),
	} {
		if got := shown(80, text+" end"); !strings.HasSuffix(got, "end") {
			t.Errorf("%.20q… ends with %q", text, got[max(len(got)-20, 0):])
		}
	}
}
