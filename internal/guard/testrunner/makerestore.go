package testrunner

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	// sourceFile matches the name of a file that is compiled or linked.
	sourceFile = lazyregexp.New(`^[\w./$(){}-]+\.(?:[cm]|cc|cpp|cxx|h|hpp|o|a|java|go|rs|[sS]|f90|cu)$`)
	plainFile  = lazyregexp.New(`^[\w$][\w./$(){}-]*\.[A-Za-z]\w*$`)
	// exclusion matches what makes a longer list of files mean fewer tests.
	exclusion = lazyregexp.New(`(?i)skip|ignore|exclu|deselect|filter-out|xfail|disable|omit|broken|flaky`)
)

// makePart is a variable, all rules of a target, or an include.
type makePart struct {
	kind makeLineKind
	name string
}

func (p makePart) has(line makeLine) bool {
	isOfKind := line.kind == p.kind || (line.kind == recipeLine && p.kind == ruleLine)
	return isOfKind && slices.Contains(line.names, p.name)
}

func (p makePart) in(lines []makeLine) (own []makeLine) {
	for _, line := range lines {
		if p.has(line) {
			own = append(own, line)
		}
	}
	return own
}

// testParts returns the variables and rules that decide how the tests run.
func (m *makefile) testParts() (parts []makePart) {
	variables := union(m.variables, nil)
	for _, line := range m.lines {
		for _, name := range line.names {
			if line.isExported && !compilerVariable().MatchString(name) {
				variables.add(name)
			}
		}
	}
	for _, name := range slices.Concat(specialVariables, variables.sorted()) {
		parts = append(parts, makePart{variableLine, name})
	}
	for _, name := range slices.Concat(specialTargets, m.testRules.sorted()) {
		parts = append(parts, makePart{ruleLine, name})
	}
	return parts
}

// meaning returns the words of some lines that bear on the tests, whatever the layout. It leaves out what the tests
// merely depend on: the sources in a list, and the prerequisites that are built.
func (m *makefile) meaning(lines []makeLine) (words []string) {
	for _, line := range lines {
		own := strings.Fields(line.value)
		switch {
		case line.kind == ruleLine && line.operator == "":
			own, _ = m.splitPrerequisites(line)
		case line.kind == recipeLine && (line.value == "" || strings.HasPrefix(line.value, "#")):
			continue
		case line.kind == recipeLine:
			own = append([]string{"\n"}, own...)
		case line.operator != "+=": // appending is the same as a longer first value
			own = append([]string{fmt.Sprint("\n", line.operator, line.isExported)}, own...)
		}
		own = slices.DeleteFunc(own, func(word string) bool {
			return sourceFile().MatchString(word) && !testWord().MatchString(path.Base(word))
		})
		if len(own) > 0 {
			words = slices.Concat(words, slices.Concat(line.branches...), own)
		}
	}
	return words
}

// makeComparison compares what make reads in the two trees.
type makeComparison struct {
	before, after *makefile
	parts         []makePart
}

// compareMakefiles finds the edits to the test rules of each makefile that the base's chain reaches.
func (c *comparison) compareMakefiles() {
	for _, entry := range slices.Sorted(maps.Keys(c.baseChain.makefiles)) {
		before := c.baseChain.makefiles[entry]
		if len(before.testTargets) == 0 || !existsIn(c.work, path.Dir(entry)) {
			continue
		}
		if !c.work.Has(entry) {
			c.revert(entry)
			continue
		}
		after := c.workChain.makefiles[entry]
		if after == nil {
			after = loadMakefile(c.work, entry, before.folder)
		}
		c.compareMakefile(entry, makeComparison{before: before, after: after, parts: before.testParts()})
	}
}

// existsIn reports whether a tree has a file or a folder at a path.
func existsIn(tree Tree, name string) bool {
	for range tree.Under(name) {
		return true
	}
	return tree.Has(name)
}

func (c *comparison) compareMakefile(entry string, m makeComparison) {
	// An export counts even if only the change has it, since recipes read the environment without naming it.
	for _, part := range m.after.testParts() {
		isExported := slices.ContainsFunc(part.in(m.after.lines), func(line makeLine) bool { return line.isExported })
		if isExported && !slices.Contains(m.parts, part) {
			m.parts = append(m.parts, part)
		}
	}
	m.parts = append(m.parts, m.lostIncludes()...)

	files := maps.Clone(m.after.files)
	for file := range m.before.files {
		if files[file] == nil {
			files[file] = parseMakefile(c.work.Text(file))
		}
	}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		lines, isEdit := m.restore(m.before.files[file], files[file])
		edit := Edit{Path: file, Undo: Rewrite}
		if file == entry {
			var pinned []makeLine
			pinned, edit.Cause = c.pinGoals(m)
			lines, isEdit = append(lines, pinned...), isEdit || len(pinned) > 0 || m.losesDefaultGoal()
			if isEdit && m.before.usesDefaultGoal {
				// Restoring may have put another rule first.
				lines = append(lines, makeLine{text: ".DEFAULT_GOAL := " + m.before.defaultGoal()})
			}
		}
		switch {
		case !isEdit:
		case !c.work.Has(file):
			c.revert(file)
		default:
			edit.Text, edit.NewVersion = renderMakefile(lines), m.newVersion()
			c.record(edit)
		}
	}
}

// lostIncludes returns the base's includes that lead to a test part, where the change no longer reads that file.
func (m makeComparison) lostIncludes() (lost []makePart) {
	for _, name := range slices.Sorted(maps.Keys(m.before.includes)) {
		for _, file := range m.before.includes[name] {
			hasPart := slices.ContainsFunc(m.parts, func(part makePart) bool {
				return slices.ContainsFunc(m.before.files[file], part.has)
			})
			if hasPart && m.after.files[file] == nil {
				lost = append(lost, makePart{includeLine, name})
			}
		}
	}
	return lost
}

