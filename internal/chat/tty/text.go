// Package tty draws a chat on a terminal, and reads the user's lines from it. All
// text that it shows is made inert first, so only its own escape sequences get through.
package tty

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/openswarm/openswarm/internal/markdown"
)

const tabAsSpaces = "    "

// Style is the parameters of an SGR sequence. The zero value is plain.
type Style string

// Span is text in one style.
type Span struct {
	Style Style
	Text  string
}

// Line is text in several styles.
type Line []Span

// inert returns text as it may be shown. It drops carriage returns, since one may come apart from its line feed.
func inert(text string) string { return markdown.ForTerminal(strings.ReplaceAll(text, "\r", "")) }

// cell is a character on the screen.
type cell struct {
	char  rune
	style Style
}

// row is a run of cells.
type row []cell

func (l Line) cells() row {
	var cells row
	for _, span := range l {
		for _, char := range strings.ReplaceAll(inert(span.Text), "\t", tabAsSpaces) {
			cells = append(cells, cell{char, span.Style})
		}
	}
	return cells
}

func (c cell) width() int {
	const emojiPresentation = '\ufe0f' // it widens the character before it
	switch kind := width.LookupRune(c.char).Kind(); {
	case c.char != emojiPresentation && unicode.In(c.char, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

func (r row) width() int {
	total := 0
	for _, c := range r {
		total += c.width()
	}
	return total
}

// fitting counts the first cells of r that fit on a line. At least one does, unless it is a line feed.
func (r row) fitting(columns int) int {
	for i, c := range r {
		columns -= c.width()
		if c.char == '\n' || (columns < 0 && i > 0) {
			return i
		}
	}
	return len(r)
}

// wrap breaks r at its line feeds, and else between words where it can. Only the
// last row can change when more text follows.
func (r row) wrap(columns int) []row {
	var rows []row
	for {
		end := r.fitting(columns)
		if end == len(r) {
			return append(rows, r)
		}
		next := end
		for space := end; space > 0 || r[end].char == '\n'; space-- {
			if r[space].char == ' ' || r[space].char == '\n' {
				end, next = space, space+1
				break
			}
		}
		rows, r = append(rows, r[:end]), r[next:]
	}
}

// clip cuts r to one line.
func (r row) clip(columns int) row {
	if r.fitting(columns) == len(r) {
		return r
	}
	end := r.fitting(columns - 1)
	return append(r[:end:end], cell{char: '…'})
}

func (r row) writeTo(out *strings.Builder, coloured bool) {
	var current Style
	for _, c := range r {
		if coloured && c.style != current {
			current = c.style
			out.WriteString(strings.TrimSuffix("\x1b[0;"+string(current), ";") + "m")
		}
		out.WriteRune(c.char)
	}
	if current != "" {
		out.WriteString("\x1b[0m")
	}
}
