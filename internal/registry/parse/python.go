package parse

import (
	"strings"

	"github.com/openswarm/openswarm/internal/registry/source"
)

type pythonSyntax struct{}

func (pythonSyntax) declares(n *node) (string, source.Kind) {
	switch n.kind {
	case "function_definition":
		return n.get("name").text, source.Function
	case "class_definition":
		return n.get("name").text, source.Class
	case "type_alias_statement":
		name, _, _ := strings.Cut(n.get("left").text, "[")
		return name, source.Type
	case "assignment":
		if name := n.get("left"); name.is("identifier") && !strings.HasPrefix(name.text, "__") {
			if name.text == strings.ToUpper(name.text) {
				return name.text, source.Constant
			}
			return name.text, source.Variable
		}
	}
	return "", 0
}

func (pythonSyntax) scope(n *node) (string, bool) {
	isScript := n.is("for_statement", "while_statement", "with_statement") ||
		strings.HasPrefix(n.get("condition").text, "__name__")
	return "", !isScript
}

func (pythonSyntax) isBranch(n *node) bool {
	return n.is("if_statement", "elif_clause", "for_statement", "while_statement", "except_clause", "case_clause",
		"conditional_expression", "boolean_operator", "for_in_clause", "if_clause")
}

// isDeprecated takes a decorator's word, a docstring's, or a warning that is given on every call.
func (pythonSyntax) isDeprecated(n *node) bool {
	for before := range n.preamble() {
		name, _, _ := strings.Cut(strings.ToLower(before.text), "(")
		if before.is("decorator") && strings.HasSuffix(name, "deprecated") {
			return true
		}
	}
	for _, statement := range n.get("body").children {
		if !statement.is("expression_statement") {
			continue
		}
		doc, call := statement.first("string").first("string_content").text, statement.first("call")
		if strings.HasPrefix(strings.ToLower(strings.TrimSpace(doc)), "deprecated") ||
			strings.Contains(doc, ".. deprecated::") ||
			(strings.HasSuffix(call.get("function").text, "warn") &&
				strings.Contains(call.text, "DeprecationWarning")) {
			return true
		}
	}
	return false
}

func (pythonSyntax) complete(root *node, facts *source.Facts) {
	for n := range root.all() {
		switch n.kind {
		case "import_statement":
			for _, name := range pythonNames(n) {
				facts.Links.Imports = append(facts.Links.Imports, source.Import{Path: name})
			}
		case "import_from_statement":
			facts.Links.Imports = append(facts.Links.Imports, source.Import{
				Path: n.get("module_name").compact(), Names: pythonNames(n),
			})
		}
	}
}

func pythonNames(statement *node) []string {
	var names []string
	for _, child := range statement.children {
		if child.is("aliased_import") {
			names = append(names, child.get("name").compact())
		} else if child.field == "name" {
			names = append(names, child.compact())
		}
	}
	return names
}
