package testrunner

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// runMake follows a call of make.
func (s *shell) runMake(args arguments) {
	s = s.within(&args, "-C", "--directory")
	files := args.take("-f", "--file", "--makefile")
	args.take("-I", "-o", "-W")
	folder := s.locate(".")
	if folder == "" {
		return
	}
	var file string
	if len(files) > 0 {
		file = s.locate(files[0])
	} else {
		file = s.chain.find([]string{folder}, makefileNames)
	}
	if !s.chain.tree.Has(file) {
		return
	}
	m := s.chain.makefile(file, folder)
	goals := slices.DeleteFunc(args.operands(), func(word string) bool {
		return word == unknown || wrapperOperand().MatchString(word)
	})
	if len(goals) == 0 {
		goals, m.usesDefaultGoal = []string{m.defaultGoal()}, true
	}
	for _, goal := range goals {
		s.chain.followTarget(m, goal, s.from)
	}
}

func (c *chain) makefile(file, folder string) *makefile {
	if c.makefiles[file] == nil {
		c.makefiles[file] = loadMakefile(c.tree, file, folder)
	}
	return c.makefiles[file]
}

// guessMakeGoals follows the rules that are named for tests, in a file where the command runs none.
func (c *chain) guessMakeGoals(file string) {
	for _, m := range c.makefiles {
		if m.files[file] != nil && len(m.testTargets) > 0 {
			return
		}
	}
	m := c.makefile(file, path.Dir(file))
	for _, target := range slices.Sorted(maps.Keys(m.rules)) {
		if testWord().MatchString(target) || target == "check" {
			c.followTarget(m, target, fromTest)
		}
	}
}

func (c *chain) followTarget(m *makefile, target string, from caller) {
	runsTests := !m.builds(target) && c.followsRecipe(target, from)
	if !m.visited.add(target) && (!runsTests || m.testTargets[target]) {
		return
	}
	if runsTests {
		m.testTargets.add(target)
	}
	prerequisitesFrom := fromTest
	if runsTests {
		prerequisitesFrom = from
	}
	for _, prerequisite := range m.prerequisites(target) {
		c.followTarget(m, prerequisite, prerequisitesFrom)
	}
	// A rule such as `all: app test` decides whether the tests run at all.
	leadsToTests := len(m.recipe(target)) == 0 && slices.ContainsFunc(m.prerequisites(target), func(name string) bool {
		return m.testTargets[name]
	})
	if !runsTests && !leadsToTests {
		return
	}
	m.markTestTarget(target)
	for _, command := range m.recipe(target) {
		c.newShell(m.folder, callerIn(target)).runText(strings.TrimLeft(m.expand(command, target), "@+- \t"))
	}
}

func (m *makefile) markTestTarget(target string) {
	m.testTargets.add(target)
	for _, line := range m.linesOf(target) {
		for _, name := range line.names {
			m.testRules.add(name)
		}
		text := line.value
		if line.kind == ruleLine && line.operator == "" {
			checks, _ := m.splitPrerequisites(line)
			text = strings.Join(checks, " ")
		}
		m.markVariables(line, text)
	}
}

// markVariables records the variables in a text and in the conditions around its line, and those that they use.
func (m *makefile) markVariables(line makeLine, text string) {
	conditions := strings.Join(slices.Concat(line.branches...), "\n")
	for _, groups := range makeMention().FindAllStringSubmatch(text+"\n"+conditions, -1) {
		if !m.variables.add(groups[1]) {
			continue
		}
		for _, definition := range m.lines {
			if definition.kind == variableLine && slices.Contains(definition.names, groups[1]) {
				m.markVariables(definition, definition.value)
			}
		}
	}
}
