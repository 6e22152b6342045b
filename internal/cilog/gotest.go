package cilog

import (
	"bytes"
	"slices"
)

const (
	// Of one test's output, its first and its last lines are kept.
	firstTestLines, lastTestLines = 8, 16
	// maxPendingBytes bounds one generation of output that awaits a verdict.
	maxPendingBytes = 1 << 20
	// The cost of holding a line and a test, beyond their text.
	lineOverhead, testOverhead = 48, 96
)

// goTests pairs output with verdicts in `go test -v`. There a failure's message
// looks like any passing test's log, and the verdict may come thousands of lines later.
type goTests struct {
	speaker []byte // the test whose output this is, if any
	// When pending is full it becomes older, whose tests are forgotten.
	pending, older map[string][]line
	size           int
}

// add takes a line. If that says a test failed, it returns what the test printed.
func (g *goTests) add(number int, text []byte) []line {
	switch trimmed := bytes.TrimLeft(text, " "); {
	case hasPrefix(text, "=== RUN "), hasPrefix(text, "=== CONT "), hasPrefix(text, "=== NAME "):
		g.speaker = append(g.speaker[:0], bytes.TrimSpace(text[len("=== CONT"):])...)
	case hasPrefix(trimmed, "--- FAIL: "):
		return g.settle(trimmed)
	case hasPrefix(trimmed, "--- PASS: "), hasPrefix(trimmed, "--- SKIP: "):
		g.settle(trimmed)
	case hasPrefix(text, "=== PAUSE "), hasPrefix(text, "FAIL\t"), hasPrefix(text, "ok  \t"):
		g.speaker = g.speaker[:0]
	case len(g.speaker) > 0:
		g.hold(line{number, string(text)})
	}
	return nil
}

func (g *goTests) hold(l line) {
	if g.pending == nil || g.size > maxPendingBytes {
		g.older, g.pending, g.size = g.pending, map[string][]line{}, 0
	}
	held := g.pending[string(g.speaker)]
	switch len(held) {
	case 0:
		g.size += len(g.speaker) + testOverhead
	case firstTestLines + lastTestLines:
		g.size -= len(held[firstTestLines].text) + lineOverhead
		held = slices.Delete(held, firstTestLines, firstTestLines+1)
	}
	g.pending[string(g.speaker)] = append(held, l)
	g.size += len(l.text) + lineOverhead
}

// settle forgets the test that a verdict names, and returns its output.
func (g *goTests) settle(verdict []byte) []line {
	name, _, _ := bytes.Cut(verdict[len("--- FAIL: "):], []byte(" "))
	g.speaker = g.speaker[:0]
	held, ok := g.pending[string(name)]
	if ok {
		g.size -= len(name) + testOverhead
		for _, l := range held {
			g.size -= len(l.text) + lineOverhead
		}
		delete(g.pending, string(name))
	}
	if earlier, ok := g.older[string(name)]; ok {
		delete(g.older, string(name))
		return append(earlier, held...)
	}
	return held
}
