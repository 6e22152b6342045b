package cilog

import (
	"bytes"
	"regexp"
	"sync"
)

// A rank is how much a line says about why a step failed.
type rank int

const (
	cause   rank = iota // a compiler's or test runner's own report of a failure
	verdict             // the name of what failed, without the reason
	suspect             // an error, which a passing test may have logged just as well
	mention             // a word that is often, but not always, bad news
	ranks
)

// A sign is a form of line that tells of a failure.
type sign struct {
	rank          rank
	before, after int // the lines around it that belong to it
	// A line, without its indentation, must start with prefix and contain hint.
	// These spare nearly every line the pattern, which is far slower.
	prefix, hint string
	pattern      *regexp.Regexp // nil if they suffice
}

// The signs that recognise finds by other means than the table.
var (
	passed        = sign{} // ends every passage
	annotation    = sign{rank: cause, before: 1, after: 6}
	exitStatus    = sign{rank: verdict}
	rustError     = sign{rank: cause, before: 1, after: 14}
	jestTitle     = sign{rank: cause, after: 20}
	jestSource    = sign{rank: cause, before: 3, after: 8}
	pytestMessage = sign{rank: cause, before: 3, after: 3}
	badWord       = sign{rank: mention, before: 1, after: 2}
)

// signs lists the forms by tool. The first that matches counts.
var signs = sync.OnceValue(func() []sign {
	re := regexp.MustCompile
	return []sign{
		// Go
		{cause, 0, 20, "--- FAIL: Example", "", nil}, // goTests finds the output of other tests
		{cause, 0, 0, "--- FAIL: ", "", nil},
		{cause, 0, 24, "panic: ", "", nil},
		{cause, 0, 24, "fatal error: ", "", nil},
		{cause, 0, 30, "WARNING: DATA RACE", "", nil},
		{cause, 1, 3, "", ".go:", re(`^\S+\.go:\d+:\d+: `)},
		{cause, 3, 0, "/", "_test.go:", nil}, // a test's frame, however deep in a dump of goroutines
		// pytest and unittest
		{cause, 0, 2, "_", "_ ", re(`^_+ [^_ ].* _+$`)},
		{cause, 3, 1, ">   ", "", nil},
		{cause, 0, 0, "", ".py:", re(`^\S+\.py:\d+:( [A-Z]\w+)?$`)},
		{cause, 0, 16, "FAIL: test", "", nil},
		{cause, 0, 16, "ERROR: test", "", nil},
		{suspect, 0, 20, "Traceback (most recent call last)", "", nil},
		// Mocha, Node's test runner, Vitest and TAP
		{cause, 1, 60, "", " failing", re(`^\d+ failing$`)},
		{cause, 0, 16, "✖ ", "", nil},
		{cause, 0, 20, "FAIL  ", " > ", nil},
		{cause, 0, 20, "not ok ", "", nil},
		// Rust
		{cause, 0, 14, "error[E", "", nil},
		{cause, 0, 2, "---- ", " stdout ----", nil},
		{cause, 2, 10, "thread '", " panicked at ", nil},
		// Other compilers, linkers and linters
		{cause, 1, 5, "", ": error", re(`^\S+[\d)]: error\b`)},
		{cause, 1, 5, "", ": fatal error", nil},
		{cause, 0, 5, "", " - error TS", nil},
		{cause, 1, 1, "", ": undefined reference to ", nil},
		{cause, 2, 0, "", "  error  ", re(`^\d+:\d+ +error `)},

		{verdict, 0, 0, "FAIL", "", nil},
		{verdict, 0, 0, "", " FAILED", nil},
		{verdict, 0, 0, "✕ ", "", nil},
		{verdict, 0, 0, "Tests: ", " failed", nil},
		{verdict, 0, 0, "=", " failed", nil},
		{verdict, 3, 0, "make", ": *** ", nil},

		{suspect, 2, 6, "error", "", re(`^error[: ]`)},
		{suspect, 2, 6, "ERROR:", "", nil},
		{suspect, 1, 4, "[ERROR]", "", nil},
		{suspect, 2, 4, "fatal: ", "", nil},
		{suspect, 1, 4, "npm error", "", nil},
		{suspect, 1, 4, "npm ERR!", "", nil},
		{suspect, 4, 8, "", "Error", re(`^[\w.]*Error( \[\w+\])?: `)},
		{suspect, 2, 8, "", "Exception", re(`^(Caused by: )?[\w.]*Exception\b`)},
		{suspect, 2, 2, "", ": command not found", nil},
		{suspect, 2, 2, "", "Segmentation fault", nil},
	}
})

var (
	passPrefixes = [...]string{
		"=== RUN ", "=== PAUSE ", "=== CONT ", "=== NAME ", "--- PASS: ", "--- SKIP: ", "ok  \t", "PASS ", "✓ ", "✔ ",
	}
	// badWords lack their first letter, which may be a capital.
	badWords = [...]string{
		"rror:", "ERROR", "ailed to ", "FATAL", "annot ", "ot found", "o such file", "imed out", " denied",
	}
)

// maxMessageLines keeps one long diff from crowding out other failures.
const maxMessageLines = 15

// A recogniser finds the signs in one step's lines.
type recogniser struct {
	// inJestFailure tells the source that ends a failure, after a diff of any
	// length, from the source that Jest shows for a passing test's console.error.
	inJestFailure bool
	messageLines  int // pytest's "E" lines in a row
}

// recognise returns the sign that a line is, or nil.
func (r *recogniser) recognise(k kind, text, previous []byte) *sign {
	if k == annotatedError {
		if hasPrefix(text, exitPrefix) {
			return &exitStatus
		}
		return &annotation
	}
	text = bytes.TrimLeft(text, " \t")
	if hasPrefix(text, "E   ") || string(text) == "E" {
		r.messageLines++
		if r.messageLines > maxMessageLines {
			return nil
		}
		return &pytestMessage
	}
	r.messageLines = 0
	switch {
	case len(text) == 0:
		return nil
	case tellsOfPassing(text):
		return &passed
	case hasPrefix(text, "--> ") && hasPrefix(previous, "error"):
		return &rustError
	case string(text) == "● Console":
		r.inJestFailure = false
		return &passed
	case hasPrefix(text, "● "):
		r.inJestFailure = true
		return &jestTitle
	case r.inJestFailure && hasPrefix(text, "> ") && bytes.Contains(text, []byte(" |")):
		r.inJestFailure = false
		return &jestSource
	}
	table := signs()
	for i := range table {
		if table[i].matches(text) {
			return &table[i]
		}
	}
	for _, word := range &badWords {
		if bytes.Contains(text, []byte(word)) {
			return &badWord
		}
	}
	return nil
}

func tellsOfPassing(text []byte) bool {
	for _, prefix := range &passPrefixes {
		if text[0] == prefix[0] && hasPrefix(text, prefix) {
			return true
		}
	}
	return bytes.HasSuffix(text, []byte(" ... ok")) || bytes.Contains(text, []byte(" PASSED "))
}

func (s *sign) matches(text []byte) bool {
	if s.prefix != "" && (text[0] != s.prefix[0] || !hasPrefix(text, s.prefix)) {
		return false
	}
	return (s.hint == "" || bytes.Contains(text, []byte(s.hint))) && (s.pattern == nil || s.pattern.Match(text))
}
