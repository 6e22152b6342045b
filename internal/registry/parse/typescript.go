package parse

import (
	"strings"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// typeScriptSyntax is JavaScript's too.
type typeScriptSyntax struct{}

func isFunctionValue(n *node) bool {
	return n.is("arrow_function", "function_expression", "generator_function")
}

func (typeScriptSyntax) declares(n *node) (string, source.Kind) {
	name := n.get("name")
	switch n.kind {
	case "function_declaration", "generator_function_declaration", "method_definition", "method_signature",
		"abstract_method_signature":
		return name.text, source.Function
	case "function_signature":
		if n.parent.is("ambient_declaration") { // any other is an overload of the function after it
			return name.text, source.Function
		}
	case "class_declaration", "abstract_class_declaration", "class":
		return name.text, source.Class
	case "interface_declaration":
		return name.text, source.Interface
	case "type_alias_declaration", "enum_declaration":
		return name.text, source.Type
	case "variable_declarator":
		return typeScriptVariable(n)
	case "public_field_definition":
		if isFunctionValue(n.get("value")) {
			return name.text, source.Function
		}
	case "pair", "assignment_expression": // as CommonJS exports them
		if isFunctionValue(n.get("value")) {
			return unquote(n.get("key")), source.Function
		} else if function := n.get("right"); isFunctionValue(function) && function.get("name") != none {
			return function.get("name").text, source.Function
		} else if isFunctionValue(function) {
			return n.get("left").get("property").text, source.Function
		}
	}
	return "", 0
}

func typeScriptVariable(n *node) (string, source.Kind) {
	name, value := n.get("name"), n.get("value")
	// As by memo(() => …).
	isWrapped := value.is("call_expression") && value.get("arguments").child(isFunctionValue) != none
	switch {
	case !name.is("identifier") || importedBy(value) != none || importedBy(value.get("object")) != none:
		return "", 0
	case isFunctionValue(value) || isWrapped:
		return name.text, source.Function
	case value.is("class"):
		return name.text, source.Class
	case n.parent.get("kind").is("const"):
		return name.text, source.Constant
	}
	return name.text, source.Variable
}

func (typeScriptSyntax) scope(n *node) (string, bool) {
	return "", !isFunctionValue(n) &&
		!n.is("arguments", "for_statement", "for_in_statement", "class_static_block", "object_type")
}

func (typeScriptSyntax) isBranch(n *node) bool {
	return n.shortCircuits() ||
		n.is("if_statement", "for_statement", "for_in_statement", "while_statement", "do_statement",
			"switch_case", "catch_clause", "ternary_expression")
}

func (s typeScriptSyntax) isDeprecated(n *node) bool {
	isWrapped := n.parent.is("export_statement", "lexical_declaration", "variable_declaration", "ambient_declaration",
		"expression_statement")
	return n.preambleHas(hasDeprecatedTag) || (isWrapped && s.isDeprecated(n.parent))
}

func (typeScriptSyntax) complete(root *node, facts *source.Facts) {
	for n := range root.all() {
		if specifier := importedBy(n); specifier != none {
			facts.Links.Imports = append(facts.Links.Imports, source.Import{Path: unquote(specifier)})
		}
	}
}

// importedBy returns the string that names the module which a node imports or exports again.
func importedBy(n *node) *node {
	switch n.kind {
	case "import_statement", "export_statement", "import_require_clause":
		return n.get("source")
	case "call_expression":
		if function := n.get("function").text; function == "import" || function == "require" {
			return n.get("arguments").first("string", "template_string")
		}
	}
	return none
}

func unquote(n *node) string { return strings.Trim(n.text, "\"'`") }
