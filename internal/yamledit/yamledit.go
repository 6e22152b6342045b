// Package yamledit adds to and takes from the lists of a YAML file that a person keeps. Their comments stay.
//
// A list that is empty, or whose items start with dashes, is edited line by line, so the rest of the file stays byte for
// byte. For items in [brackets] the YAML library writes the file anew, and may change its spacing.
package yamledit

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// ErrShared means that a list is not written under its own key, so that an edit would change other keys too.
var ErrShared = errors.New("the list comes from an anchor elsewhere in the file")

// List names a list by its keys, from the top of the file.
type List []string

// Append returns text with item at the end of the list under a top-level key, which it adds if need be.
func Append(text []byte, key string, item *yaml.Node) ([]byte, error) {
	file, err := parse(text)
	if err != nil {
		return nil, err
	}
	name, list := file.find(List{key})
	switch {
	case list != nil && list.Kind == yaml.AliasNode:
		return nil, ErrShared
	case file.root().Style == yaml.FlowStyle && list == nil:
		name, list = &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &yaml.Node{}
		file.root().Content = append(file.root().Content, name, list)
		return file.appendInTree(list, item)
	case list == nil:
		return file.insert(len(file.lines), []string{key + ":"}, indentation, item)
	case isBlock(list):
		last := file.span(list.Content[len(list.Content)-1])
		return file.insert(last.end, nil, last.indent, item)
	case file.root().Style != yaml.FlowStyle && file.dropEmptyValue(name):
		return file.insert(name.Line, nil, name.Column-1+indentation, item)
	}
	return file.appendInTree(list, item)
}

// Remove returns text without the item at index, and that item as it was written. A single value counts as a list
// of one.
func Remove(text []byte, keys List, index int) (edited []byte, item string, err error) {
	file, err := parse(text)
	if err != nil {
		return nil, "", err
	}
	_, list := file.find(keys)
	if list == nil || list.Kind == yaml.AliasNode {
		return nil, "", ErrShared
	}
	if isBlock(list) {
		span := file.span(list.Content[index])
		item = strings.Join(file.lines[span.start:span.end], "")
		return []byte(strings.Join(slices.Delete(file.lines, span.start, span.end), "")), item, nil
	}

	removed := *list
	if list.Kind == yaml.SequenceNode {
		removed = *list.Content[index]
		list.Content = slices.Delete(list.Content, index, index+1)
	} else {
		list.Kind, list.Tag, list.Value, list.Style = yaml.SequenceNode, "", "", yaml.FlowStyle
	}
	item, err = encode(&removed)
	if err != nil {
		return nil, "", err
	}
	edited, err = file.rewritten()
	return edited, item, err
}

const indentation = 2

// file is a text both as lines, each with its ending, and as the library reads it.
type file struct {
	lines    []string
	newline  string
	document yaml.Node
}

func parse(text []byte) (*file, error) {
	f := &file{lines: slices.Collect(strings.Lines(string(text))), newline: "\n"}
	if bytes.Contains(text, []byte("\r\n")) {
		f.newline = "\r\n"
	}
	// The library would take each carriage return after a comment for a further, empty line.
	return f, yaml.Unmarshal(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), &f.document)
}

func (f *file) root() *yaml.Node {
	if len(f.document.Content) == 0 {
		return &yaml.Node{}
	}
	return f.document.Content[0]
}

// find returns the last of keys and its value, or nils. It follows no alias.
func (f *file) find(keys List) (name, value *yaml.Node) {
	value = f.root()
	for _, key := range keys {
		block := value
		name, value = nil, nil
		for pair := range slices.Chunk(block.Content, 2) {
			if block.Kind == yaml.MappingNode && pair[0].Value == key {
				name, value = pair[0], pair[1]
			}
		}
		if value == nil {
			break
		}
	}
	return name, value
}

func isBlock(list *yaml.Node) bool {
	return list.Kind == yaml.SequenceNode && list.Style != yaml.FlowStyle
}

var emptyValue = lazyregexp.New(`^([^#:]*:)[ \t]*(?:\[[ \t]*\]|~|null|Null|NULL)?([ \t]+#.*|\s*)(\n?)$`)

// dropEmptyValue leaves the key name without a value, if it has none, a null or an empty list.
func (f *file) dropEmptyValue(name *yaml.Node) bool {
	_, value := f.find(List{name.Value})
	line := &f.lines[name.Line-1]
	if len(value.Content) > 0 || value.Line > name.Line || !emptyValue().MatchString(*line) {
		return false
	}
	*line = emptyValue().ReplaceAllString(*line, "$1$2$3")
	return true
}

// span is the lines from start up to end, counted from 0, and the indentation of the first.
type span struct{ start, end, indent int }

// span returns the lines of an item in a block list: from its dash to the last line that is indented below it.
// A comment counts only if it is indented past the item's own keys, where it may be a line of a text.
func (f *file) span(item *yaml.Node) span {
	start := item.Line - 1
	for start > 0 && !strings.HasPrefix(strings.TrimSpace(f.lines[start]), "-") {
		start--
	}
	found := span{start: start, end: start + 1, indent: indentOf(f.lines[start])}
	for next := found.end; next < len(f.lines); next++ {
		content, indent := strings.TrimSpace(f.lines[next]), indentOf(f.lines[next])
		switch isComment := strings.HasPrefix(content, "#"); {
		case content == "" || (isComment && indent < item.Column):
		case indent <= found.indent:
			return found
		default:
			found.end = next + 1
		}
	}
	return found
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// insert puts the lines of head, and then item with its dash, before the line with the given index.
func (f *file) insert(before int, head []string, indent int, item *yaml.Node) ([]byte, error) {
	written, err := encode(&yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{item}})
	if err != nil {
		return nil, err
	}
	added := head
	for line := range strings.Lines(written) {
		added = append(added, strings.Repeat(" ", indent)+strings.TrimSuffix(line, "\n"))
	}
	above := strings.Join(f.lines[:before], "")
	if above != "" && !strings.HasSuffix(above, "\n") {
		above += f.newline
	}
	return []byte(above + strings.Join(added, f.newline) + f.newline + strings.Join(f.lines[before:], "")), nil
}

// appendInTree adds item to a list in brackets, or to a null.
func (f *file) appendInTree(list, item *yaml.Node) ([]byte, error) {
	list.Kind, list.Tag, list.Value, list.Content = yaml.SequenceNode, "", "", append(list.Content, item)
	return f.rewritten()
}

func (f *file) rewritten() ([]byte, error) {
	text, err := encode(&f.document)
	// The library writes out the tag of a merge key, which means the same and which nobody has typed.
	text = strings.ReplaceAll(text, "!!merge <<:", "<<:")
	return []byte(strings.ReplaceAll(text, "\n", f.newline)), err
}

func encode(node *yaml.Node) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(indentation)
	err := encoder.Encode(node)
	return text.String(), err
}
