package config

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/userfile"
)

// reader fills a Config from parsed YAML. It walks the two side by side, rather
// than leaving that to the library, so that each problem names its key and line.
type reader struct {
	// cfg is nil if inRepository is set. inRepository says that the file is a [RecipeFile].
	cfg          *Config
	inRepository bool
	// dir is where relative paths start.
	dir string
	// lines has the line of each key that was written, by its full name.
	lines    map[string]int
	ignored  []string
	renamed  []renamedEntry
	problems []string
}

// movedKeys are also accepted at the top level, and mean the key given here.
var movedKeys = map[string]string{
	"draft": "autonomous.defaultRoles.draft", "planner": "autonomous.defaultRoles.planner",
	"worker": "autonomous.defaultRoles.worker", "reviewer": "autonomous.defaultRoles.reviewer",
	"tester": "autonomous.defaultRoles.tester", "documenter": "autonomous.defaultRoles.documenter",
	"decomposition": "autonomous.decomposition",
}

func (r *reader) failAt(line int, key, format string, args ...any) {
	r.problems = append(r.problems, place(line, key)+fmt.Sprintf(format, args...))
}

func (r *reader) fail(key, format string, args ...any) { r.failAt(r.lines[key], key, format, args...) }

func (r *reader) warn(key, text string) {
	if warning := place(r.lines[key], key) + text; !slices.Contains(r.cfg.Warnings, warning) {
		r.cfg.Warnings = append(r.cfg.Warnings, warning)
	}
}

func place(line int, key string) string {
	var prefix string
	if line > 0 {
		prefix = fmt.Sprintf("line %d: ", line)
	}
	if key != "" {
		prefix += key + ": "
	}
	return prefix
}

func (r *reader) readDocument(root *yaml.Node) {
	r.read(root, reflect.ValueOf(r.cfg).Elem(), "")
	r.finishLegacy()
}

func (r *reader) read(node *yaml.Node, into reflect.Value, key string) {
	node = userfile.Unalias(node)
	switch {
	case userfile.IsNull(node):
	case into.Kind() == reflect.Struct:
		for _, entry := range r.entries(node, key) {
			r.readEntry(entry, into, key)
		}
	case into.Kind() == reflect.Map:
		r.readMap(node, into, key)
	case into.Kind() == reflect.Slice:
		r.readList(node, into, key)
	case node.Kind == yaml.MappingNode && node.Style == yaml.FlowStyle && into.Kind() == reflect.String:
		r.failAt(node.Line, key, "YAML reads a value that begins with { as a block; put the text in quotes")
	case node.Kind != yaml.ScalarNode:
		r.failAt(node.Line, key, "want %s, not a list or a block", expectation(into.Type()))
	default:
		r.readScalar(node, into, key)
	}
}

