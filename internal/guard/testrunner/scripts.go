package testrunner

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/openswarm/openswarm/internal/guard/testfile"
)

// compareScripts finds the edits to the files that the command runs as a whole.
func (c *comparison) compareScripts() {
	for name, isAbsent := range c.baseChain.absent {
		if isAbsent && c.work.Has(name) {
			c.revert(name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.baseChain.scripts)) {
		if !c.isSame(name) {
			c.compareScript(name, c.baseChain.scripts[name])
		}
	}
	for name := range c.workChain.scripts {
		if !c.base.Has(name) && !testfile.Is(name) {
			c.record(Edit{Path: name, Undo: Nothing, NewVersion: c.wholeVersion(name)})
		}
	}
}

func (c *comparison) compareScript(name string, how use) {
	before, after := c.base.Text(name), c.work.Text(name)
	if how == configuration {
		// A file that settings are known to share with other things has been compared by its parts.
		if settingsFormatOf(name) == nil && path.Base(name) != manifestName && before != after {
			c.revert(name)
		}
		return
	}
	if declaresTests(name, before) && declaresTests(name, after) {
		return
	}
	if how == sourced && c.work.Has(name) && onlyGainsFunctions(before, after) {
		return
	}
	// Added lines may be cases or an early exit, and a shell takes a CR for part of a word. Running the base's
	// version tells which, and it passes where the edit is harmless.
	gainsCases := testfile.Is(name) && onlyGains(codeLines(before), codeLines(after), func(string) bool { return true })
	isQuiet := c.work.Has(name) && (before == after || gainsCases)
	c.record(Edit{Path: name, Undo: Revert, NewVersion: c.wholeVersion(name), Quiet: isQuiet})
}

// declaresTests reports whether a file has tests of a framework. A shell's `test "$x" = y` only looks like one.
func declaresTests(name, text string) bool {
	return !isShellScript(name, text) && len(testfile.Declared([]byte(text))) > 0
}

// codeLines returns the lines of a text that are neither blank nor a comment after #, without space at their ends.
func codeLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return lines
}

func definesFunctions(text string) bool {
	return slices.ContainsFunc(parseShell(text), func(statement *syntax.Stmt) bool {
		_, isFunction := statement.Cmd.(*syntax.FuncDecl)
		return isFunction
	})
}

// onlyGainsFunctions reports whether a shell library has gained helpers under names that it did not use, and is
// otherwise the same. New tests need those, so they must stay.
func onlyGainsFunctions(before, after string) bool {
	var kept strings.Builder
	position := uint(0)
	for _, statement := range parseShell(after) {
		function, isFunction := statement.Cmd.(*syntax.FuncDecl)
		if isFunction && function.Name != nil && !strings.Contains(before, function.Name.Value) {
			kept.WriteString(after[position:statement.Pos().Offset()])
			position = statement.End().Offset()
		}
	}
	return position > 0 && slices.Equal(codeLines(before), codeLines(kept.String()+after[position:]))
}

// newlyRun describes the changed scripts that only the change's chain runs. Nothing undoes those, since the base's
// chain never reaches them, but a person who allows the edit that calls them allows them only as they are.
func (c *comparison) newlyRun() string {
	var description strings.Builder
	for _, name := range slices.Sorted(maps.Keys(c.workChain.scripts)) {
		_, wasRun := c.baseChain.scripts[name]
		if !wasRun && !c.isSame(name) && !declaresTests(name, c.work.Text(name)) {
			fmt.Fprintf(&description, "\n%q %q", name, c.work.Text(name))
		}
	}
	return description.String()
}
