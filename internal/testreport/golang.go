package testreport

import (
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	goResult  = lazyregexp.New(`^\s*--- (FAIL|PASS|SKIP): (\S+) \(`)
	goRunning = lazyregexp.New(`^=== (?:RUN|CONT|NAME|PAUSE)\s+(\S+)`)
	// goPackage ends the output of a package.
	goPackage    = lazyregexp.New(`^(FAIL|ok  |\?   )\t(\S+)`)
	goBuildError = lazyregexp.New(`^\S+\.go:\d+:\d+: `)
	goCrash      = lazyregexp.New(`^(?:panic: |fatal error: )`)
)

func readGo(lines []string) (found reading) {
	start := 0
	found.trouble = goBuildErrors(lines)
	for i, line := range lines {
		match := goPackage().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		if match[1] == "FAIL" {
			found.addGoPackage(match[2], lines[start:i+1])
		}
		start = i + 1
	}
	return found
}

// goBuildErrors returns what the compiler has said. That is printed as it comes, and not with the package's result.
func goBuildErrors(lines []string) (said []string) {
	isAnyUnbuilt := slices.ContainsFunc(lines, func(line string) bool {
		return strings.HasSuffix(line, " [build failed]")
	})
	for _, line := range lines {
		if isAnyUnbuilt && goBuildError().MatchString(line) {
			said = append(said, line)
		}
	}
	return said
}

// addGoPackage takes the lines of a package that has failed.
func (r *reading) addGoPackage(pkg string, lines []string) {
	var failed []string
	printed, current := map[string][]string{}, ""
	beforeCrash := upTo(lines, goCrash().MatchString)
	for _, line := range upTo(beforeCrash, func(line string) bool { return line == "FAIL" }) {
		if result := goResult().FindStringSubmatch(line); result != nil {
			current = result[2]
			if result[1] == "FAIL" {
				failed = append(failed, current)
			}
		} else if running := goRunning().FindStringSubmatch(line); running != nil {
			current = running[1]
		} else {
			printed[current] = append(printed[current], line)
		}
	}
	for _, name := range failed {
		hasFailedChild := slices.ContainsFunc(failed, func(other string) bool {
			return strings.HasPrefix(other, name+"/")
		})
		if declared, _, _ := strings.Cut(name, "/"); !hasFailedChild || len(printed[name]) > 0 {
			r.add(pkg+"."+name, declared, printed[name])
		}
	}
	if len(failed) == 0 {
		isKnown := func(line string) bool { return goBuildError().MatchString(line) && slices.Contains(r.trouble, line) }
		r.trouble = append(r.trouble, slices.DeleteFunc(slices.Clone(lines), isKnown)...)
	} else {
		r.trouble = append(r.trouble, lines[len(beforeCrash):]...)
	}
}
