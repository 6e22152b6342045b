package definition

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
)

const (
	// maxExpandedBytes and maxDepth bound a file with its aliases written out.
	maxExpandedBytes = 16 << 20
	maxDepth         = 100
	maxTimeout       = 7 * 24 * time.Hour
)

// roomAfter returns what is left of room once node is written out. It stops below zero.
func roomAfter(node *yaml.Node, room, depth int) int {
	const perNode = 16
	if depth > maxDepth {
		return -1
	}
	node = unalias(node)
	room -= perNode + len(node.Value)
	for _, child := range node.Content {
		if room >= 0 {
			room = roomAfter(child, room, depth+1)
		}
	}
	return room
}

func unalias(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

// field is a key with its value. That of a key which is absent or blank is nil.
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
	if value = unalias(value); value.Tag == "!!null" {
		value = nil
	}
	return field{reader: r, name: name, line: line, value: value}
}

// block is empty for a key that is absent.
func (f field) block() *block {
	b := &block{field: f, read: map[string]bool{}}
	if f.is(yaml.MappingNode) {
		b.take(f.value, map[string]int{}, false)
	} else if f.value != nil {
		f.fail("want a block of `key: value` lines")
	}
	return b
}

// take adds a mapping's keys, and then those that it merges in. lines has those that are taken.
func (b *block) take(mapping *yaml.Node, lines map[string]int, isMerged bool) {
	var merged []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		f := b.fieldOf(pair[0].Value, pair[0].Line, pair[1])
		switch first, taken := lines[f.name]; {
		case pair[0].Tag == "!!merge" && f.is(yaml.SequenceNode):
			merged = append(merged, f.value.Content...)
		case pair[0].Tag == "!!merge" && f.is(yaml.MappingNode):
			merged = append(merged, f.value)
		case !taken:
			lines[f.name], b.fields = f.line, append(b.fields, f)
		case !isMerged:
			f.fail("this key is also on line %d; remove one", first)
		}
	}
	for _, other := range merged {
		if other = unalias(other); other.Kind == yaml.MappingNode {
			b.take(other, lines, true)
		}
	}
}

// get returns the first of the spellings that has a value.
func (b *block) get(spellings ...string) field {
	found := field{reader: b.reader, name: spellings[0], line: b.line}
	for _, name := range slices.Backward(spellings) {
		b.read[name] = true
		if i := slices.IndexFunc(b.fields, func(f field) bool { return f.name == name }); i >= 0 && (b.fields[i].value != nil || found.value == nil) {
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

// finish warns of the keys that nothing has read.
func (b *block) finish() {
	for _, f := range b.fields {
		if !b.read[f.name] {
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

// seconds is zero for a key that is absent.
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
