package parse

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// inMacro matches the modules and paths among a macro's arguments, which the grammar leaves as tokens.
var inMacro = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bmod\s+(\w+)\s*;|\w+(?:::\w+)+`) })

type rustSyntax struct{}

func (rustSyntax) declares(n *node) (string, source.Kind) {
	name := n.get("name").text
	switch n.kind {
	case "function_item", "function_signature_item":
		return name, source.Function
	case "struct_item", "enum_item", "union_item", "type_item":
		return name, source.Type
	case "trait_item":
		return name, source.Interface
	case "const_item":
		return name, source.Constant
	case "static_item":
		return name, source.Variable
	case "macro_definition":
		return name, source.Macro
	}
	return "", 0
}

func (rustSyntax) scope(n *node) (string, bool) {
	if n.is("impl_item") {
		for part := range n.get("type").all() {
			if part.is("type_identifier", "primitive_type") {
				return part.text, true
			}
		}
	}
	return "", true
}

func (rustSyntax) isBranch(n *node) bool {
	return n.shortCircuits() || n.is("if_expression", "while_expression", "for_expression", "loop_expression") ||
		(n.is("match_arm") && n.get("pattern").text != "_")
}

func (rustSyntax) isDeprecated(n *node) bool { return rustAttribute(n, "deprecated") != none }

// rustAttribute returns the attribute of an item that has a name.
func rustAttribute(item *node, name string) *node {
	for before := range item.preamble() {
		if attribute := before.first("attribute"); attribute.first("identifier").text == name {
			return attribute
		}
	}
	return none
}

func (rustSyntax) complete(root *node, facts *source.Facts) {
	reader := rustReader{facts: facts, seen: map[string]bool{}}
	reader.read(root, nil)
}

type rustReader struct {
	facts *source.Facts
	seen  map[string]bool
}

func (r rustReader) add(imported source.Import) {
	if key := strings.Join(imported.Within, ":") + " " + imported.Module + " " + imported.Path; !r.seen[key] {
		r.seen[key] = true
		r.facts.Links.Imports = append(r.facts.Links.Imports, imported)
	}
}

func (r rustReader) read(parent *node, within []string) {
	for _, n := range parent.children {
		switch n.kind {
		case "mod_item":
			name := strings.TrimPrefix(n.get("name").text, "r#")
			if body := n.get("body"); body != none {
				r.read(body, append(slices.Clip(within), name))
			} else {
				r.add(source.Import{Module: name, Path: unquote(rustAttribute(n, "path").get("value")), Within: within})
			}
		case "use_declaration":
			r.use(n.get("argument"), "", within)
		case "extern_crate_declaration":
			r.add(source.Import{Path: n.get("name").text})
		case "scoped_identifier", "scoped_type_identifier":
			r.add(source.Import{Path: n.compact(), Within: within})
		case "token_tree":
			r.tokens(n.text, within)
		case "attribute_item":
			name := n.first("attribute").first("identifier", "scoped_identifier").text
			r.facts.Outline.HasTests = r.facts.Outline.HasTests || strings.HasSuffix(name, "test")
		default:
			r.read(n, within)
		}
	}
}

// use flattens a tree such as a::{b, c::{self, d}}.
func (r rustReader) use(n *node, prefix string, within []string) {
	switch n.kind {
	case "use_list":
		for _, child := range n.children {
			r.use(child, prefix, within)
		}
	case "scoped_use_list":
		r.use(n.get("list"), prefix+n.get("path").compact()+"::", within)
	case "use_as_clause":
		r.use(n.get("path"), prefix, within)
	case "line_comment", "block_comment":
	default:
		r.add(source.Import{Path: prefix + n.compact(), Within: within})
	}
}

func (r rustReader) tokens(text string, within []string) {
	for _, match := range inMacro().FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			r.add(source.Import{Module: match[1], Within: within})
		} else {
			r.add(source.Import{Path: match[0], Within: within})
		}
	}
}
