package cilog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	gapFormat = "[… %d lines omitted …]\n"
	// maxGapBytes allows for a count of ten digits.
	maxGapBytes = len(gapFormat) - len("%d") + 10
	// closingLines is how much of a step's end is more wanted than its later failures.
	closingLines = 12
	guessLines   = 12
)

// A selection is the lines that an excerpt shows.
type selection struct {
	texts map[int]string // by line number
	room  int
}

// choose fills limit bytes from the steps. Each round serves every step, the
// last first, so that one step's flood of failures cannot hide another's.
func choose(steps []*step, limit int) *selection {
	chosen := &selection{texts: map[int]string{}, room: limit - maxGapBytes}
	round := func(percent int, part func(*step) []line) {
		share := chosen.room * percent / 100 / len(steps)
		for _, s := range slices.Backward(steps) {
			chosen.take(part(s), share)
		}
	}
	causes := func(s *step) []line { return s.evidence[cause].lines }
	// Beside a known cause, more than a few guesses would only distract.
	guesses := func(r rank) func(*step) []line {
		return func(s *step) []line {
			lines := s.evidence[r].lines
			if s.hasCause() {
				return lines[:min(len(lines), guessLines)]
			}
			return lines
		}
	}

	round(25, func(s *step) []line { return s.header })
	round(25, func(s *step) []line { return s.recent.lines(closingLines) })
	round(80, causes)
	round(25, func(s *step) []line { return s.evidence[verdict].lines })
	for range steps { // what one step leaves goes to the others
		round(80, causes)
	}
	round(50, guesses(suspect))
	round(50, guesses(mention))
	round(100, func(s *step) []line { return s.recent.lines(maxRecentLines) })
	return chosen
}

// take adds lines in order, until the next would bring their cost over share.
func (s *selection) take(lines []line, share int) {
	for _, l := range lines {
		if s.has(l.number) {
			continue
		}
		// The line splits a gap in two, unless it touches what is already there.
		cost := len(l.text) + 1 + maxGapBytes
		if s.has(l.number - 1) {
			cost -= maxGapBytes
		}
		if s.has(l.number + 1) {
			cost -= maxGapBytes
		}
		if cost > share {
			return
		}
		s.texts[l.number], s.room, share = l.text, s.room-cost, share-cost
	}
}

func (s *selection) has(number int) bool {
	_, ok := s.texts[number]
	return ok
}

// render writes the selection from a log of total lines.
func (s *selection) render(total int) string {
	var text strings.Builder
	last := 0
	skipTo := func(number int) {
		if omitted := number - last - 1; omitted == 1 {
			text.WriteString("[… 1 line omitted …]\n")
		} else if omitted > 1 {
			fmt.Fprintf(&text, gapFormat, omitted)
		}
		last = number
	}
	for _, number := range slices.Sorted(maps.Keys(s.texts)) {
		skipTo(number)
		text.WriteString(s.texts[number] + "\n")
	}
	skipTo(total + 1)
	return text.String()
}
