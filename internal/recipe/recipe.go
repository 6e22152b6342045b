// Package recipe says how a repository is set up, formatted, checked and tested: as people
// have written it down, and else as its own files show.
package recipe

import (
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// Origin says where a part of a recipe comes from. Its values are what commands print.
type Origin string

// The origins. Key by key, an earlier one wins.
const (
	FromConfig Origin = "config"
	FromFile   Origin = ".openswarm.yaml"
	// Adopted is an agent's proposal, which a person has accepted.
	Adopted  Origin = "adopted"
	Detected Origin = "detected"
)

// Step is a shell command of a recipe.
type Step struct {
	// Name tells it from the others of its kind, such as "lint" or "go (tools)".
	Name string `json:"name"`
	// Run is run by `sh -e`, in the folder Dir of the repository. That is empty for the root.
	Run string `json:"run"`
	Dir string `json:"dir,omitempty"`
	// Paths, if set, are patterns as in a .gitignore. The step runs only if a change touches one.
	Paths []string `json:"paths,omitempty"`

	Origin Origin `json:"origin"`

	// The rest is set only for a step that was detected.

	// Basis is the file that shows it, such as "web/package.json".
	Basis string `json:"basis,omitempty"`
	// Setup names the setup that it needs, if any.
	Setup string `json:"setup,omitempty"`
	// Watches has the folders of its own package, and of those on which that depends. If it is
	// empty, the step concerns the whole repository.
	Watches []string `json:"watches,omitempty"`
	// Extensions are the file extensions of the code that a suite covers, or of the files that a formatter
	// takes. A formatter gets the changed ones as "$@", by their paths from Dir.
	Extensions []string `json:"extensions,omitempty"`
}

// Steps are the commands of a recipe, each kind in the order in which it runs.
type Steps struct {
	Setups []Step `json:"setups"`
	// Suites are the tests. The first is the project's main one.
	Suites     []Step `json:"suites"`
	Formatters []Step `json:"formatters"`
	// Checks are linters, type checkers, and whatever else a person lists.
	Checks []Step `json:"checks"`
	// Packages has the folder of each package that was detected, with tests or without.
	Packages []string `json:"-"`
	// Unrunnable has the folders in Packages whose only tests cannot run unattended.
	Unrunnable []string `json:"-"`
}

// Tree is the files of one commit.
type Tree struct {
	// Paths lists the regular files and links, in order.
	Paths []string
	// Read returns the content of one of them.
	Read func(path string) ([]byte, error)
}

// Recipe is all that applies to a project, from every origin.
type Recipe struct {
	Steps
	Services []Service `json:"services"`

	Teardown     Setting `json:"teardown,omitzero"`
	Instructions Setting `json:"instructions,omitzero"`
	// RedBase is zero for the default, which is to hold.
	RedBase Setting `json:"redBase,omitzero"`
}

// Setting is the value of one key.
type Setting struct {
	Value  string `json:"value"`
	Origin Origin `json:"origin"`
}

// Service is a server that runs beside the Worker, the tests and the checks.
type Service struct {
	config.RecipeService
	Origin Origin `json:"origin"`
}

// Layer is what people have written in one place.
type Layer struct {
	config.Recipe
	Origin Origin
}

// Resolve lays what people have written over what was detected. Key by key, the first layer that sets it wins.
func Resolve(layers []Layer, detected Steps) Recipe {
	r := Recipe{Steps: detected}
	for _, layer := range slices.Backward(layers) {
		r.Setups = layer.stepOr(r.Setups, "setup", layer.Setup)
		r.Suites = layer.stepOr(r.Suites, "test", layer.Test)
		r.Formatters = layer.stepOr(r.Formatters, "format", layer.Format)
		r.Teardown = layer.settingOr(r.Teardown, layer.Teardown)
		r.Instructions = layer.settingOr(r.Instructions, layer.Instructions)
		r.RedBase = layer.settingOr(r.RedBase, layer.RedBase)
		if layer.Checks != nil {
			r.Checks = nil
		}
		for _, check := range layer.Checks {
			r.Checks = append(r.Checks, Step{
				Name: check.Name, Run: check.Run, Dir: check.Dir, Paths: check.Paths, Origin: layer.Origin,
			})
		}
		if layer.Services != nil {
			r.Services = nil
		}
		for _, service := range layer.Services {
			r.Services = append(r.Services, Service{RecipeService: service, Origin: layer.Origin})
		}
	}
	return r
}

func (l Layer) stepOr(below []Step, name, command string) []Step {
	if command == "" {
		return below
	}
	return []Step{{Name: name, Run: command, Origin: l.Origin}}
}

func (l Layer) settingOr(below Setting, value string) Setting {
	if value == "" {
		return below
	}
	return Setting{Value: value, Origin: l.Origin}
}

// IsGuessed reports whether no person has written any of the setups and suites.
func (r Recipe) IsGuessed() bool {
	return !slices.ContainsFunc(slices.Concat(r.Setups, r.Suites), func(step Step) bool {
		return step.Origin == FromConfig || step.Origin == FromFile
	})
}

// SetupsFor returns the setups that steps need. One that was not detected may need any.
func (s Steps) SetupsFor(steps []Step) []Step {
	return slices.DeleteFunc(slices.Clone(s.Setups), func(setup Step) bool {
		needsIt := func(step Step) bool { return step.Origin != Detected || step.Setup == setup.Name }
		return setup.Origin == Detected && !slices.ContainsFunc(steps, needsIt)
	})
}

// AwaitsTests reports whether a suite belongs to a package that has no tests yet.
func (s Step) AwaitsTests() bool { return s.Origin == Detected && len(s.Paths) > 0 }

// SuitesWithTests returns the suites that have something to run on the base.
func (s Steps) SuitesWithTests() []Step {
	return slices.DeleteFunc(slices.Clone(s.Suites), Step.AwaitsTests)
}

// Is reports whether two steps have the same name and command.
func (s Step) Is(other Step) bool { return s.Name == other.Name && s.Line() == other.Line() }

// Line returns the step as it would be typed in the repository's root.
func (s Step) Line() string {
	if s.inRoot() {
		return s.Run
	}
	return "(" + s.enterDir() + " && " + s.Run + ")"
}

// Script returns what `sh -e` is given, in the repository's root.
func (s Step) Script() string {
	if s.inRoot() {
		return s.Run
	}
	return s.enterDir() + "\n" + s.Run
}

func (s Step) inRoot() bool { return s.Dir == "" || s.Dir == "." }

func (s Step) enterDir() string {
	if plainWord().MatchString(s.Dir) {
		return "cd " + s.Dir
	}
	return "cd './" + strings.ReplaceAll(s.Dir, "'", `'\''`) + "'"
}

// plainWord matches what a shell takes as it is.
var plainWord = lazyregexp.New(`^[\w@./][\w@./-]*$`)

// Lines returns steps as one shell command.
func Lines(steps []Step) string {
	var lines []string
	for _, step := range steps {
		lines = append(lines, step.Line())
	}
	return strings.Join(lines, " && ")
}

// IsDetectedCheck reports whether step is a linter or a type checker that no person has asked for.
func (s Steps) IsDetectedCheck(step Step) bool {
	return step.Origin == Detected && slices.ContainsFunc(s.Checks, step.Is)
}
