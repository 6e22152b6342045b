package cilog_test

import (
	"fmt"
	"strings"
)

const (
	stamp  = "2026-01-02T15:04:05.1234567Z "
	exited = "##[error]Process completed with exit code 1.\n"

	setUp = "Current runner version: '2.320.0'\n##[group]Run actions/checkout@v4\nwith:\n  token: ***\n##[endgroup]\n" +
		"[command]/usr/bin/git fetch origin\nReceiving objects:  10%\rReceiving objects: 100%\n"
	cleanUp = "Post job cleanup.\n[command]/usr/bin/git version\nerror: could not lock the config file\nCleaning up " +
		"orphan processes\n"
)

// stamped is text as the runner stores it.
func stamped(text string) string {
	var log strings.Builder
	for line := range strings.Lines(text) {
		log.WriteString(stamp + line)
	}
	return log.String()
}

func jobLog(steps ...string) string {
	return "\uFEFF" + stamped(setUp+strings.Join(steps, "")+cleanUp)
}

func header(command string) string {
	return "##[group]Run " + command + "\n\x1b[36;1m" + command +
		"\x1b[0m\nshell: /usr/bin/bash -e {0}\nenv:\n  ON_ERROR: fail\n##[endgroup]\n"
}

// chatter is what passing tests and healthy builds print. Each @ becomes a word.
var chatter = []string{
	"=== RUN   TestErrorHandling/@\n    api_test.go:31: request failed: error: @ refused\n--- PASS: " +
		"TestErrorHandling/@ (0.00s)\n",
	"ok  \texample.com/app/errors/@\t0.012s\n",
	"go: downloading example.com/@/errors v0.9.1\n",
	"tests/test_errors.py::test_@_failed \x1b[32mPASSED\x1b[0m [ 12%]\n",
	"ERROR    app.client:client.py:40 cannot reach @\n",
	"Traceback (most recent call last):\n  File \"app/@.py\", line 9, in retry\nTimeoutError: @ timed out\n",
	"PASS src/@.test.js\n  ● Console\n\n    console.error\n      Error: @ failed\n\n    > 3 |   " +
		"console.error(err);\n\n      at log (src/@.js:3:11)\n\n",
	"test errors::@_fails ... \x1b[32mok\x1b[0m\n",
	"test result: ok. 12 passed; 0 failed; 0 ignored\n",
	"warning: unused variable: `@`\n --> src/error.rs:1:37\n",
	"src/error.c:3:9: warning: unused variable '@' [-Wunused-variable]\n",
	"error: expected failure of @, retrying\n",
	"##[warning]Failed to restore the cache of @\n",
}

// noise is n pieces of chatter, which differ in more than their numbers.
func noise(n int) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.ReplaceAll(chatter[i%len(chatter)], "@", word(i)))
	}
	return text.String()
}

func word(i int) string {
	return fmt.Sprintf("%c%c%c%c", 'a'+i%26, 'a'+i/26%26, 'a'+i/676%26, 'a'+i/17576%26)
}

// varied is format n times, each with another word.
func varied(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, word(i))
	}
	return text.String()
}

// endless reads as its text, over and over.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}
