// Package testreport reads what a test runner, or a setup, has printed.
package testreport

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Report is what the output of a command that has failed shows.
type Report struct {
	// Failed has each test that failed, once, in the order of the output.
	Failed []Failure
	// Complete says that those tests are all that went wrong, and that the others ran: nothing
	// failed to build or load, and the runner did not crash or stop early.
	Complete bool
	// Trouble is the part of the output that tells of anything else, such as a compiler's errors.
	Trouble string

	// CannotRun says that no test ran, since a program or a dependency is missing.
	CannotRun bool
	// NoTests says that the runner works, but has found no test.
	NoTests bool
	// Unreachable says that a download failed since its host or registry is down or out of reach.
	Unreachable bool
}

// Failure is one test that failed.
type Failure struct {
	// Name is the same in every run, and tells the test from all others of its suite.
	Name string
	// Declared is the test's name as its source has it, without its file, groups or parameters.
	Declared string
	// Output is what the runner printed about it.
	Output string
}

// Read takes a shell command that has failed, its output, and its exit status, or -1 if it was killed.
// It knows go test, pytest, Jest, Vitest and cargo.
func Read(command, output string, exitStatus int) Report {
	output = colourCode().ReplaceAllString(strings.ReplaceAll(output, "\r\n", "\n"), "")
	// These runners of workspaces stop at the first package that fails.
	stopsEarly := packagePrefix().MatchString(output) || mayHaveSkippedMore(command, output)
	output = packagePrefix().ReplaceAllString(output, "")
	lines := strings.Split(output, "\n")

	var report Report
	complete := exitStatus > 0 && !stopsEarly && !cutShort().MatchString(output)
	var trouble []string
	for _, read := range []func([]string) reading{readGo, readPytest, readJest, readVitest, readCargo} {
		found := read(lines)
		report.Failed = append(report.Failed, found.failed...)
		trouble = append(trouble, found.trouble...)
		complete = complete && !found.incomplete
	}
	report.Trouble = strings.TrimSpace(strings.Join(trouble, "\n"))
	report.Complete = complete && report.Trouble == "" && len(report.Failed) > 0
	if len(report.Failed) > 0 {
		return report
	}
	report.NoTests = noTests().MatchString(output) && report.Trouble == ""
	noneRan := !somethingPassed().MatchString(output)
	report.Unreachable = noneRan && unreachable().MatchString(output)
	report.CannotRun = exitStatus == notExecutable || exitStatus == notFound || (noneRan && missing().MatchString(output))
	return report
}

// mayHaveSkippedMore reports whether a failed test can have kept the command from running others.
func mayHaveSkippedMore(command, output string) bool {
	scripts := append(echoedScript().FindAllString(output, -1), command)
	return makeStopped().MatchString(output) || slices.ContainsFunc(scripts, stopsAtFailure().MatchString)
}

// reading is what the reader of one runner finds. It is zero if that runner has printed nothing.
type reading struct {
	failed []Failure
	// trouble has the lines that tell of anything but a failed test.
	trouble []string
	// incomplete says that the runner's own count differs from failed, or that it did not get to its end.
	incomplete bool
}

// add records a failure, unless the runner has only repeated it.
func (r *reading) add(name, declared string, output []string) {
	if !slices.ContainsFunc(r.failed, func(known Failure) bool { return known.Name == name }) {
		r.failed = append(r.failed, Failure{
			Name: name, Declared: declared, Output: strings.Trim(strings.Join(output, "\n"), "\n"),
		})
	}
}

// upTo returns the lines before the first that ends a passage.
func upTo(lines []string, ends func(line string) bool) []string {
	if end := slices.IndexFunc(lines, ends); end >= 0 {
		return lines[:end]
	}
	return lines
}

// sumOf adds up the numbers in the first group of each line that matches.
func sumOf(lines []string, count *regexp.Regexp) (sum int) {
	for _, line := range lines {
		if match := count.FindStringSubmatch(line); match != nil {
			n, _ := strconv.Atoi(match[1]) // the pattern admits only digits
			sum += n
		}
	}
	return sum
}
