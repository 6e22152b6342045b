package testrunner

import (
	"path"
	"slices"
	"strings"
)

// maxTexts bounds the scripts and lines of recipes that are read, since one may call itself through `eval`.
const maxTexts = 5000

// chain is all that the test command runs in one tree, as far as reading can tell.
type chain struct {
	tree    Tree
	changed []string

	// scripts has the files that count as a whole, with how each is used.
	scripts map[string]use
	// absent has the paths that were looked for in vain. A file added there takes over.
	absent set
	// packageScripts has the names of the scripts that run, by the path of their package.json.
	packageScripts map[string]set
	// recipes has the names of the recipes that run, by the path of their justfile or Taskfile.
	recipes map[string]set
	// makefiles has each makefile that make is started on, by its path.
	makefiles map[string]*makefile

	// isGuessing is set while recipes are followed that the command may not run. No file is followed from those.
	isGuessing bool
	textsRead  int
}

// use is how a file is used.
type use int

const (
	executed use = iota
	sourced
	configuration
)

// caller is what runs a command. It decides how readily an executed file is taken for part of the runner.
type caller int

const (
	// fromCommand is the test command itself, which runs what judges the code.
	fromCommand caller = iota
	// fromRecipe is a recipe for tests, which may also try the program out.
	fromRecipe
	// fromTest is a script, or a command whose output is examined. What it runs is usually the code under test.
	fromTest
)

// followCommand returns the chain of a test command.
func followCommand(tree Tree, changed []string, command string) *chain {
	c := &chain{
		tree: tree, changed: changed, scripts: map[string]use{}, absent: set{},
		packageScripts: map[string]set{}, recipes: map[string]set{}, makefiles: map[string]*makefile{},
	}
	c.newShell(".", fromCommand).runText(command)

	// The command may reach recipes by ways that cannot be read, such as a script outside the repository.
	c.isGuessing = true
	for _, name := range changed {
		switch {
		case !tree.Has(name), isSample(name):
		case path.Base(name) == manifestName:
			c.guessPackageScripts(name)
		case slices.Contains(makefileNames, path.Base(name)), path.Ext(name) == ".mk":
			c.guessMakeGoals(name)
		}
	}
	return c
}

// callerIn returns the caller of the commands in a recipe.
func callerIn(recipe string) caller {
	if buildName().MatchString(recipe) || (strings.HasPrefix(recipe, "pre") && testWord().MatchString(recipe)) {
		return fromTest
	}
	return fromRecipe
}

// followsRecipe reports whether a recipe that is called by name is part of the runner.
func (c *chain) followsRecipe(name string, from caller) bool {
	return isCheckRecipe(name) || (from != fromTest && !c.isGuessing)
}

// find returns the first of the names that a folder has, or "". It records those that come before it as absent.
func (c *chain) find(folders, names []string) string {
	var missed []string
	for _, folder := range folders {
		for _, name := range names {
			file := path.Join(folder, name)
			if !c.tree.Has(file) {
				missed = append(missed, file)
				continue
			}
			for _, earlier := range missed {
				c.absent[earlier] = c.absent[earlier] || !c.isGuessing
			}
			return file
		}
	}
	return ""
}

// addScript records a file that counts as a whole, and reports whether it is new to the chain.
func (c *chain) addScript(file string, how use) bool {
	_, isKnown := c.scripts[file]
	if isKnown || c.isGuessing || file == "" {
		return false
	}
	c.scripts[file] = how
	return true
}

// execution is a file in executed position.
type execution struct {
	file string
	how  use
	// byShell says that a shell reads the file, whatever its first line says.
	byShell   bool
	arguments []string
}

// isRunner tells a part of the runner from the code under test.
func (c *chain) isRunner(run execution, from caller) bool {
	switch {
	case isMachinery(run.file):
		return true
	case from == fromTest, isProduct(run.file):
		return false
	case run.how == sourced:
		// A library of functions is sourced in order to test them.
		return !definesFunctions(c.tree.Text(run.file))
	case from == fromCommand, toolingFolder().MatchString(run.file):
		return true
	}
	hasInput := slices.ContainsFunc(run.arguments, func(word string) bool { return !isFlag(word) })
	return !hasInput && (run.byShell || isShellScript(run.file, c.tree.Text(run.file)))
}

// execute follows a file that a shell runs or sources.
func (s *shell) execute(run execution) {
	c := s.chain
	if run.file == "" || c.isGuessing {
		return
	}
	if !c.tree.Has(run.file) {
		if run.how == sourced && isMachinery(run.file) {
			c.absent.add(run.file)
		}
		return
	}
	if !c.isRunner(run, s.from) || !c.addScript(run.file, run.how) {
		return
	}
	text := c.tree.Text(run.file)
	if !run.byShell && !isShellScript(run.file, text) {
		return
	}
	inner := s.subshell(fromTest)
	inner.variables["BASH_SOURCE"] = absolute(run.file)
	if run.how == executed {
		inner.variables["0"] = absolute(run.file)
	}
	inner.runText(text)
}
