package detect

import (
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

var (
	taskVariable = lazyregexp.New(`(?m)^(?:export +)?(\w+) *[:?]*= *"?(.*?)"?$`)
	variableUse  = lazyregexp.New(`\$[({](\w+)[)}]|\{\{ *(\w+) *\}\}`)
	// taskHeader matches the line that starts a rule: its names, its prerequisites and, after ";", a command.
	taskHeader = lazyregexp.New(`^@?([\w./-][^:#]*?) *::?((?:[^=;#][^;#]*)?)(?:;(.*)|#.*)?$`)
	taskCall   = lazyregexp.New(`^(?:\$[({]MAKE[)}]|make|just) +([\w-]+)$`)
)

// taskFile is a Makefile or justfile, read only far enough to tell what a target runs.
type taskFile struct {
	prerequisites graph
	commands      map[string][]string
}

func parseTasks(text, runner string) taskFile {
	text = strings.ReplaceAll(text, "\\\n", " ")
	variables := map[string]string{}
	for _, match := range taskVariable().FindAllStringSubmatch(text, -1) {
		variables[match[1]] = expandVariables(match[2], variables)
	}
	tasks := taskFile{prerequisites: graph{}, commands: map[string][]string{}}
	var targets []string
	for line := range strings.SplitSeq(text, "\n") {
		header := taskHeader().FindStringSubmatch(line)
		switch {
		case header != nil && !taskVariable().MatchString(line):
			targets = strings.Fields(header[1])
			if runner == "just" { // the other words are parameters
				targets = targets[:1]
			}
			for _, target := range targets {
				tasks.prerequisites[target] = append(tasks.prerequisites[target], strings.Fields(header[2])...)
			}
			tasks.add(targets, expandVariables(header[3], variables))
		case strings.HasPrefix(line, "\t"), strings.HasPrefix(line, " "):
			tasks.add(targets, expandVariables(line, variables))
		}
	}
	return tasks
}

// expandVariables leaves the names of secrets in place, so that a recipe which needs one is recognised.
func expandVariables(text string, variables map[string]string) string {
	const maxLength = 1000 // variables that double each other would otherwise fill the memory
	return variableUse().ReplaceAllStringFunc(text, func(use string) string {
		value, known := variables[strings.Trim(use, "$(){} ")]
		if !known || len(value) > maxLength || reachingOut().MatchString(use) {
			return use
		}
		return value
	})
}

func (t taskFile) add(targets []string, line string) {
	for _, command := range commands(line) {
		command = strings.TrimLeft(command, "@+- ")
		call := taskCall().FindStringSubmatch(command)
		for _, target := range targets {
			if call != nil {
				t.prerequisites[target] = append(t.prerequisites[target], call[1])
			} else {
				t.commands[target] = append(t.commands[target], command)
			}
		}
	}
}

// script returns the commands of target, and of each of its prerequisites that follow accepts.
func (t taskFile) script(target string, follow func(prerequisite string) bool) []string {
	var script []string
	for _, name := range t.prerequisites.closure(target) {
		if name == target || follow(name) {
			script = append(script, t.commands[name]...)
		}
	}
	return script
}
