package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/pkg/flow"
)

// complaintKeys are the keys that hold what a verifier objects to. The first one in the output counts.
var complaintKeys = []string{"issues", "failures", "feedback"}

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !isWordPart(r) })
}

// startsWith reports whether text begins with the words of prefix, in any letter case.
func startsWith(text, prefix string) bool {
	have, want := words(flow.Clip(text, 2*len(prefix)+maxKeyBytes)), words(prefix)
	return len(have) >= len(want) && slices.Equal(have[:len(want)], want)
}

// rejects reports whether any line says STATUS: retry. Unlike a pass, that counts however it is dressed up.
func (o output) rejects() bool {
	for line := range strings.Lines(o.text) {
		if strings.Contains(line, ":") && startsWith(strings.TrimSpace(line), "status retry") {
			return true
		}
	}
	return slices.ContainsFunc(o.values(keyStatus), func(status string) bool { return startsWith(status, "retry") })
}

// complaint returns what a rejection objects to.
func (o output) complaint() string {
	var found string
	for _, key := range complaintKeys {
		found = cmp.Or(found, o.value(key))
	}
	return flow.Clip(cmp.Or(found, strings.TrimSpace(o.text), "It gave no reason."), maxValueBytes)
}

// flaw returns why the output is not what its step expects, or "". A verdict must stand
// at the start of a line or a value, so that no mention of it in passing counts, and must be the only one.
func (o output) flaw(expects string, isVerdict bool) string {
	key, want, isKey := splitKey(expects)
	said := o.values(strings.ToLower(key))
	isKey = isKey && !strings.Contains(expects, "\n")
	if !isKey {
		said = nil
	}
	switch {
	case len(said) == 0 && isVerdict && (isKey || !o.opensWith(expects)):
		return fmt.Sprintf("no line of the reply starts with %q", expects)
	case len(said) == 0 && !strings.Contains(o.text, expects):
		return fmt.Sprintf("the reply lacks %q", expects)
	case !isVerdict:
		said = said[max(len(said)-1, 0):]
	}
	for _, value := range said {
		if !startsWith(value, want) {
			return fmt.Sprintf("the reply says %q, not %q", key+": "+firstLine(value), expects)
		}
	}
	if isVerdict && !strings.EqualFold(key, keyStatus) {
		return o.contradiction(expects)
	}
	return ""
}

// opensWith reports whether a line, or a key's value, starts with phrase.
func (o output) opensWith(phrase string) bool {
	return strings.Contains("\n"+o.text, "\n"+phrase) ||
		slices.ContainsFunc(o.keys, func(key definition.Variable) bool { return strings.HasPrefix(key.Value, phrase) })
}

// contradiction finds a status that is no success, where a verdict is expected in other words.
func (o output) contradiction(expects string) string {
	successes := []string{"done", "ok", "pass", "passed", "approved", "success"}
	for _, status := range o.values(keyStatus) {
		if !strings.Contains(expects, firstLine(status)) &&
			!slices.ContainsFunc(successes, func(word string) bool { return startsWith(status, word) }) {
			return fmt.Sprintf("the reply says %q", "STATUS: "+firstLine(status))
		}
	}
	return ""
}
