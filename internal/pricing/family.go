package pricing

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

const claudeLine = "claude"

// family is a maker's line of models, such as gpt, in one of its named sizes or else its full one.
type family struct{ line, size string }

func familyOf(model string) family {
	words := strings.FieldsFunc(plainName(model), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 {
		return family{}
	}
	found := family{line: words[0]}
	if slices.Contains([]string{"opus", "sonnet", "haiku"}, found.line) { // Claude Code's aliases
		found.line = claudeLine
	}
	for _, size := range []string{"opus", "sonnet", "haiku", "flash", "mini", "nano"} {
		if slices.Contains(words, size) {
			found.size = size
		}
	}
	return found
}

// isProprietary reports whether only its maker can run a model, so that a private address must be a proxy.
func isProprietary(model string) bool {
	lines := []string{claudeLine, "gpt", "o", "gemini", "grok"}
	isOpen := func(start string) bool { return strings.HasPrefix(plainName(model), start) }
	return slices.Contains(lines, familyOf(model).line) && !slices.ContainsFunc(openGPTs, isOpen)
}

// openGPTs has the starts of the names of those that anyone can run.
var openGPTs = strings.Fields(`gpt-oss gpt-j gpt-neo gpt2 gpt-2 gpt4all`)

// dearestOfFamily stands in for a model that the list lacks. One of no known line counts as the dearest Claude.
func dearestOfFamily(model string, at time.Time) *entry {
	own, entries := familyOf(model), list()
	sum := func(e *entry) float64 {
		current := e.periodAt(at).Rates
		return current.Input + current.Output
	}
	for _, wanted := range []family{own, {line: own.line}, {line: claudeLine}} {
		var dearest *entry
		for i := range entries {
			candidate := &entries[i]
			if !strings.HasPrefix(candidate.ID, wanted.line) || familyOf(candidate.ID) != wanted {
				continue
			}
			// The reseller comes last in the list, and also has makers' models in dearer tiers.
			isResale := dearest != nil && dearest.Provider != reseller && candidate.Provider == reseller
			if !isResale && !isOutlier(candidate.ID, model) && (dearest == nil || sum(candidate) > sum(dearest)) {
				dearest = candidate
			}
		}
		if dearest != nil {
			return dearest
		}
	}
	panic("the price list has no Claude")
}

// retired has the starts of the ids of old generations, whose prices no new model has come near.
var retired = strings.Fields(`gpt-3 gpt-4 o1 claude-2 claude-v claude-3 claude-4 claude-opus-4-0 claude-opus-4-1`)

// isOutlier picks out retired models, and OpenAI's pro models unless the unknown one is such.
// At several times the usual price, they would spend a task's budget in a few requests.
func isOutlier(id, unknown string) bool {
	line := familyOf(id).line
	isPro := (line == "gpt" || line == "o") && strings.Contains(id, "-pro")
	if isPro && !strings.Contains(plainName(unknown), "-pro") {
		return true
	}
	return slices.ContainsFunc(retired, func(start string) bool { return strings.HasPrefix(id, start) })
}
