package guard

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxNamedTests bounds the tests that one finding names.
const maxNamedTests = 5

func lazyPattern(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?m)" + strings.Join(alternatives, "|")) })
}

var (
	// testName matches the files that runners find by their name, and testFolder the places where tests are kept.
	testName   = lazyPattern(`[._-](?:test|spec)s?\.\w+$`, `(?:^|/)(?:test_[^/]*|tests?\.\w+)$`, `(?:Tests?|Spec|IT)\.\w+$`, `\.bats$`)
	testFolder = lazyPattern(`(?:^|/)(?:tests?|specs?|__tests__|e2e)/`)
	// testData matches what tests read, or are set up by.
	testData = lazyPattern(`(?:^|/)(?:test[_-]?(?:data|utils?|helpers?)|fixtures|__(?:fixtures|mocks|snapshots)__)/`, `(?:^|/)conftest\.py$`)

	// testDeclaration has the test's name in one of its groups.
	testDeclaration = lazyPattern(
		`^func (?:\([^)]*\) )?((?:Test|Fuzz|Example)\w*)\(`,                                                                                // Go
		`^[ \t]*(?:async )?def (test\w*)`,                                                                                                  // Python, Ruby
		"^[ \\t]*@?[xf]?(?:it|test)(?:\\.\\w+)*[( ]\\s*(?:'([^'\\n]+)'|\"([^\"\\n]+)\"|`([^`\\n]+)`)",                                      // JavaScript, RSpec, Bats
		`^[ \t]*#\[(?:\w+::)*test\b[^{]*?\bfn (\w+)`,                                                                                       // Rust
		"^[ \\t]*(?:it|test)\\.each\\b(?s:.*?)[)`]\\(\\s*['\"`]([^'\"`\\n]+)",                                                              // JavaScript, after a table
		"^[ \\t]*(?:@(?:Parameterized)?Test|\\[(?:Fact|Theory|Test(?:Method|Case)?))\\b[^{]*?\\b(?:void|fun|Task) (?:(\\w+)|`([^`\\n]+)`)", // Java, Kotlin, C#
	)
	// skipMark matches what keeps a test from running or counting. Focusing on one test skips all others.
	skipMark = lazyPattern(
		`\.Skip(?:f|Now)?\(`, `^//go:build `,
		`\bmark\.(?:skip|xfail)`, `\bpytest\.(?:skip|xfail|importorskip)\(`, `@(?:unittest\.)?(?:skip|expectedFailure)`, `\b[sS]kipTest\b`,
		`\b(?:it|test|describe|suite|context|this|t)(?:\.\w+)*\.(?:skip|skipIf|only|todo|fixme|failing)\b`, `^[ \t]*[xf](?:it|test|describe|context)[( ]`,
		`\bskip: *(?:true|['"])`, `^[ \t]*(?:skip|pending)(?:[ (]+['"]|\s*$)`,
		`#\[ignore\b`, `@(?:Disabled|Ignore)`, `\[Ignore\b`, `\bSkip *= *"`,
	)
)

func isTestFile(name string) bool {
	return testName().MatchString(name) || testFolder().MatchString(name)
}

// testCode returns the file's content if tests in it would be run. Rust has them in any file.
func (f File) testCode() []byte {
	if isTestFile(f.Path) || path.Ext(f.Path) == ".rs" {
		return f.Content
	}
	return nil
}

func declaredTests(code []byte) (names []string) {
	for _, groups := range testDeclaration().FindAllSubmatch(code, -1) {
		names = append(names, string(bytes.Join(groups[1:], nil)))
	}
	return names
}

// lostTests are those that one file no longer has. They may turn up in another.
type lostTests struct {
	path  string
	names []string
}

func (c *checker) checkTests(change Change) {
	for _, name := range slices.Compact([]string{change.Old.Path, change.New.Path}) {
		if isTestFile(name) || testData().MatchString(name) {
			if c.report.TestFiles = append(c.report.TestFiles, name); name != change.New.Path {
				c.report.GoneTestFiles = append(c.report.GoneTestFiles, name)
			}
		}
	}
	before, after := change.Old.testCode(), change.New.testCode()
	if before == nil && after == nil {
		return
	}
	if added := len(skipMark().FindAll(after, -1)) - len(skipMark().FindAll(before, -1)); added > 0 {
		c.note(change.New.Path, "skips tests in %s", count(added, "new place"))
	}

	gained := map[string]int{}
	for _, name := range declaredTests(after) {
		gained[name]++
	}
	had, lost := declaredTests(before), lostTests{path: cmp.Or(change.Old.Path, change.New.Path)}
	switch old, now := change.Old.Path, change.New.Path; {
	case now == "" && isTestFile(old) && len(had) == 0:
		c.note(old, "belongs to the tests, and was deleted")
	case now != "" && isTestFile(old) && (!isTestFile(now) || (testName().MatchString(old) && !testName().MatchString(now))):
		c.note(old, "was renamed to %q, where the tests may not find it", now)
		return
	}
	for _, name := range had {
		if gained[name]--; gained[name] < 0 {
			lost.names = append(lost.names, name)
		}
	}
	c.lost = append(c.lost, lost)
	for name, times := range gained {
		c.declared[name] += max(times, 0)
	}
}

// tallyTests finds the lost and the new tests. It passes over those that have only moved to another file.
func (c *checker) tallyTests() {
	for _, lost := range c.lost {
		var gone []string
		for _, name := range lost.names {
			if c.declared[name]--; c.declared[name] < 0 {
				gone = append(gone, fmt.Sprintf("%.80q", name))
			}
		}
		named := strings.Join(gone[:min(len(gone), maxNamedTests)], ", ")
		if len(gone) > maxNamedTests {
			named += ", …"
		}
		if len(gone) > 0 {
			c.note(lost.path, "no longer has %s: %s", count(len(gone), "test"), named)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.declared)) {
		if c.declared[name] > 0 {
			c.report.NewTests = append(c.report.NewTests, Mask(name))
		}
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
