package testreport

import (
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	jestFile    = lazyregexp.New(`^ ?(?:PASS|FAIL) +(.+?)(?: \([\d.]+ m?s.*\))?$`)
	jestFailure = lazyregexp.New(`^  ● (.+)`)
	jestEnd     = lazyregexp.New(`^(?:Test Suites: |Summary of all failing tests|-+\|-+)`)
	jestFailed  = lazyregexp.New(`^Tests: +(\d+) failed`)
	// jestTrouble fails a run in which no test need have.
	jestTrouble = lazyregexp.New(`^Jest: .*threshold|^Test Suites: .* \d+ of \d+ total`)

	vitestFailure = lazyregexp.New(`^ FAIL  (.+)`)
	vitestRule    = lazyregexp.New(`^⎯+`)
	vitestFailed  = lazyregexp.New(`^ +Tests +(\d+) failed`)
	vitestTrouble = lazyregexp.New(`^⎯+ Unhandled (?:Error|Rejection)|^ERROR: Coverage for`)
	// vitestFiles counts the files that ran, and then all. With --bail the two differ.
	vitestFiles = lazyregexp.New(`^ Test Files +(.*) \((\d+)\)`)
	number      = lazyregexp.New(`(\d+)`)
)

func readJest(lines []string) (found reading) {
	var file string
	for i, line := range lines {
		if match := jestFile().FindStringSubmatch(line); match != nil {
			file = match[1]
		}
		if jestTrouble().MatchString(line) {
			found.trouble = append(found.trouble, line)
		}
		failure := jestFailure().FindStringSubmatch(line)
		if failure == nil || file == "" || failure[1] == "Console" {
			continue
		}
		body := upTo(lines[i+1:], func(line string) bool {
			return jestFailure().MatchString(line) || jestFile().MatchString(line) || jestEnd().MatchString(line)
		})
		if failure[1] == "Test suite failed to run" {
			found.trouble = append(append(found.trouble, "FAIL "+file), body...)
		} else {
			found.add(file+" › "+failure[1], lastPart(failure[1], " › "), body)
		}
	}
	found.incomplete = len(found.failed) != sumOf(lines, jestFailed())
	return found
}

func readVitest(lines []string) (found reading) {
	if !slices.ContainsFunc(lines, vitestRule().MatchString) {
		return found
	}
	for i, line := range lines {
		if vitestTrouble().MatchString(line) {
			found.trouble = append(found.trouble, upTo(lines[i:], vitestFiles().MatchString)...)
		}
		if files := vitestFiles().FindStringSubmatch(line); files != nil {
			found.incomplete = found.incomplete ||
				sumOf(strings.Split(files[1], "|"), number()) != sumOf(files[2:], number())
		}
		failure := vitestFailure().FindStringSubmatch(line)
		if failure == nil {
			continue
		}
		// Tests with the same error are named one below the other, and then that follows.
		body := slices.DeleteFunc(slices.Clone(upTo(lines[i+1:], vitestRule().MatchString)), vitestFailure().MatchString)
		if name := strings.TrimSpace(failure[1]); strings.Contains(name, " > ") {
			found.add(name, lastPart(name, " > "), body)
		} else {
			found.trouble = append(append(found.trouble, line), body...)
		}
	}
	found.incomplete = found.incomplete || len(found.failed) != sumOf(lines, vitestFailed())
	return found
}

func lastPart(name, separator string) string {
	parts := strings.Split(name, separator)
	return parts[len(parts)-1]
}
