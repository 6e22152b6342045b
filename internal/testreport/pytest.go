package testreport

import (
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	pytestPart    = lazyregexp.New(`^=+ .* =+$`)
	pytestSection = lazyregexp.New(`^_+ (.*[^_ ].*?) _+$`)
	// pytestSummary has a test's id, whose parameters may hold anything, and then its message.
	pytestSummary = lazyregexp.New(`^(?:FAILED|ERROR) (\S+?::[^\s\[]+(?:\[.*?\])?)(?: - .*)?$`)
	pytestFailed  = lazyregexp.New(`^=* ?(\d+) failed\b.* in [\d.]+s`)
	pytestErrors  = lazyregexp.New(`^=* ?(?:\d+ \w+, )*(\d+) errors?\b.* in [\d.]+s`)
	pytestStopped = lazyregexp.New(
		`^!+ .* !+$|^INTERNALERROR>|^(?:FAIL|ERROR:) (?:Required test coverage|Coverage failure)`)
)

func readPytest(lines []string) (found reading) {
	var ids []string
	for _, line := range lines {
		if match := pytestSummary().FindStringSubmatch(line); match != nil {
			ids = append(ids, match[1])
		}
	}
	inFailures, sections := false, 0
	for i, line := range lines {
		if pytestPart().MatchString(line) {
			inFailures = strings.Contains(line, " FAILURES ") || strings.Contains(line, " ERRORS ")
		}
		section := pytestSection().FindStringSubmatch(line)
		if section == nil || !inFailures {
			continue
		}
		body := upTo(lines[i+1:], func(line string) bool {
			return pytestSection().MatchString(line) || pytestPart().MatchString(line)
		})
		if strings.HasPrefix(section[1], "ERROR collecting") {
			found.trouble = append(append(found.trouble, line), body...)
			continue
		}
		sections++
		var id string
		id, ids = takeID(ids, section[1])
		found.add(id, pytestFunction(id), body)
	}
	for _, id := range ids { // with --tb=no there are no sections
		sections++
		found.add(id, pytestFunction(id), nil)
	}
	if sections > 0 {
		found.incomplete = sections != sumOf(lines, pytestFailed())+sumOf(lines, pytestErrors()) ||
			slices.ContainsFunc(lines, pytestStopped().MatchString)
	}
	return found
}

// takeID returns the id of the test whose section has that title, and the other ids. Without one, the title serves.
func takeID(ids []string, title string) (id string, rest []string) {
	title = strings.TrimPrefix(strings.TrimPrefix(title, "ERROR at setup of "), "ERROR at teardown of ")
	title = strings.TrimPrefix(title, "[doctest] ")
	for i, id := range ids {
		_, inFile, _ := strings.Cut(id, "::")
		if strings.ReplaceAll(inFile, "::", ".") == strings.ReplaceAll(title, "::", ".") {
			return id, slices.Delete(ids, i, i+1)
		}
	}
	return title, ids
}

func pytestFunction(id string) string {
	id, _, _ = strings.Cut(id, "[")
	return id[strings.LastIndexAny(id, ":.")+1:]
}
