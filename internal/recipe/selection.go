package recipe

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/gitignore"
	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	codeFile = lazyregexp.New(`\.(go|[cm]?[jt]s|[jt]sx|vue|svelte|astro|py|pyx|rs|java|kt|scala|groovy|clj|` +
		`c|cc|cpp|cxx|h|hpp|m|mm|cs|fs|swift|rb|php|pl|pm|lua|ex|exs|erl|hs|ml|dart|zig|jl)$`)
	manifest    = lazyregexp.New(`/(go\.mod|Cargo\.toml|package\.json)$`)
	shellScript = lazyregexp.New(`\.(sh|bash|zsh|ps1)$`)
	// toolConfig matches the names of settings that are written in a programming language.
	toolConfig      = lazyregexp.New(`^\.|\.config\.[cm]?[jt]s$|^(setup|noxfile)\.py$`)
	ancillaryFolder = lazyregexp.New(`(?i)^(\..+|_*(test[-_]?)?(fixtures?|data)_+|(.+[-_])?(fixtures?|examples?)|` +
		`test[-_]?data|samples?|demos?|playgrounds?|templates?|docs?|vendor|third[-_]party|node_modules|` +
		`bench|benches|benchmarks?|fuzz)$`)
)

// Ancillary reports whether a folder of this name holds something other than the project's own code,
// such as fixtures, examples, docs or copies of other projects.
func Ancillary(name string) bool {
	return ancillaryFolder().MatchString(name)
}

// Concerned returns the steps that a change to the given paths concerns: the steps whose Paths it touches,
// and the steps of each package that it touches or that depends on a touched package.
// A path outside every package concerns every package.
func (s Steps) Concerned(steps []Step, changed []string) []Step {
	var concerned []Step
	for _, step := range steps {
		always := len(step.Paths) == 0 && len(step.Watches) == 0
		if always || slices.ContainsFunc(changed, func(file string) bool { return s.concerns(step, file) }) {
			concerned = append(concerned, step)
		}
	}
	return concerned
}

func (s Steps) concerns(step Step, file string) bool {
	if len(step.Paths) > 0 {
		return slices.ContainsFunc(step.Paths, func(pattern string) bool { return gitignore.Match(pattern, file) })
	}
	owner := s.packageOf(file)
	if owner == "" || slices.Contains(step.Watches, owner) {
		return true
	}
	// A package may import one inside it by a relative path, which no manifest shows.
	holds := step.Dir == "" || strings.HasPrefix(file, step.Dir+"/")
	if holds && slices.Contains(step.Extensions, path.Ext(file)) {
		return true
	}
	// Only its code belongs to a package at the root. Lock files and shared settings there concern every package.
	return owner == "." && !s.hasSuiteFor(owner, file)
}

// Uncovered returns the changed files of code that none of the suites which ran covers.
// A suite that was not detected covers everything. Shell scripts count only in a change that has no other code.
func (s Steps) Uncovered(ran []Step, changed []string) []string {
	code := s.ownFiles(changed, codeFile())
	if len(code) == 0 {
		code = s.ownFiles(changed, shellScript())
	}
	var uncovered []string
	for _, file := range code {
		unknown := s.inNewPackage(file, changed)
		covers := func(suite Step) bool { return suite.Origin != Detected || (!unknown && s.covers(suite, file)) }
		if !slices.ContainsFunc(ran, covers) {
			uncovered = append(uncovered, file)
		}
	}
	return uncovered
}

// inNewPackage reports whether file lies below a manifest that the change adds. The suites of the base do not go there.
func (s Steps) inNewPackage(file string, changed []string) bool {
	return slices.ContainsFunc(changed, func(other string) bool {
		if !manifest().MatchString(other) {
			return false
		}
		folder := path.Dir(other)
		return strings.HasPrefix(file, folder+"/") && !slices.Contains(s.Packages, folder)
	})
}

// ownFiles returns the files of a kind that are neither settings nor in an ancillary folder of their package.
// Deeper folders are not judged by their names, since Java keeps real code in com/example.
func (s Steps) ownFiles(files []string, kind *regexp.Regexp) []string {
	var own []string
	for _, file := range files {
		top, _, nested := strings.Cut(strings.TrimPrefix(file, s.packageOf(file)+"/"), "/")
		ancillary := (nested && Ancillary(top)) || gitignore.Match("{testdata,fixtures,__fixtures__}", file)
		if kind.MatchString(file) && !ancillary && !toolConfig().MatchString(path.Base(file)) {
			own = append(own, file)
		}
	}
	return own
}

// covers takes a suite that was detected.
func (s Steps) covers(suite Step, file string) bool {
	owner := s.packageOf(file)
	// Another's suite stands in only for a package that has none, not for one whose own did not run.
	hasNone := !s.hasSuiteFor(owner, file) && !slices.Contains(s.Unrunnable, owner)
	if len(suite.Extensions) == 0 { // nothing tells which languages a target of Make tests
		return hasNone && (suite.Dir == "" || strings.HasPrefix(file, suite.Dir+"/"))
	}
	if !slices.Contains(suite.Extensions, path.Ext(file)) {
		return false
	}
	if len(suite.Watches) == 0 || owner == path.Clean(suite.Dir) {
		return true
	}
	return hasNone && slices.Contains(suite.Watches, owner)
}

// hasSuiteFor reports whether the package in folder has a suite for the language of file.
func (s Steps) hasSuiteFor(folder, file string) bool {
	return slices.ContainsFunc(s.Suites, func(suite Step) bool {
		return !suite.AwaitsTests() && path.Clean(suite.Dir) == folder &&
			slices.Contains(suite.Extensions, path.Ext(file))
	})
}

// packageOf returns the folder of the innermost package that holds file: "." for the root, and "" for none.
func (s Steps) packageOf(file string) string {
	for folder := path.Dir(file); ; folder = path.Dir(folder) {
		if slices.Contains(s.Packages, folder) {
			return folder
		}
		if folder == path.Dir(folder) {
			return ""
		}
	}
}
