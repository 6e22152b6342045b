// Package testfile recognises test files, and the tests in them, by the conventions of common frameworks.
package testfile

import (
	"bytes"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	testName = lazyregexp.New(
		`(?m)[._-](?:test|spec)s?\.\w+$`, `(?:^|/)(?:test_[^/]*|tests?\.\w+)$`, `(?:Tests?|Spec|IT)\.\w+$`, `\.bats$`,
	)
	testFolder = lazyregexp.New(`(?m)(?:^|/)(?:tests?|specs?|__tests__|e2e)/`)
	testData   = lazyregexp.New(
		`(?m)(?:^|/)(?:test[_-]?(?:data|utils?|helpers?)|fixtures|__(?:fixtures|mocks|snapshots)__)/`,
		`(?:^|/)conftest\.py$`,
	)

	// testDeclaration has the test's name in one of its groups.
	testDeclaration = lazyregexp.New(
		// Go.
		`(?m)^func (?:\([^)]*\) )?((?:Test|Fuzz|Example)\w*)\(`,
		// Python and Ruby.
		`^[ \t]*(?:async )?def (test\w*)`,
		// JavaScript, RSpec and Bats.
		"^[ \\t]*@?[xf]?(?:it|test)(?:\\.\\w+)*[( ]\\s*(?:'([^'\\n]+)'|\"([^\"\\n]+)\"|`([^`\\n]+)`)",
		// Rust.
		`^[ \t]*#\[(?:\w+::)*test\b[^{]*?\bfn (\w+)`,
		// JavaScript, after a table.
		"^[ \\t]*(?:it|test)\\.each\\b(?s:.*?)[)`]\\(\\s*['\"`]([^'\"`\\n]+)",
		// Java, Kotlin and C#.
		`^[ \t]*(?:@(?:Parameterized)?Test|\[(?:Fact|Theory|Test(?:Method|Case)?))\b[^{]*?`+
			"\\b(?:void|fun|Task) (?:(\\w+)|`([^`\\n]+)`)",
	)
	skipMark = lazyregexp.New(
		`(?m)\.Skip(?:f|Now)?\(`, `^//go:build `,
		`\bmark\.(?:skip|xfail)`, `\bpytest\.(?:skip|xfail|importorskip)\(`,
		`@(?:unittest\.)?(?:skip|expectedFailure)`, `\b[sS]kipTest\b`,
		`\b(?:it|test|describe|suite|context|this|t)(?:\.\w+)*\.(?:skip|skipIf|only|todo|fixme|failing)\b`,
		`^[ \t]*[xf](?:it|test|describe|context)[( ]`,
		`\bskip: *(?:true|['"])`, `^[ \t]*(?:skip|pending)(?:[ (]+['"]|\s*$)`,
		`#\[ignore\b`, `@(?:Disabled|Ignore)`, `\[Ignore\b`, `\bSkip *= *"`,
	)
)

// HasTestName reports whether a runner would find the file by its name.
func HasTestName(path string) bool { return testName().MatchString(path) }

// Is reports whether the file has a test's name, or is in a folder where tests are kept.
func Is(path string) bool { return HasTestName(path) || testFolder().MatchString(path) }

// IsData reports whether tests read the file, or are set up by it.
func IsData(path string) bool { return testData().MatchString(path) }

// Declared returns the names of the tests that code declares.
func Declared(code []byte) (names []string) {
	for _, groups := range testDeclaration().FindAllSubmatch(code, -1) {
		names = append(names, string(bytes.Join(groups[1:], nil)))
	}
	return names
}

// CountSkips counts the marks that keep a test from running or counting. Focusing on one test skips all others.
func CountSkips(code []byte) int { return len(skipMark().FindAll(code, -1)) }

// Edited returns the names of the tests that after declares, and that before lacks or has in other words.
// A test is taken to reach up to the next declaration.
func Edited(before, after []byte) (names []string) {
	old := bodies(before)
	for name, body := range bodies(after) {
		if old[name] != body {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func bodies(code []byte) map[string]string {
	byName := map[string]string{}
	starts := append(testDeclaration().FindAllIndex(code, -1), []int{len(code)})
	for i, name := range Declared(code) {
		// A test that is added after this one may change only the brackets and blank lines between the two.
		body := strings.Join(strings.Fields(string(code[starts[i][0]:starts[i+1][0]])), " ")
		byName[name] += strings.TrimRight(body, " });")
	}
	return byName
}
