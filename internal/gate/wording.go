package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/testreport"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// maxDetailBytes bounds all that a Worker is shown of a verdict, and minTestBytes is the least for one test.
	maxDetailBytes = 10 << 10
	minTestBytes   = 1 << 10
	// maxNames bounds a list of names in one line.
	maxNames     = 20
	maxNameBytes = 200
)

// The names under which reports list a check, a setup that was skipped, and a flake.
const (
	checkLine = "check"
	setupLine = "setup"
	flakeLine = "flake"
)

// Failure returns what the Worker is told. It is zero if the change has passed.
func (v Verdict) Failure() flow.GateFailure {
	failed := v.In(Failed)
	var headlines, details, onBase []string
	for _, judged := range failed {
		headline, detail := judged.Headline(), Detail(judged.Result, maxDetailBytes/len(failed))
		if judged.OwnFlake {
			headline = fmt.Sprintf("a test that the change adds or edits is flaky in `%s`", judged.Script)
			detail = "These failed in one run and passed in another, on the same files:\n\n" +
				describeTests(judged.Flakes, maxDetailBytes/len(failed))
		}
		if len(failed) > 1 {
			detail = "$ " + judged.Script + "\n" + detail
		}
		headlines, details = append(headlines, headline), append(details, detail)
		if judged.Base.IsRed() && !judged.OwnFlake {
			onBase = append(onBase, Summary(judged.Base))
		}
	}
	return flow.GateFailure{
		Headline: strings.Join(headlines, ", and "), Detail: strings.Join(details, "\n\n"),
		RedBase: strings.Join(onBase, "\n"),
	}
}

// Detail returns about limit bytes on why a step failed: the failed tests and their output, if they can be read by
// name.
func Detail(red Result, limit int) string {
	report := red.Report
	switch {
	case len(report.Failed) == 0:
		return flow.Excerpt(red.Output, limit)
	case report.Trouble == "":
		return describeTests(report.Failed, limit)
	}
	return describeTests(report.Failed, limit/2) + "\n\n" + flow.Excerpt(report.Trouble, limit/2)
}

func describeTests(tests []testreport.Failure, limit int) string {
	shown := min(len(tests), max(limit/minTestBytes, 1))
	var parts []string
	for _, test := range tests[:shown] {
		parts = append(parts, "FAILED "+flow.Clip(test.Name, maxNameBytes)+"\n"+flow.Excerpt(test.Output, limit/shown))
	}
	if shown < len(tests) {
		parts = append(parts, "These failed too: "+List(namesOf(tests[shown:])))
	}
	return strings.Join(parts, "\n\n")
}

// Summary says briefly how a step failed: by the names of its tests, or else by a little of its output.
func Summary(red Result) string {
	if len(red.Report.Failed) > 0 {
		return red.Headline() + ": " + List(namesOf(red.Report.Failed))
	}
	return strings.TrimSpace(red.Headline() + "\n" + flow.Excerpt(red.Output, minTestBytes))
}

// List joins names into a line of bounded length.
func List(names []string) string {
	var shown []string
	for _, name := range names[:min(len(names), maxNames)] {
		shown = append(shown, flow.Clip(strings.Join(strings.Fields(name), " "), maxNameBytes))
	}
	if more := len(names) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}

// TestLines returns the report's lines for a verdict on suites. uncovered is the changed code that no suite covers.
func (v Verdict) TestLines(uncovered []string) []task.Check {
	tests := task.Check{Gate: flow.GateTests, Passed: len(v.Counted()) > 0 && len(uncovered) == 0}
	var parts []string
	switch {
	case len(v.In(Failed)) > 0:
		return []task.Check{{Gate: flow.GateTests, Detail: v.Failure().Headline}}
	case len(uncovered) > 0:
		parts = append(parts, "not tested (no suite that ran covers "+List(uncovered)+")")
	case len(v.Counted()) == 0:
		parts = append(parts, "not tested (no suite ran)")
	}
	for _, judged := range v {
		if !judged.InSetup {
			parts = append(parts, judged.outcome())
			tests.Passed = tests.Passed && judged.Standing != Excused
		}
	}
	tests.Detail = strings.Join(parts, "; ")
	return append([]task.Check{tests}, v.remarks()...)
}

// CheckLines returns the report's lines for a verdict on checks.
func (v Verdict) CheckLines() (lines []task.Check) {
	for _, judged := range v {
		if !judged.InSetup {
			lines = append(lines, task.Check{
				Gate: checkLine, Passed: judged.Standing == Passed, Detail: judged.Step.Name + ": " + judged.outcome(),
			})
		}
	}
	return append(lines, v.remarks()...)
}

// remarks has a line for each setup that did not pass, and for each step that flaked.
func (v Verdict) remarks() (lines []task.Check) {
	for _, judged := range v {
		if judged.InSetup && judged.Standing != Passed {
			lines = append(lines, task.Check{Gate: setupLine, Detail: judged.outcome()})
		}
		if !judged.Flaked || judged.Standing == Failed {
			continue
		}
		detail := fmt.Sprintf("`%s` failed, and passed when it ran again on the same files", judged.Script)
		if len(judged.Flakes) > 0 {
			detail = List(namesOf(judged.Flakes)) + " failed in one run, and passed in another on the same files"
		}
		lines = append(lines, task.Check{Gate: flakeLine, Detail: detail})
	}
	return slices.Compact(lines)
}

func (j Judgement) outcome() string {
	switch j.Standing {
	case Passed:
		return fmt.Sprintf("`%s` passed", j.Script)
	case Excused:
		return fmt.Sprintf("`%s` fails only in tests that also fail on the base: %s",
			j.Script, List(namesOf(j.Report.Failed)))
	case Skipped:
		return fmt.Sprintf("`%s` was skipped, since %s", j.Script, j.Base.whyUseless())
	default:
		return j.Headline()
	}
}

// whyUseless says why a step that is red on the base says nothing of a change.
func (r Result) whyUseless() string {
	switch {
	case r.OverLimit:
		return "on the base it is " + r.Failure
	case r.Report.NoTests:
		return "it finds no tests"
	case r.Report.CannotRun, r.IsUnreachable():
		return "it cannot run on the base"
	}
	return "it fails on the base too"
}
