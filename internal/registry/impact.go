package registry

import (
	"context"
	"path"
	"slices"

	"github.com/openswarm/openswarm/internal/registry/history"
	"github.com/openswarm/openswarm/internal/registry/index"
	"github.com/openswarm/openswarm/internal/registry/rank"
	"github.com/openswarm/openswarm/internal/registry/source"
)

const maxTop = 3

// Impact is what a task or a change touches.
type Impact struct {
	// Files are the files that the task or change concerns, best first.
	Files []string `json:"files"`
	// Dependents are the other files that depend on them, nearest first, but for tests.
	Dependents []string `json:"dependents"`
	// Tests are the test files among Files, and those that reach them, nearest first.
	Tests []string `json:"tests"`
	Scope Scope    `json:"scope"`

	// Top has the first few Files that the text names beyond doubt. Mere words put none here.
	Top []string `json:"-"`
	// State tells an agent, in a bounded text, of the registry and what is notable in Files.
	State string `json:"-"`
}

// Scope grades the number of source files that a task is likely to change.
type Scope string

// The scopes.
const (
	Small  Scope = "small"
	Medium Scope = "medium"
	Large  Scope = "large"

	maxSmall  = 4
	maxMedium = 15
)

// ScopeOf grades a number of changed source files.
func ScopeOf(files int) Scope {
	switch {
	case files <= maxSmall:
		return Small
	case files <= maxMedium:
		return Medium
	}
	return Large
}

// Impact finds the files that a task's text concerns. It gives none where they would likely be wrong.
func (r *Registry) Impact(ctx context.Context, revision Revision, text string) (Impact, error) {
	return consultWithHistory(ctx, r, revision, func(x *index.Index, log history.Log) Impact {
		ranking := rank.Rank(x, log, text)
		var paths, top []string
		for _, match := range ranking.Matches {
			paths = append(paths, x.Files[match.File].Path)
			if match.Certain && len(top) < maxTop {
				top = append(top, x.Files[match.File].Path)
			}
		}
		impact := reach(x, paths)
		impact.Scope, impact.Top, impact.State = ScopeOf(ranking.Size), top, state(x, ranking.Matches)
		return impact
	})
}

// Reach finds the dependents and tests of exactly these paths, which become its Files.
// The revision need not have them. Scope, Top and State stay empty.
func (r *Registry) Reach(ctx context.Context, revision Revision, paths []string) (Impact, error) {
	return consult(ctx, r, revision, func(x *index.Index) Impact { return reach(x, paths) })
}

func reach(x *index.Index, paths []string) Impact {
	impact := Impact{Files: append([]string{}, paths...), Dependents: []string{}, Tests: []string{}}
	var starts []int
	for _, name := range paths {
		number, known := x.Find(name)
		if known {
			starts = append(starts, number)
		}
		if (known && x.Files[number].RunsTests()) || (!known && source.IsTest(name)) {
			impact.Tests = append(impact.Tests, name)
		}
	}
	rings := x.Graph.Reversed().Rings(starts)
	if len(rings) > 0 {
		rings[0] = ownTestsFirst(x, paths, rings[0])
	}
	for _, number := range slices.Concat(rings...) {
		file := &x.Files[number]
		if file.RunsTests() {
			impact.Tests = append(impact.Tests, file.Path)
		}
		if file.Status.Authored() && !file.IsTest {
			impact.Dependents = append(impact.Dependents, file.Path)
		}
	}
	impact.Tests = withPackageTests(x, paths, impact.Tests)
	return impact
}

// ownTestsFirst moves the tests that are named after one of paths to the front.
func ownTestsFirst(x *index.Index, paths []string, files []int) []int {
	stems := map[string]bool{}
	for _, name := range paths {
		stems[source.Stem(name)] = true
	}
	var own, others []int
	for _, file := range files {
		if subject, ok := source.Subject(x.Files[file].Path); ok && stems[subject] {
			own = append(own, file)
		} else {
			others = append(others, file)
		}
	}
	return append(own, others...)
}

// withPackageTests adds the other tests in the packages of Go files. They are
// built with those, and can reach them through an interface or an init.
func withPackageTests(x *index.Index, paths, tests []string) []string {
	packages, listed := map[string]bool{}, map[string]bool{}
	for _, name := range paths {
		if source.LanguageOf(name) == source.Go && !source.IsTest(name) {
			packages[path.Dir(name)] = true
		}
	}
	for _, test := range tests {
		listed[test] = true
	}
	for i := range x.Files {
		file := &x.Files[i]
		if file.RunsTests() && source.LanguageOf(file.Path) == source.Go && packages[path.Dir(file.Path)] &&
			!listed[file.Path] {
			tests = append(tests, file.Path)
		}
	}
	return tests
}
