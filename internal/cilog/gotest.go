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

// goTests pairs the output of Go's tests with their verdicts. A failure's message
// looks like any line that a test logs. With -v the verdict may come thousands of
// lines later, and without it the message may end a long log under the verdict.
type goTests struct {
	speaker []byte // the test whose output this is, if any
	failed  bool   // whether the speaker is already known to have failed
	// When pending is full it becomes older, whose tests are forgotten.
	pending, older map[string][]line
	size           int
}

// add takes a line, and returns the output that it shows to be a failed test's.
func (g *goTests) add(number int, text []byte) (output []line) {
	trimmed := bytes.TrimLeft(text, " ")
	if g.failed && len(text) > 0 && (text[0] != ' ' || hasPrefix(trimmed, "--- ")) {
		output, g.speaker, g.failed = g.release(g.speaker), g.speaker[:0], false
	}
	switch {
	case hasPrefix(text, "=== RUN "), hasPrefix(text, "=== CONT "), hasPrefix(text, "=== NAME "):
		g.speaker = append(g.speaker[:0], bytes.TrimSpace(text[len("=== CONT"):])...)
	case hasPrefix(trimmed, "--- FAIL: "):
		g.speaker, g.failed = append(g.speaker[:0], testName(trimmed)...), true
		output = append(output, g.release(g.speaker)...)
	case hasPrefix(trimmed, "--- PASS: "), hasPrefix(trimmed, "--- SKIP: "):
		g.release(testName(trimmed))
		g.speaker = g.speaker[:0]
	case hasPrefix(text, "=== PAUSE "), hasPrefix(text, "FAIL\t"), hasPrefix(text, "ok  \t"):
		g.speaker = g.speaker[:0]
	case len(g.speaker) > 0:
		g.hold(line{number, string(text)})
	}
	return output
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

func testName(verdict []byte) []byte {
	name, _, _ := bytes.Cut(verdict[len("--- FAIL: "):], []byte(" "))
	return name
}

// release forgets a test, and returns its output.
func (g *goTests) release(name []byte) []line {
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
