// Package styled lays out text and Markdown as rows for a terminal. It makes all text inert
// as its last step, so only a [Style] can put escape sequences into a row.
package styled

import (
	"image/color"
	"io"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/openswarm/openswarm/internal/markdown"
)

const tabAsSpaces = "    "

// Style is how text looks. The zero value is plain.
type Style struct {
	Bold, Faint, Italic, Underlined, Struck bool
	// Colour is nil for the terminal's own.
	Colour color.Color
}

func (s Style) apply(text string) string {
	var sequence ansi.Style
	if s.Bold {
		sequence = sequence.Bold()
	}
	if s.Faint {
		sequence = sequence.Faint()
	}
	if s.Italic {
		sequence = sequence.Italic(true)
	}
	if s.Underlined {
		sequence = sequence.Underline(true)
	}
	if s.Struck {
		sequence = sequence.Strikethrough(true)
	}
	if s.Colour != nil {
		sequence = sequence.ForegroundColor(s.Colour)
	}
	return sequence.Styled(text)
}

// Span is text in one style.
type Span struct {
	Style Style
	Text  string
}

// Line is text in several styles. It may hold line feeds.
type Line []Span

// inert returns text as it may be shown. It drops carriage returns, since one may come apart from its line feed.
func inert(text string) string { return markdown.ForTerminal(strings.ReplaceAll(text, "\r", "")) }

// String returns the line's text, inert and without its styles.
func (l Line) String() string {
	var text strings.Builder
	for _, span := range l {
		text.WriteString(inert(span.Text))
	}
	return text.String()
}

// Render returns the line's text, inert and with its styles.
func (l Line) Render() string {
	var text strings.Builder
	for _, span := range l {
		text.WriteString(span.Style.apply(strings.ReplaceAll(inert(span.Text), "\t", tabAsSpaces)))
	}
	return text.String()
}

// Wrap breaks the line into rows of at most width columns, between words where it can.
func (l Line) Wrap(width int) []string { return breakRows(ansi.Wrap(l.Render(), width, ""), width) }

// Clip cuts the line to one row of at most width columns.
func (l Line) Clip(width int) string {
	return ansi.Truncate(strings.ReplaceAll(l.Render(), "\n", " "), width, "…")
}

// breakRows breaks rendered text wherever it reaches width. Each row sets and resets its own styles.
func breakRows(rendered string, width int) []string {
	var rows strings.Builder
	writer := lipgloss.NewWrapWriter(&rows)
	_, _ = io.WriteString(writer, ansi.Hardwrap(rendered, width, true)) // a builder cannot fail
	_ = writer.Close()
	return strings.Split(rows.String(), "\n")
}
