// Package eval has the rules by which agents are measured on a repository's past: what a case is, when it counts as
// resolved, and what the results of several arms allow one to say. It runs nothing.
package eval

import (
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/gate"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/pkg/task"
)

// Case is a past change, which agents are to make again without seeing it.
type Case struct {
	ID string `json:"id" yaml:"id"`
	// Skip leaves the case out of every eval, and keeps it from being mined again.
	Skip     bool       `json:"-"        yaml:"skip,omitempty"`
	Title    string     `json:"title"    yaml:"title"`
	Body     string     `json:"body"     yaml:"body,omitempty"`
	TextFrom TextSource `json:"textFrom" yaml:"textFrom"`
	// Base is the commit on which the agents start. Fix is the one that has the true fix, and the TestFiles.
	Base      string   `json:"base"      yaml:"base"`
	Fix       string   `json:"fix"       yaml:"fix"`
	TestFiles []string `json:"testFiles" yaml:"testFiles"`
	// FailToPass has what fails only without the fix, and is there to be read. FailsAnyway has what also fails with the
	// fix, and so counts against no agent. Both hold the names that [Failures] gives.
	FailToPass  []string `json:"failToPass"  yaml:"failToPass,omitempty"`
	FailsAnyway []string `json:"failsAnyway" yaml:"failsAnyway,omitempty"`

	// Patch and TestPatch stand in for Fix and TestFiles in a case from SWE-bench.
	Patch     string `json:"-" yaml:"-"`
	TestPatch string `json:"-" yaml:"-"`
}

// TextSource says who wrote a case's text.
type TextSource string

// The sources of a text. A commit's message was written after the fix, and may give it away.
const (
	FromIssue   TextSource = "issue"
	FromMessage TextSource = "commit message"
)

// Text returns what the agents get.
func (c Case) Text() task.Text { return task.Text{Title: c.Title, Body: c.Body} }

// Change is a set of files to put into a tree, and of paths to take out of it.
type Change struct {
	Put    []File   `json:"put"`
	Remove []string `json:"remove,omitempty"`
}

// File is a file of a [Change].
type File struct {
	Path    string     `json:"path"`
	Kind    guard.Kind `json:"mode"`
	Content []byte     `json:"content"`
}

// Paths returns every path that the change touches.
func (c Change) Paths() []string {
	paths := slices.Clone(c.Remove)
	for _, file := range c.Put {
		paths = append(paths, file.Path)
	}
	return slices.Sorted(slices.Values(paths))
}

// Failure is a test that has failed or, if Test is empty, a whole suite that has.
type Failure struct {
	Suite, Test string
}

const suitePrefix = "the suite "

func (f Failure) String() string {
	if f.Test == "" {
		return suitePrefix + f.Suite
	}
	return f.Test
}

// Failures returns what has failed in a run of suites. A suite fails as a whole unless its output accounts for every
// test, so an unknown runner is judged by its exit status.
func Failures(results []gate.Result) (failures []Failure) {
	for _, result := range results {
		switch {
		case result.InSetup || !result.IsRed():
		case !result.Report.Complete:
			failures = append(failures, Failure{Suite: result.Step.Name})
		default:
			for _, failed := range result.Report.Failed {
				failures = append(failures, Failure{Suite: result.Step.Name, Test: failed.Name})
			}
		}
	}
	return failures
}

// Names returns the names of the failures that are not among the excused ones, sorted.
func Names(failures []Failure, excused []string) (names []string) {
	for _, failure := range failures {
		if !slices.Contains(excused, failure.String()) && !slices.Contains(excused, suitePrefix+failure.Suite) {
			names = append(names, failure.String())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// List names the first few of some failures, for people.
func List(names []string) string {
	const shown = 3
	if len(names) > shown {
		return strings.Join(names[:shown], ", ") + " and others"
	}
	return strings.Join(names, ", ")
}