// entries returns a block's keys with merges applied. It reports and leaves out any that is repeated.
func (r *reader) entries(block *yaml.Node, key string) []userfile.Entry {
	if block.Kind != yaml.MappingNode {
		r.failAt(block.Line, key, "want a block of `key: value` lines")
		return nil
	}
	var entries []userfile.Entry
	for _, entry := range userfile.Entries(block) {
		if entry.Repeats > 0 {
			r.failAt(entry.Line, strings.TrimPrefix(key+"."+entry.Key, "."), "%s", entry.RepeatProblem())
		} else {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (r *reader) readEntry(e userfile.Entry, block reflect.Value, parent string) {
	key := strings.TrimPrefix(parent+"."+e.Key, ".")
	if moved, ok := movedKeys[key]; ok && !r.inRepository {
		r.readAs(e, moved)
		return
	}
	settings := r.keysOf(block)
	setting, known := settings[e.Key]
	if !known {
		names := slices.Sorted(maps.Keys(settings))
		if r.inRepository {
			r.refuseInRepository(e, key, names)
		} else if !r.readLegacy(e, key) {
			r.failAt(e.Line, key, "unknown key; %s", suggest(e.Key, parent, names))
		}
		return
	}
	if first, repeated := r.lines[key]; repeated && setting.value.Kind() != reflect.Struct {
		r.failAt(e.Line, key, "it is set in two places, here and on line %d; keep one", first)
		return
	}
	r.lines[key] = cmp.Or(r.lines[key], e.Line)
	r.read(e.Value, setting.value, key)
	if len(setting.choices) > 0 {
		r.validateChoice(key, setting.value.String(), setting.choices...)
	} else if e.Key == adapterKey {
		r.renameAdapter(key, setting.value)
	}
}

func (r *reader) keysOf(block reflect.Value) map[string]setting {
	if r.inRepository {
		return fieldsOf(block)
	}
	return r.cfg.keysOf(block)
}

// readAs reads an entry as if it had been written at key.
func (r *reader) readAs(e userfile.Entry, key string) {
	names := strings.Split(key, ".")
	parents := names[:len(names)-1]
	block := reflect.ValueOf(r.cfg).Elem()
	for _, name := range parents {
		block = fieldsOf(block)[name].value
	}
	e.Key = names[len(parents)]
	r.readEntry(e, block, strings.Join(parents, "."))
}

func (r *reader) readMap(node *yaml.Node, into reflect.Value, key string) {
	into.Set(reflect.MakeMap(into.Type()))
	for _, entry := range r.entries(node, key) {
		r.lines[key+"."+entry.Key] = entry.Line
		value := reflect.New(into.Type().Elem()).Elem()
		r.read(entry.Value, value, key+"."+entry.Key)
		into.SetMapIndex(reflect.ValueOf(entry.Key), value)
	}
}

func (r *reader) readList(node *yaml.Node, into reflect.Value, key string) {
	items := node.Content
	switch {
	case node.Kind == yaml.ScalarNode && into.Type() == reflect.TypeFor[OneOrMany]():
		items = []*yaml.Node{node}
	case node.Kind != yaml.SequenceNode:
		r.failAt(node.Line, key, "want a list, such as [a, b] or lines that start with -")
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), 0, len(items))) // an empty list is not the same as none
	for _, item := range items {
		itemKey := fmt.Sprintf("%s[%d]", key, into.Len())
		r.lines[itemKey] = item.Line
		if userfile.IsNull(item) && item.Value == "~" {
			item.Tag = "!!str" // in a list it can only mean the home directory
		}
		value := reflect.New(into.Type().Elem()).Elem()
		r.read(item, value, itemKey)
		if into.Type() != reflect.TypeFor[OneOrMany]() || !value.IsZero() {
			into.Set(reflect.Append(into, value))
		}
	}
}

func (r *reader) readScalar(node *yaml.Node, into reflect.Value, key string) {
	text, err := r.expand(node.Value)
	if err != nil {
		r.failAt(node.Line, key, "%v", err)
		return
	}
	if into.Kind() == reflect.String {
		into.SetString(text)
		return
	}
	// Without its tag and quotes, "${LIMIT}" can stand for a number.
	plain := yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimSpace(text)}
	if userfile.IsNull(&plain) {
		return
	}
	if plain.Decode(into.Addr().Interface()) != nil || !inRange(into, plain.ShortTag()) {
		r.failAt(node.Line, key, "want %s, not %q", expectation(into.Type())+zeroHint(key), node.Value)
	}
}

// expand replaces each ${NAME} in the user's own config, and none in a repository's file.
func (r *reader) expand(value string) (string, error) {
	if r.inRepository {
		return value, nil
	}
	for _, match := range reference().FindAllStringSubmatch(value, -1) {
		r.cfg.referenced = append(r.cfg.referenced, match[1])
	}
	return r.cfg.Env.expand(value)
}

// inRange reports whether a value, written with the given YAML tag, is one that
// its type allows.
func inRange(value reflect.Value, tag string) bool {
	zeroAllowed := mayBeZero(value.Type())
	switch {
	case value.CanInt(): // the library would cut 2.5 to 2
		return tag != "!!float" && (value.Int() > 0 || (value.Int() == 0 && zeroAllowed))
	case value.CanFloat():
		return !math.IsInf(value.Float(), 0) && (value.Float() > 0 || (value.Float() == 0 && zeroAllowed))
	}
	return true
}

// mayBeZero reports whether a number's type allows zero. Only a plain int or float64 does.
func mayBeZero(number reflect.Type) bool { return number.PkgPath() == "" }

func expectation(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[time.Duration]():
		return "a duration such as 30s, 10m or 5h"
	case reflect.TypeFor[Count]():
		return "a whole number from 1"
	case reflect.TypeFor[int]():
		return "a whole number"
	case reflect.TypeFor[Dollars]():
		return "dollars above 0, such as 10 or 2.50"
	case reflect.TypeFor[float64]():
		return "a number"
	case reflect.TypeFor[string](), reflect.TypeFor[Secret]():
		return "text"
	}
	return "true or false"
}

// suggest names the key nearest to an unknown one.
func suggest(unknown, parent string, names []string) string {
	if parent == "" {
		if hasKey[Autonomous](unknown) {
			return "did you mean to indent it under autonomous?"
		}
		names = append(names, slices.Sorted(maps.Keys(movedKeys))...)
	}
	return userfile.SuggestKey(unknown, names)
}
