package parse

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/openswarm/openswarm/internal/registry/source"
)

type javaSyntax struct{}

func (javaSyntax) declares(n *node) (string, source.Kind) {
	name := n.get("name").text
	switch n.kind {
	case "class_declaration", "record_declaration", "enum_declaration":
		return name, source.Class
	case "interface_declaration", "annotation_type_declaration":
		return name, source.Interface
	case "method_declaration", "constructor_declaration", "compact_constructor_declaration":
		return name, source.Function
	case "enum_constant":
		return name, source.Constant
	case "variable_declarator":
		modifiers := n.parent.first("modifiers").text
		if n.parent.is("constant_declaration") ||
			(strings.Contains(modifiers, "static") && strings.Contains(modifiers, "final")) {
			return name, source.Constant
		}
		return name, source.Variable
	}
	return "", 0
}

func (javaSyntax) scope(n *node) (string, bool) { return "", !n.is("block", "formal_parameters") }

func (javaSyntax) isBranch(n *node) bool {
	return n.shortCircuits() || (n.is("switch_label") && n.text != "default") ||
		n.is("if_statement", "for_statement", "enhanced_for_statement", "while_statement", "do_statement",
			"catch_clause", "ternary_expression")
}

func (javaSyntax) isDeprecated(n *node) bool {
	if n.is("variable_declarator") {
		n = n.parent
	}
	annotation := n.first("modifiers").child(func(modifier *node) bool {
		return strings.TrimPrefix(modifier.get("name").text, "java.lang.") == "Deprecated"
	})
	return annotation != none || n.preambleHas(hasDeprecatedTag)
}

func (javaSyntax) complete(root *node, facts *source.Facts) {
	declares, uses := map[string]bool{}, map[string]bool{}
	for _, n := range root.children {
		name := n.first("scoped_identifier", "identifier").compact()
		switch {
		case n.is("package_declaration"):
			facts.Links.Package = name
		case n.is("import_declaration") && n.first("asterisk") != none:
			facts.Links.Imports = append(facts.Links.Imports, source.Import{Path: name + ".*"})
		case n.is("import_declaration"):
			facts.Links.Imports = append(facts.Links.Imports, source.Import{Path: name})
		default:
			declares[n.get("name").text] = true
			addJavaUses(n, uses)
		}
	}
	facts.Links.Declares, facts.Links.Uses = source.NamesOf(declares), source.NamesOf(uses)
}

// addJavaUses adds each name that may be a type's, with its package where that is spelt out.
func addJavaUses(declaration *node, uses map[string]bool) {
	for n := range declaration.all() {
		if !n.is("type_identifier", "identifier") {
			continue
		}
		if initial, _ := utf8.DecodeRuneInString(n.text); !unicode.IsUpper(initial) {
			continue
		}
		if n.previous == nil || !n.parent.is("scoped_type_identifier", "scoped_identifier", "field_access") {
			uses[n.text] = true
		} else if name := n.parent.compact(); !strings.ContainsAny(name, `(["`) {
			uses[name] = true
		}
	}
}
