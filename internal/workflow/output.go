package workflow

import (
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/workflow/definition"
	"github.com/openswarm/openswarm/pkg/flow"
)

const (
	// maxKeys and maxValueBytes bound what is kept of one output.
	maxKeys       = 100
	maxValueBytes = 64 << 10
	maxKeyBytes   = 100

	keyStatus   = "status"
	keyQuestion = "question"
)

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

// values returns each value that the output gives the key.
func (o output) values(key string) (values []string) {
	for _, variable := range o.keys {
		if variable.Name == key {
			values = append(values, variable.Value)
		}
	}
	return values
}

// value returns the key's last value, or "".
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
		key.Value = flow.Clip(key.Value, maxValueBytes)
		if i := slices.IndexFunc(variables, func(v definition.Variable) bool { return v.Name == key.Name }); i >= 0 {
			variables[i] = key
		} else if len(variables) < maxKeys {
			variables = append(variables, key)
		}
	}
	return variables
}

func firstLine(text string) string {
	const maxBytes = 160
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return flow.Clip(strings.TrimSpace(strings.TrimPrefix(line, "- ")), maxBytes)
}
