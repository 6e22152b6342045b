package userfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// maxExpandedBytes and maxDepth bound a file with its aliases written out.
const (
	maxExpandedBytes = 16 << 20
	maxDepth         = 100
)

const syntaxAdvice = "save it as UTF-8, indent with spaces, " +
	"and put quotes around a value that starts with *, @ or {{ or has ${…} inside [ ] or { }"

// ReadYAML is [ParseYAML] for a file within the usual limit.
func ReadYAML(file io.Reader) (*yaml.Node, error) {
	text, err := ReadText(file, MaxBytes)
	if err != nil {
		return nil, err
	}
	return ParseYAML(text)
}

// ParseYAML parses text of one document, and returns nil if it has no content. Its error is an [*Error].
// The result is finite and of bounded size with all its aliases followed, so a caller may walk it freely.
func ParseYAML(text []byte) (*yaml.Node, error) {
	root, err := decodeDocument(text)
	if cause := findPasteProblem(text, root); cause != nil {
		return nil, cause
	}
	if root != nil && roomAfter(root, maxExpandedBytes, 0) < 0 {
		return nil, errorAt(0, "with its aliases written out, it is over %d MiB or %d levels deep; use fewer",
			maxExpandedBytes>>20, maxDepth)
	}
	return root, err
}

func decodeDocument(text []byte) (root *yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err)
		case IsNull(document.Content[0]):
		case root != nil:
			return nil, errorAt(document.Line, "a second document starts here; remove the ---")
		default:
			root = document.Content[0]
		}
	}
}

// syntaxError takes the line out of the parser's words, which are all that it gives.
func syntaxError(cause error) *Error {
	var line int
	text := strings.TrimPrefix(cause.Error(), "yaml: ")
	if _, err := fmt.Sscanf(text, "line %d:", &line); err == nil {
		_, text, _ = strings.Cut(text, ": ")
	}
	return errorAt(line, "%s; %s", text, syntaxAdvice)
}

// roomAfter returns what is left of room once node is written out. It stops below zero.
func roomAfter(node *yaml.Node, room, depth int) int {
	const perNode = 16
	if depth > maxDepth {
		return -1
	}
	node = Unalias(node)
	room -= perNode + len(node.Value)
	for _, child := range node.Content {
		if room >= 0 {
			room = roomAfter(child, room, depth+1)
		}
	}
	return room
}

// Unalias returns the node that an alias stands for, and any other node as it is.
func Unalias(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

// IsNull reports whether a value was left blank, or written as null or ~.
func IsNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// Entry is a key of a mapping, with its value.
type Entry struct {
	Key  string
	Line int
	// Value is never an alias.
	Value *yaml.Node
	// Repeats is the line on which the mapping has had the same key before, or 0.
	Repeats int
}

// RepeatProblem tells the author what is wrong with an entry that repeats a key.
func (e Entry) RepeatProblem() string {
	return fmt.Sprintf("this key is also on line %d; remove one", e.Repeats)
}

// Entries returns the entries of a mapping from [ParseYAML] in the order of the file, followed by those that it
// merges in with << and does not override.
func Entries(mapping *yaml.Node) []Entry { return appendEntries(nil, mapping, map[string]int{}) }

// appendEntries adds a mapping's entries, but for those that are overridden. taken has the line of each key so far.
func appendEntries(entries []Entry, mapping *yaml.Node, taken map[string]int) []Entry {
	var merged []*yaml.Node
	own := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		entry := Entry{Key: Unalias(pair[0]).Value, Line: pair[0].Line, Value: Unalias(pair[1])}
		switch isMerge := pair[0].Tag == "!!merge"; {
		case isMerge && entry.Value.Kind == yaml.MappingNode:
			merged = append(merged, entry.Value)
		case isMerge && isListOfMappings(entry.Value):
			merged = append(merged, entry.Value.Content...)
		case taken[entry.Key] == 0:
			entry.Repeats = own[entry.Key]
			own[entry.Key] = cmp.Or(entry.Repeats, entry.Line)
			entries = append(entries, entry)
		}
	}
	maps.Copy(taken, own)
	for _, other := range merged {
		entries = appendEntries(entries, Unalias(other), taken)
	}
	return entries
}

func isListOfMappings(node *yaml.Node) bool {
	isOther := func(item *yaml.Node) bool { return Unalias(item).Kind != yaml.MappingNode }
	return node.Kind == yaml.SequenceNode && !slices.ContainsFunc(node.Content, isOther)
}
