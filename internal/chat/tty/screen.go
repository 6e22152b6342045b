package tty

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"
)

const (
	eraseBelow  = "\r\x1b[J"
	eraseAll    = "\x1b[H\x1b[2J"
	wrapOff     = "\x1b[?7l"
	wrapOn      = "\x1b[?7h"
	minColumns  = 2
	usualWidth  = 80
	usualHeight = 24
)

// Screen writes to a terminal's scrollback, and keeps a live part below that: the
// unfinished row of a stream, the status lines and the input. It is safe for concurrent use.
type Screen struct {
	out      *os.File
	coloured bool

	mu sync.Mutex
	// tail is the unfinished row of the stream.
	tail   row
	status []Line
	// input has the prompt too, and cursor is an index into it.
	input  row
	cursor int
	// above has the widths of the live rows that are drawn above the cursor's, and column is where that is.
	above  []int
	column int
}

// NewScreen returns a screen on a terminal. It must be closed.
func NewScreen(out *os.File, coloured bool) *Screen { return &Screen{out: out, coloured: coloured} }

// Print adds a line to the scrollback, after ending any stream.
func (s *Screen) Print(line Line) {
	s.update(func(columns int) []row { return append(s.takeTail(), line.cells().wrap(columns)...) })
}

// Note is [Screen.Print]: a terminal has one place for all.
func (s *Screen) Note(line Line) { s.Print(line) }

// Stream adds text to the current line.
func (s *Screen) Stream(text Line) {
	s.update(func(columns int) []row {
		rows := slices.Concat(s.tail, text.cells()).wrap(columns)
		s.tail = rows[len(rows)-1]
		return rows[:len(rows)-1]
	})
}

// EndStream ends the current line, if one has begun.
func (s *Screen) EndStream() { s.update(func(int) []row { return s.takeTail() }) }

func (s *Screen) takeTail() []row {
	tail := s.tail
	s.tail = nil
	if len(tail) == 0 {
		return nil
	}
	return []row{tail}
}

// SetStatus replaces the status lines.
func (s *Screen) SetStatus(lines []Line) {
	s.update(func(int) []row {
		s.status = lines
		return nil
	})
}

// setInput shows what the user is typing, with the cursor between before and after.
func (s *Screen) setInput(before, after Line) {
	s.update(func(int) []row {
		s.input = before.cells()
		s.cursor, s.input = len(s.input), append(s.input, after.cells()...)
		return nil
	})
}

// Clear empties the screen, but for its live part.
func (s *Screen) Clear() {
	s.update(func(int) []row {
		_, _ = io.WriteString(s.out, eraseAll) // there is nowhere left to complain
		s.above, s.column = nil, 0
		return nil
	})
}

// Redraw fits the live part to the terminal's size.
func (s *Screen) Redraw() { s.update(func(int) []row { return nil }) }

// Close removes the status lines and the input.
func (s *Screen) Close() {
	s.update(func(int) []row {
		s.status, s.input, s.cursor = nil, nil, 0
		return s.takeTail()
	})
}

// update replaces the live part with the rows that change returns and a new live part, in one write.
func (s *Screen) update(change func(columns int) (finished []row)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	columns, height, _ := term.GetSize(int(s.out.Fd())) // some terminals have no size
	columns, height = max(cmp.Or(columns, usualWidth), minColumns), cmp.Or(height, usualHeight)
	finished := change(columns)

	var frame strings.Builder
	moveUp(&frame, s.linesAbove(columns))
	frame.WriteString(eraseBelow)
	for _, r := range finished {
		r.writeTo(&frame, s.coloured)
		frame.WriteString("\r\n")
	}
	s.drawLive(&frame, columns, height)
	_, _ = io.WriteString(s.out, frame.String()) // there is nowhere left to complain
}

// linesAbove allows for a terminal that has become narrower, and has wrapped the rows again.
func (s *Screen) linesAbove(columns int) int {
	lines := s.column / columns
	for _, width := range s.above {
		lines += max((width+columns-1)/columns, 1)
	}
	return lines
}

// drawLive keeps the live part within the screen, since what has scrolled out cannot be erased.
func (s *Screen) drawLive(frame *strings.Builder, columns, height int) {
	var rows []row
	if len(s.tail) > 0 {
		rows = append(rows, s.tail.clip(columns))
	}
	input, cursorRow, column := layOutInput(s.input, s.cursor, columns, max(height/2, 1))
	status := s.status
	if room := max(height-len(rows)-len(input)-1, 1); len(status) > room {
		status = append(status[:room-1:room-1], Line{{Text: fmt.Sprintf("  and %d more", len(status)-room+1)}})
	}
	for _, line := range status {
		rows = append(rows, line.cells().clip(columns))
	}
	cursorRow, rows = cursorRow+len(rows), append(rows, input...)

	// Terminals disagree on the width of some characters. With wrapping off, a row is one line on all.
	frame.WriteString(wrapOff)
	s.above, s.column = s.above[:0], column
	for i, r := range rows {
		if i > 0 {
			frame.WriteString("\r\n")
		}
		r.writeTo(frame, s.coloured)
		if i < cursorRow {
			s.above = append(s.above, r.width())
		}
	}
	frame.WriteString(wrapOn)
	if below := len(rows) - 1 - cursorRow; below > 0 || s.cursor < len(s.input) {
		moveUp(frame, below)
		fmt.Fprintf(frame, "\x1b[%dG", column+1)
	}
}

// layOutInput returns at most limit rows around the cursor, and its place among them.
func layOutInput(input row, cursor, columns, limit int) (rows []row, cursorRow, column int) {
	for start := 0; ; {
		end := start + input[start:].fitting(columns-1) // the last column is the cursor's
		if cursor >= start && cursor <= end {
			cursorRow, column = len(rows), input[start:cursor].width()
		}
		rows = append(rows, input[start:end])
		if end == len(input) {
			break
		}
		start = end
		if input[end].char == '\n' {
			start++
		}
	}
	first := max(cursorRow-limit+1, 0)
	return rows[first:min(first+limit, len(rows))], cursorRow - first, column
}

func moveUp(frame *strings.Builder, lines int) {
	if lines > 0 {
		fmt.Fprintf(frame, "\x1b[%dA", lines)
	}
}
