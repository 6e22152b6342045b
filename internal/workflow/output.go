package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/openswarm/openswarm/internal/workflow/definition"
)

const (
	// maxKeys and maxValueBytes bound what is kept of one output.
	maxKeys       = 100
	maxValueBytes = 64 << 10
	maxKeyBytes   = 100

	keyStatus   = "status"
	keyQuestion = "question"
)

// complaintKeys hold what a verifier objects to, the first that is there.
var complaintKeys = []string{"issues", "failures", "feedback"}

// output is what a step printed.
type output struct {
	text string
	// keys are in lower case and in their order, with any repeats.
	keys []definition.Variable
}

// splitKey reads a line that begins a value: capitals, digits and _ from the first column, and a colon.
func splitKey(line string) (key, rest string, ok bool) {
	key, rest, ok = strings.Cut(line, ":")
	if !ok || key == "" || len(key) > maxKeyBytes || (key[0] >= '0' && key[0] <= '9') {
		return "", "", false
	}
	return key, rest, strings.Trim(key, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}

// parseOutput joins each line that has no key to the value above it.
func parseOutput(text string) output {
	out := output{text: strings.TrimLeft(strings.ReplaceAll(text, "\r\n", "\n"), "\ufeff")}
	start, offset := 0, 0
	finish := func() {
		if len(out.keys) > 0 {
			out.keys[len(out.keys)-1].Value = strings.TrimSpace(out.text[start:offset])
		}
	}
	for line := range strings.Lines(out.text) {
		if key, _, ok := splitKey(line); ok {
			finish()
			out.keys, start = append(out.keys, definition.Variable{Name: strings.ToLower(key)}), offset+len(key)+1
		}
		offset += len(line)
	}
	finish()
	return out
}

// values returns each that the key was given.
func (o output) values(key string) (values []string) {
	for _, variable := range o.keys {
		if variable.Name == key {
			values = append(values, variable.Value)
		}
	}
	return values
}

// value returns the last.
func (o output) value(key string) string {
	values := append([]string{""}, o.values(key)...)
	return values[len(values)-1]
}

// variables returns the keys that later steps may use, each once.
func (o output) variables() (variables []definition.Variable) {
	for _, key := range o.keys {
		if strings.HasPrefix(key.Name, strings.ToLower(definition.StoriesKey)) || definition.IsBuiltIn(key.Name) {
			continue
		}
		key.Value = clip(key.Value, maxValueBytes)
		if i := slices.IndexFunc(variables, func(v definition.Variable) bool { return v.Name == key.Name }); i >= 0 {
			variables[i] = key
		} else if len(variables) < maxKeys {
			variables = append(variables, key)
		}
	}
	return variables
}

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !isWordPart(r) })
}

// startsWith reports whether text begins with the words of prefix, in any letter case.
func startsWith(text, prefix string) bool {
	have, want := words(clip(text, 2*len(prefix)+maxKeyBytes)), words(prefix)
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
	return clip(cmp.Or(found, strings.TrimSpace(o.text), "It gave no reason."), maxValueBytes)
}

// flaw returns why the output is not what its step expects, or "". A verdict must stand
// in a key's own line, so that no mention of it in passing counts, and must be the only one.
func (o output) flaw(expects string, isVerdict bool) string {
	key, want, isKey := splitKey(expects)
	said := o.values(strings.ToLower(key))
	if isKey = isKey && !strings.Contains(expects, "\n"); !isKey || (len(said) == 0 && !isVerdict) {
		if !strings.Contains(o.text, expects) {
			return fmt.Sprintf("the reply lacks %q", expects)
		}
		said = nil
	} else if len(said) == 0 {
		return fmt.Sprintf("no line of the reply starts with %q", expects)
	}
	if !isVerdict {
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

// contradiction finds a status that is no success, where a verdict is expected in other words.
func (o output) contradiction(expects string) string {
	successes := []string{"done", "ok", "pass", "passed", "approved", "success"}
	for _, status := range o.values(keyStatus) {
		if !strings.Contains(expects, firstLine(status)) && !slices.ContainsFunc(successes, func(word string) bool { return startsWith(status, word) }) {
			return fmt.Sprintf("the reply says %q", "STATUS: "+firstLine(status))
		}
	}
	return ""
}

// clip cuts text to about limit bytes.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

func firstLine(text string) string {
	const maxBytes = 160
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return clip(strings.TrimSpace(strings.TrimPrefix(line, "- ")), maxBytes)
}
