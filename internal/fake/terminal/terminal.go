// Package faketerminal works out what a terminal shows, from the bytes that a program
// has sent it. It knows only the sequences that OpenSwarm has reason to send.
package faketerminal

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// token is a control sequence, or else one character.
var token = regexp.MustCompile(`(?s)\x1b\[([0-9;?]*)([A-Za-z])|.`)

// covered stands in the second column of a wide character.
const covered = '\x00'

// Picture is what a terminal has made of some output.
type Picture struct {
	// Text has the scrollback and the screen, with a line feed after each row but the last.
	Text string
	// Row and Column, from 0, are the cursor's place in Text.
	Row, Column int
	// Unknown has each control character or sequence that was not understood.
	Unknown []string
}

type terminal struct {
	Picture
	columns, height int
	rows            [][]rune
	// top is the first row that has not scrolled out of the cursor's reach.
	top    int
	noWrap bool
}

// Draw plays output on a terminal of the given size.
func Draw(output string, columns, height int) Picture {
	t := &terminal{columns: columns, height: height, rows: [][]rune{nil}}
	for _, match := range token.FindAllStringSubmatch(output, -1) {
		switch char := []rune(match[0])[0]; {
		case match[2] != "":
			t.obey(match[1], match[2])
		case char == '\r':
			t.Column = 0
		case char == '\n':
			t.lineFeed()
		case unicode.IsControl(char):
			t.Unknown = append(t.Unknown, match[0])
		default:
			t.put(char)
		}
	}
	lines := make([]string, len(t.rows))
	for i, row := range t.rows {
		lines[i] = strings.TrimRight(strings.ReplaceAll(string(row), string(covered), ""), " ")
	}
	t.Text = strings.Join(lines, "\n")
	return t.Picture
}

func (t *terminal) obey(parameters, final string) {
	number, _ := strconv.Atoi(parameters) // 0 stands for the default
	switch sequence := parameters + final; {
	case final == "m", sequence == "?2004h", sequence == "?2004l":
	case sequence == "?7h", sequence == "?7l":
		t.noWrap = final == "l"
	case final == "A":
		t.Row = max(t.Row-cmp.Or(number, 1), t.top)
	case final == "G":
		t.Column = cmp.Or(number, 1) - 1
	case sequence == "H":
		t.Row, t.Column = t.top, 0
	case sequence == "J", sequence == "2J" && t.Row == t.top && t.Column == 0:
		t.rows = t.rows[:t.Row+1]
		t.rows[t.Row] = t.rows[t.Row][:min(t.Column, len(t.rows[t.Row]))]
	default:
		t.Unknown = append(t.Unknown, "\x1b["+sequence)
	}
}

func (t *terminal) lineFeed() {
	t.Row++
	if t.Row == len(t.rows) {
		t.rows = append(t.rows, nil)
	}
	t.top = max(t.top, t.Row-t.height+1)
}

func (t *terminal) put(char rune) {
	cells := []rune{char}
	if width.LookupRune(char).Kind() == width.EastAsianWide {
		cells = append(cells, covered)
	}
	if t.Column+len(cells) > t.columns {
		t.Column = t.columns - len(cells)
		if !t.noWrap {
			t.Column = 0
			t.lineFeed()
		}
	}
	for len(t.rows[t.Row]) < t.Column+len(cells) {
		t.rows[t.Row] = append(t.rows[t.Row], ' ')
	}
	t.Column += copy(t.rows[t.Row][t.Column:], cells)
}
