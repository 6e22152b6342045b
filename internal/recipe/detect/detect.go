// Package detect finds out from a repository's files how it is set up, formatted, checked and tested.
//
// Folders are paths from the repository's root, which is "." here, in Watches and in Packages.
package detect

import (
	"cmp"
	"path"
	"slices"

	"github.com/openswarm/openswarm/internal/recipe"
)

// Steps returns the commands that a contributor would run. installed reports whether a program is on PATH.
// A manifest that does not parse shows nothing, and is no error: mending it may be the task.
func Steps(tree recipe.Tree, installed func(program string) bool) (recipe.Steps, error) {
	d := &detector{repository: newRepository(tree), installed: installed}
	d.detectGo()
	d.detectJavaScript()
	d.detectPython()
	d.detectCargo()
	d.detectJVM()
	d.watchSharedFolders()
	d.sortSuites()
	// Task runners come last, since they add only what the others have not found.
	d.detectTaskRunners()
	d.detectPreCommit()
	if d.err != nil {
		return recipe.Steps{}, d.err
	}
	d.steps.Suites = append(d.steps.Suites, d.forFirstTests...)
	d.dropUnusedSetups()
	slices.Sort(d.steps.Packages)
	d.steps.Packages = slices.Compact(d.steps.Packages)
	return d.steps, nil
}

// detector collects the steps of one repository.
type detector struct {
	*repository
	installed func(program string) bool
	steps     recipe.Steps
	// forFirstTests are the suites of packages without tests, which come after all others.
	forFirstTests []recipe.Step
}

// project is what the steps of one package have in common.
type project struct {
	dir, basis string
	// setup is the name of the setup that its steps need.
	setup      string
	watches    []string
	extensions []string
}

func (p project) step(name, run string) recipe.Step {
	step := recipe.Step{
		Name: name, Run: run, Origin: recipe.Detected,
		Basis: p.basis, Setup: p.setup, Watches: p.watches, Extensions: p.extensions,
	}
	if p.dir != "." {
		step.Name += " (" + p.dir + ")"
		step.Dir = p.dir
	}
	return step
}

// addSetup returns the name by which other steps refer to the setup. Packages may share one.
func (d *detector) addSetup(dir, basis, name, run string) string {
	setup := project{dir: dir, basis: basis}.step(name, run)
	if !slices.ContainsFunc(d.steps.Setups, func(other recipe.Step) bool { return other.Name == setup.Name }) {
		d.steps.Setups = append(d.steps.Setups, setup)
	}
	return setup.Name
}

func (d *detector) addPackage(p project) {
	d.steps.Packages = append(d.steps.Packages, p.dir)
}

func (d *detector) addSuite(p project, name, run string) {
	d.steps.Suites = append(d.steps.Suites, p.step(name, run))
}

// addSuiteForFirstTests adds a suite for a package that has no tests yet.
// The suite runs only for a change that adds a file with one of fileNames.
func (d *detector) addSuiteForFirstTests(p project, name, run string, fileNames ...string) {
	suite := p.step(name, run)
	for _, fileName := range fileNames {
		suite.Paths = append(suite.Paths, path.Join(p.dir, "**", fileName))
	}
	d.forFirstTests = append(d.forFirstTests, suite)
}

func (d *detector) addCheck(p project, name, run string) {
	p.extensions = nil
	d.steps.Checks = append(d.steps.Checks, p.step(name, run))
}

// addFormatter leaves a package to the formatter of a folder above it, if that is the same command.
func (d *detector) addFormatter(p project, name, run string, extensions ...string) {
	for _, other := range d.steps.Formatters {
		if other.Run == run && within(other.Dir, p.dir) {
			return
		}
	}
	p.watches, p.extensions = nil, extensions
	d.steps.Formatters = append(d.steps.Formatters, p.step(name, run))
}

// watchSharedFolders makes a package's suites and checks watch the other packages in which some of its code lies,
// as a Go module's does in web/embed.go, beside web/package.json.
func (d *detector) watchSharedFolders() {
	for i := range d.steps.Suites {
		suite := &d.steps.Suites[i]
		manifests := d.folders(path.Base(suite.Basis))
		for _, file := range d.codeOf(*suite) {
			holder := innermost(d.steps.Packages, file)
			if innermost(manifests, file) == path.Clean(suite.Dir) && !slices.Contains(suite.Watches, holder) {
				suite.Watches = append(slices.Clone(suite.Watches), holder)
			}
		}
		for j, check := range d.steps.Checks {
			if check.Basis == suite.Basis {
				d.steps.Checks[j].Watches = suite.Watches
			}
		}
	}
}

// sortSuites puts the main suite first: of those at the root, if there are any, the one with the most code.
func (d *detector) sortSuites() {
	size := map[string]int{}
	for _, suite := range d.steps.Suites {
		size[suite.Name] = len(d.codeOf(suite))
	}
	slices.SortStableFunc(d.steps.Suites, func(a, b recipe.Step) int {
		rootFirst := cmp.Compare(min(len(a.Dir), 1), min(len(b.Dir), 1))
		return cmp.Or(rootFirst, cmp.Compare(size[b.Name], size[a.Name]))
	})
}

func (d *detector) codeOf(suite recipe.Step) []string {
	return slices.DeleteFunc(d.under(path.Clean(suite.Dir)), func(file string) bool {
		return !slices.Contains(suite.Extensions, path.Ext(file))
	})
}

func (d *detector) dropUnusedSetups() {
	users := slices.Concat(d.steps.Suites, d.steps.Checks, d.steps.Formatters)
	d.steps.Setups = slices.DeleteFunc(d.steps.Setups, func(setup recipe.Step) bool {
		return !slices.ContainsFunc(users, func(user recipe.Step) bool { return user.Setup == setup.Name })
	})
}

// graph maps a package's folder to the folders of the packages in the repository that it depends on.
type graph map[string][]string

// closure returns the given folders and all on which they depend, each after its dependencies.
func (g graph) closure(dirs ...string) []string {
	var order []string
	seen := map[string]bool{}
	var visit func(dir string)
	visit = func(dir string) {
		if seen[dir] {
			return
		}
		seen[dir] = true
		for _, dependency := range g[dir] {
			visit(dependency)
		}
		order = append(order, dir)
	}
	for _, dir := range dirs {
		visit(dir)
	}
	return order
}
