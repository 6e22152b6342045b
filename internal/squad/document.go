package squad

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/userfile"
)

// maxDocumentBytes leaves room for an OPERATION.md with the longest of briefs.
const maxDocumentBytes = 4 << 20

// Document is Markdown after an optional frontmatter.
type Document struct {
	Body string
	// values has the frontmatter's values by their path, such as "dependencies.skills".
	values map[string][]string
}

// readDocument takes the frontmatter as YAML. Where it is not, each line is split
// at its first colon, as SWAT does, so that a value may hold an unquoted ": ".
func readDocument(file io.Reader) (Document, error) {
	content, err := userfile.ReadText(file, maxDocumentBytes)
	if err != nil {
		return Document{}, err
	}
	if bytes.ContainsRune(content, 0) {
		return Document{}, errors.New("it is not text; save it as UTF-8")
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(string(content), "\uFFFD"))
	isFence := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if len(lines) > 1 && strings.HasPrefix(lines[0], "```") && isFence(lines[1]) {
		return Document{}, errors.New("line 1: this is a Markdown fence, which came along with pasted text and hides " +
			"the frontmatter; remove it")
	}
	if !isFence(lines[0]) {
		return Document{Body: text}, nil
	}
	end := 1 + slices.IndexFunc(lines[1:], isFence)
	if end == 0 {
		return Document{}, errors.New("its frontmatter does not end; close it with a line of ---")
	}
	d := Document{Body: strings.Join(lines[end+1:], "\n"), values: map[string][]string{}}
	root, err := userfile.ParseYAML([]byte(strings.Join(lines[1:end], "\n")))
	if err == nil && root != nil && root.Kind == yaml.MappingNode {
		d.takeNode("", root, false)
	} else {
		d.takeLines(lines[1:end])
	}
	return d, nil
}

// takeNode lets the last of two equal keys win, as SWAT does, unless they belong to the items of a list.
func (d Document) takeNode(key string, node *yaml.Node, inList bool) {
	switch node.Kind {
	case yaml.MappingNode:
		for _, entry := range userfile.Entries(node) {
			inner := strings.TrimPrefix(key+"."+entry.Key, ".")
			if !inList {
				delete(d.values, inner)
			}
			d.takeNode(inner, entry.Value, inList)
		}
	case yaml.SequenceNode:
		for _, item := range node.Content {
			d.takeNode(key, userfile.Unalias(item), true)
		}
	default:
		if !userfile.IsNull(node) {
			d.values[key] = append(d.values[key], node.Value)
		}
	}
}

func (d Document) takeLines(lines []string) {
	var block, key string
	var inText bool // below a key that ends in | or >
	for _, line := range lines {
		text := strings.TrimSpace(line)
		inText = inText && (text == "" || !strings.HasPrefix(line, text))
		if inText {
			d.values[key] = []string{strings.TrimSpace(d.Text(key) + " " + text)}
			continue
		}
		name, value, hasColon := strings.Cut(text, ":")
		if item, isItem := strings.CutPrefix(text, "- "); isItem {
			d.values[key] = append(d.values[key], unquote(item))
			continue
		} else if !hasColon || strings.HasPrefix(text, "#") {
			continue
		}
		key, value = strings.TrimSpace(name), unquote(value)
		switch opensBlock := strings.Trim(value, "|>+-") == ""; {
		case block != "" && !strings.HasPrefix(line, text):
			key = block + "." + key
		case opensBlock:
			block, value, inText = key, "", value != ""
		default:
			block = ""
		}
		delete(d.values, key)
		if value != "" {
			d.takeValue(key, value)
		}
	}
}

// takeValue takes a line's value as text, unless it is a mapping in braces.
func (d Document) takeValue(key, value string) {
	node, err := userfile.ParseYAML([]byte(value))
	if err == nil && strings.HasPrefix(value, "{") {
		d.takeNode(key, node, false)
	} else {
		d.values[key] = []string{value}
	}
}

func unquote(value string) string {
	value = strings.TrimSpace(value)
	if last := len(value) - 1; last > 0 && value[0] == value[last] && strings.ContainsAny(value[:1], `"'`) {
		return value[1:last]
	}
	return value
}

// Text returns the value of a key, or "".
func (d Document) Text(key string) string {
	return strings.TrimSpace(strings.Join(d.values[key], ", "))
}

// list returns the items of the keys, whether they are written as a block, in brackets or between commas.
func (d Document) list(keys ...string) []string {
	var items []string
	for _, key := range keys {
		for _, value := range d.values[key] {
			value, _, _ = strings.Cut(value, " #")
			for item := range strings.SplitSeq(strings.Trim(value, "[] "), ",") {
				item = unquote(item)
				if item != "" {
					items = append(items, item)
				}
			}
		}
	}
	return items
}

// flag returns the value of a key that is on or off. One that is missing is off.
func (d Document) flag(key string) (bool, error) {
	switch value := strings.Join(d.list(key), ", "); strings.ToLower(value) {
	case "true", "yes", "on":
		return true, nil
	case "", "false", "no", "off":
		return false, nil
	default:
		return false, fmt.Errorf("%s is %.40q; write true or false", key, value)
	}
}

// keysNamed finds a key at any depth, since SWAT ignores indentation.
func (d Document) keysNamed(name string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.values)), func(key string) bool {
		return !strings.HasSuffix("."+key, "."+name)
	})
}

// Section returns the text under a heading of the second level, or "".
func (d Document) Section(heading string) string {
	var text strings.Builder
	inside := false
	for line := range strings.Lines(d.Body) {
		if title, isHeading := strings.CutPrefix(line, "## "); isHeading {
			inside = strings.EqualFold(strings.TrimSpace(title), heading)
		} else if inside {
			text.WriteString(line)
		}
	}
	return strings.TrimSpace(text.String())
}
