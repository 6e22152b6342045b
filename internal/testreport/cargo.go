package testreport

import (
	"cmp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	// cargoTarget captures the name of a test program without its hash, or the name of a crate whose examples run.
	cargoTarget  = lazyregexp.New(`^\s+(?:Running .*deps/(\S+)-[0-9a-f]+\S*|Doc-tests (\S+))$`)
	cargoSection = lazyregexp.New(`^---- (.+) stdout ----$`)
	cargoFailure = lazyregexp.New(`^test (.+?)(?: - should panic)? \.\.\. FAILED$`)
	cargoFailed  = lazyregexp.New(`^test result: FAILED\. \d+ passed; (\d+) failed`)
	cargoTrouble = lazyregexp.New(`^error: could not compile|process didn't exit successfully`)
	// cargoWentOn is printed only with --no-fail-fast, without which cargo stops at the first target that fails.
	cargoWentOn = lazyregexp.New(`^error: \d+ targets? failed`)
	// exampleLine is part of the name of an example, and changes with any edit above it.
	exampleLine = lazyregexp.New(` \(line \d+\)`)
)

func readCargo(lines []string) (found reading) {
	var target string
	var reported int
	for i, line := range lines {
		if match := cargoTarget().FindStringSubmatch(line); match != nil {
			target = cmp.Or(match[1], match[2]) + ": "
		}
		if cargoTrouble().MatchString(line) {
			found.trouble = append(found.trouble, line)
		}
		failure := cargoFailure().FindStringSubmatch(line)
		if failure == nil {
			continue
		}
		var body []string
		if start := slices.Index(lines[i:], "---- "+failure[1]+" stdout ----"); start >= 0 {
			body = upTo(lines[i+start+1:], func(line string) bool {
				return cargoSection().MatchString(line) || line == "failures:"
			})
		}
		name := exampleLine().ReplaceAllString(failure[1], "")
		found.add(target+name, strings.TrimSpace(lastPart(name, "::")), body)
		reported++
	}
	if reported > 0 {
		found.incomplete = len(found.failed) != sumOf(lines, cargoFailed()) ||
			!slices.ContainsFunc(lines, cargoWentOn().MatchString)
	}
	return found
}