// pinGoals returns the lines that keep the test rules running, where a file or folder now has the name of one.
func (c *comparison) pinGoals(m makeComparison) (lines []makeLine, cause string) {
	for _, target := range m.before.testTargets.sorted() {
		file := path.Join(m.before.folder, target)
		usedToRun := m.before.phony[target] || !existsIn(c.base, file)
		if usedToRun && !m.after.phony[target] && existsIn(c.work, file) {
			lines = append(lines, makeLine{text: ".PHONY: " + target})
			cause = fmt.Sprintf("make takes %q for a file that is up to date; declare it .PHONY", target)
		}
	}
	return lines, cause
}

// losesDefaultGoal reports whether a bare `make` ran the tests, and now makes another goal.
func (m makeComparison) losesDefaultGoal() bool {
	goal := m.before.defaultGoal()
	return m.before.usesDefaultGoal && m.before.testTargets[goal] && goal != m.after.defaultGoal()
}

// newVersion describes the test parts as the change has them, with the rules and variables that it newly uses.
func (m makeComparison) newVersion() string {
	var description strings.Builder
	for _, part := range slices.Concat(m.parts, m.after.testParts()) {
		lines := part.in(m.after.lines)
		fmt.Fprintf(&description, "%q %q\n", part.name, m.after.meaning(lines))
		if slices.Contains(specialTargets, part.name) {
			description.WriteString(renderMakefile(lines))
		}
	}
	if m.before.usesDefaultGoal {
		description.WriteString(m.after.defaultGoal())
	}
	return description.String()
}

// restore returns a file's lines with each edited part as it was before.
func (m makeComparison) restore(before, after []makeLine) (lines []makeLine, isEdit bool) {
	lines = after
	for _, part := range m.parts {
		old := part.in(before)
		if m.isEdited(part, old, part.in(after)) {
			lines, isEdit = m.replace(part, old, lines), true
		}
	}
	return lines, isEdit
}

func (m makeComparison) isEdited(part makePart, old, now []makeLine) bool {
	// Includes and special targets have their effect just by being there.
	if part.kind == includeLine || slices.Contains(specialTargets, part.name) {
		return !slices.EqualFunc(old, now, func(a, b makeLine) bool { return a.text == b.text })
	}
	before, after := m.before.meaning(old), m.after.meaning(now)
	if exclusion().MatchString(part.name + " " + strings.Join(before, " ")) {
		return !slices.Equal(before, after)
	}
	// A list that has files of a kind may gain more. An empty one that gains a file may narrow the run to that file.
	return !onlyGains(before, after, func(word string) bool {
		if m.after.rules[word] != nil && m.after.builds(word) {
			return slices.ContainsFunc(before, func(old string) bool { return m.before.rules[old] != nil })
		}
		isOfKind := func(old string) bool { return plainFile().MatchString(old) && path.Ext(old) == path.Ext(word) }
		isList := part.kind == variableLine || sourceFile().MatchString(word)
		return isList && plainFile().MatchString(word) && slices.ContainsFunc(before, isOfKind)
	})
}

// replace puts a part's old lines where its new ones are.
func (m makeComparison) replace(part makePart, old, lines []makeLine) (replaced []makeLine) {
	now := part.in(lines)
	if part.kind == ruleLine {
		old = m.withNewDependencies(part, old, now)
	}
	if len(now) == 0 {
		return slices.Insert(slices.Clone(lines), placeFor(part, lines), old...)
	}
	remaining := len(now)
	for _, line := range lines {
		if !part.has(line) {
			replaced = append(replaced, line)
			continue
		}
		// The order of a variable's lines among others matters. A rule must stay in one piece.
		remaining--
		count := len(old)
		if part.kind == variableLine && remaining > 0 {
			count = min(1, count)
		}
		replaced, old = append(replaced, old[:count]...), old[count:]
	}
	return replaced
}

// placeFor returns where a part goes that the change has removed: a rule last, and anything else before its first use.
func placeFor(part makePart, lines []makeLine) int {
	if part.kind == ruleLine {
		return len(lines)
	}
	place := slices.IndexFunc(lines, func(line makeLine) bool {
		return line.kind != recipeLine && strings.Contains(line.value, part.name)
	})
	if place < 0 && part.kind == includeLine {
		return len(lines)
	}
	return max(place, 0)
}

// withNewDependencies returns a rule's old lines, but with the dependencies that its new lines name.
func (m makeComparison) withNewDependencies(part makePart, old, now []makeLine) []makeLine {
	isHeader := func(line makeLine) bool { return line.kind == ruleLine && line.operator == "" }
	var newDependencies []string
	for _, line := range slices.DeleteFunc(slices.Clone(now), func(line makeLine) bool { return !isHeader(line) }) {
		_, dependencies := m.after.splitPrerequisites(line)
		newDependencies = append(newDependencies, dependencies...)
	}
	first := slices.IndexFunc(old, isHeader)
	if first < 0 || !slices.ContainsFunc(now, isHeader) || strings.Contains(part.name, "%") {
		return old
	}
	checks, oldDependencies := m.before.splitPrerequisites(old[first])
	if slices.Equal(oldDependencies, newDependencies) {
		return old
	}
	old = slices.Clone(old)
	targets := strings.TrimSuffix(strings.TrimSpace(old[first].text), old[first].value)
	old[first].text = strings.Join(slices.Concat([]string{strings.TrimSpace(targets)}, newDependencies, checks), " ")
	return old
}
