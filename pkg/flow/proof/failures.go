package proof

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// failedTest marks the line on which a test runner names a test that failed.
	failedTest = regexp.MustCompile(`\bFAIL|^\s*not ok |[✕✗✖●×]|^\s*\d+\) `)
	// unbuilt matches a compiler's refusal, after which the tests that it concerns are never named.
	unbuilt = regexp.MustCompile(
		`\[(?:build|setup) failed\]|errors? during collection|error (?:TS|CS)\d+|could not compile|COMPILATION ERROR|Compilation failed|` +
			`\.(?:[ch]|cc|[ch]pp|cxx|java):\d+(?::\d+)?: (?:fatal )?error: |undefined reference to|Undefined symbols`)
	// unloaded matches a failed import, which can also happen inside a test.
	unloaded = regexp.MustCompile(`ImportError|ModuleNotFoundError|module '[\w.]+' has no attribute|\bLoadError|` +
		`Cannot find module|does not provide an export named|Failed to (?:load url|resolve import)`)
	// unknownName has, in one of its groups, a name that running code did not find.
	// A name that Python's None lacks is not captured, since None lacks every name.
	unknownName = regexp.MustCompile(
		`'NoneType' object has no attribute|(?:has no attribute|have the attribute|unexpected keyword argument) '(\w+)'|` +
			`(\w+)[')]? is not (?:a function|a constructor|defined)|(\w+): (?:command )?not found|` +
			"(?:undefined (?:local variable or )?(?:method|function)|uninitialized constant) [`']?(?:[\\w:\\\\]*[:\\\\])?(\\w+)")
)

// trial is what tests printed when they ran without the rest of their change.
type trial struct {
	output string
	// testsPatch and fixPatch are the two halves of the change.
	testsPatch, fixPatch string
}

// failedAmong returns each of the given tests that got as far as checking something, and failed.
func (t trial) failedAmong(tests []string) []string {
	var failed, lacking, current []string
	for line := range strings.Lines(t.output) {
		named := slices.DeleteFunc(slices.Clone(tests), func(name string) bool { return !namesTest(line, name) })
		for _, name := range named {
			if failedTest.MatchString(strings.ReplaceAll(line, name, "")) && !unbuilt.MatchString(line) {
				failed = append(failed, name)
			}
		}
		// A runner prints why a test failed with its name, or below that.
		if len(named) > 0 {
			current = named
		}
		if t.saysCodeIsMissing(line) {
			lacking, current = append(lacking, current...), nil
		}
	}
	return slices.DeleteFunc(slices.Clone(tests), func(name string) bool {
		return !slices.Contains(failed, name) || slices.Contains(lacking, name)
	})
}

// lacksCode reports whether any test wanted code that only the fix has.
func (t trial) lacksCode() bool {
	return unbuilt.MatchString(t.output) || t.saysCodeIsMissing(t.output)
}

func (t trial) saysCodeIsMissing(text string) bool {
	// An unknown name may well be the bug, unless the tests use it and the fix brings it in.
	return unloaded.MatchString(text) ||
		slices.ContainsFunc(unknownName.FindAllStringSubmatch(text, -1), func(groups []string) bool {
			name := strings.Join(groups[1:], "")
			return name != "" && patchHas(t.testsPatch, "+ ", name) && patchHas(t.fixPatch, "+", name) &&
				!patchHas(t.fixPatch, " -", name)
		})
}

// patchHas reports whether word is on a line that begins with one of marks.
func patchHas(patch, marks, word string) bool {
	return strings.Contains(patch, word) &&
		regexp.MustCompile(`(?m)^[`+marks+`](?:[^+\-\n].*)?\b`+word+`\b`).MatchString(patch)
}

// namesTest reports whether line names the test.
// A name that is part of a longer name, or of a file's name, does not count.
func namesTest(line, name string) bool {
	return strings.Contains(line, name) &&
		regexp.MustCompile(`(?:^|[\s:.>›])`+regexp.QuoteMeta(name)+`(?:$|[\s\[(/:])`).MatchString(line)
}
