package definition

import (
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// askedKeys returns, in lower case, the keys that text asks for. `KEY: {{key}}` shows a value, and asks for nothing.
func askedKeys(text string) (keys []string) {
	for _, match := range regexp.MustCompile(`\b([A-Z_][A-Z0-9_]*):([ \t]*\{\{)?`).FindAllStringSubmatch(text, -1) {
		if match[2] == "" {
			keys = append(keys, strings.ToLower(match[1]))
		}
	}
	return keys
}

// checkPlaceholders warns of what will not be filled in. asked has the keys of each step.
func (r *reader) checkPlaceholders(at int, fields written, asked [][]string) {
	step := r.Steps[at]
	if first := slices.IndexFunc(r.Steps, func(s Step) bool { return s.Loop }); at == first && r.Planner(at) < 0 {
		fields.loop.warn("no earlier step asks for %s, and a loop without stories stops the run", StoriesKey)
	}
	if name := placeholder().FindString(step.Run); name != "" {
		fields.run.warn("%s is not filled in, since a command gets its variables in the environment; write \"$%s\"",
			name, EnvName(strings.Trim(name, "{}")))
	}
	for _, span := range regexp.MustCompile(`\{\{[ \w.-]+\}\}`).FindAllStringIndex(step.Input, maxEntries) {
		match, place := step.Input[span[0]:span[1]], fields.input
		if place.value.Style == yaml.LiteralStyle {
			place.line = place.value.Line + 1 + strings.Count(step.Input[:span[0]], "\n")
		}
		if !placeholder().MatchString(match) {
			place.warn("%s stays as it is; a variable's name has only letters, digits and _", match)
		} else if !r.isSet(strings.Trim(match, "{}"), at, asked) {
			place.warn("nothing sets %s: it is not in context, and no earlier step asks for it", match)
		}
	}
}

// isSet reports whether a variable can have a value when the step at the given place runs.
func (r *reader) isSet(name string, at int, asked [][]string) bool {
	if _, inContext := lookUp(r.Context, name); inContext {
		return true
	}
	name, at = strings.ToLower(name), max(at, r.LoopOf(r.Steps[at]))
	if slices.Contains(storyVariables, name) {
		return slices.ContainsFunc(r.Steps[:at+1], func(s Step) bool { return s.Loop })
	}
	for i, step := range r.Steps {
		// A later step has given its output if it sends the work back, and so has a loop at its second story.
		if (i < at || step.Loop && i == at || r.Verifies(step)) &&
			(name == "status" || slices.Contains(asked[i], name)) {
			return true
		}
	}
	return IsBuiltIn(name)
}
