package definition

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/userfile"
)

const maxTimeout = 7 * 24 * time.Hour

// field is a key with its value. The value is nil if the key is absent or blank.
type field struct {
	*reader
	name  string
	line  int
	value *yaml.Node
}

// block is a mapping, which keeps track of the keys that have been read.
type block struct {
	field
	fields []field
	read   map[string]bool
}

func (f field) fail(format string, args ...any) { f.failAt(f.line, f.name+": "+format, args...) }
func (f field) warn(format string, args ...any) { f.warnAt(f.line, f.name+": "+format, args...) }

func (f field) is(kind yaml.Kind) bool { return f.value != nil && f.value.Kind == kind }

func (r *reader) fieldOf(name string, line int, value *yaml.Node) field {
	value = userfile.Unalias(value)
	if userfile.IsNull(value) {
		value = nil
	}
	return field{reader: r, name: name, line: line, value: value}
}

// block returns the field's value as a mapping, which is empty if the key is absent.
func (f field) block() *block {
	b := &block{field: f, read: map[string]bool{}}
	if f.is(yaml.MappingNode) {
		for _, entry := range userfile.Entries(f.value) {
			inner := f.fieldOf(entry.Key, entry.Line, entry.Value)
			if entry.Repeats > 0 {
				inner.fail("%s", entry.RepeatProblem())
			} else {
				b.fields = append(b.fields, inner)
			}
		}
	} else if f.value != nil {
		f.fail("want a block of `key: value` lines")
	}
	return b
}

// get returns the first of the spellings that has a value.
func (b *block) get(spellings ...string) field {
	found := field{reader: b.reader, name: spellings[0], line: b.line}
	for _, name := range slices.Backward(spellings) {
		b.read[name] = true
		if i := slices.IndexFunc(b.fields, func(f field) bool { return f.name == name }); i >= 0 &&
			(b.fields[i].value != nil || found.value == nil) {
			found = b.fields[i]
		}
	}
	return found
}

// ignore warns of each of the keys that is there.
func (b *block) ignore(why string, names ...string) {
	for _, name := range names {
		if f := b.get(name); f.value != nil {
			f.warn("ignored, since %s", why)
		}
	}
}

// finish warns of the keys that nothing has read, and suggests a known key for any that looks like a typo.
func (b *block) finish() {
	known := slices.Sorted(maps.Keys(b.read))
	for _, f := range b.fields {
		if b.read[f.name] {
			continue
		}
		if nearest, isClose := userfile.NearestKey(f.name, known); isClose {
			f.warn("unknown key, ignored; did you mean %s?", nearest)
		} else {
			f.warn("unknown key, ignored")
		}
	}
}

// items returns a list's entries, each under the list's name.
func (f field) items() (items []field) {
	if f.is(yaml.SequenceNode) {
		for _, item := range f.value.Content {
			items = append(items, f.fieldOf(f.name, item.Line, item))
		}
	} else if f.value != nil {
		f.fail("want a list, with a dash before each entry")
	}
	return items
}

// text returns a scalar as it is written.
func (f field) text() string {
	if f.is(yaml.ScalarNode) {
		return f.value.Value
	} else if f.value != nil {
		f.fail("want text; put quotes around any that starts with { or [, or has a colon")
	}
	return ""
}

func (f field) word() string { return strings.TrimSpace(f.text()) }

// anything returns a value of any kind as text.
func (f field) anything() string {
	if f.value == nil || f.is(yaml.ScalarNode) {
		return f.text()
	}
	written, _ := yaml.Marshal(f.value) // what was parsed can be written
	return strings.TrimSpace(string(written))
}

func (f field) isOn() bool {
	switch strings.ToLower(f.word()) {
	case "true", "yes", "on":
		return true
	case "", "false", "no", "off":
	default:
		f.fail("want true or false")
	}
	return false
}

// seconds reads a number of seconds as a duration. It returns zero if the key is absent.
func (f field) seconds() time.Duration {
	if f.value == nil {
		return 0
	}
	seconds, err := strconv.ParseFloat(f.word(), 64)
	if err != nil || !(seconds > 0) {
		f.fail("want a number of seconds above 0")
		return 0
	}
	return time.Duration(math.Min(seconds, maxTimeout.Seconds()) * float64(time.Second))
}
