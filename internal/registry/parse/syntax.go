package parse

import (
	"iter"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// node is a part of a tree-sitter syntax tree. Of keywords and punctuation, it has only those that fill a field.
type node struct {
	kind, text string
	line       int
	// field is the node's role in its parent, if it has one.
	field            string
	parent, previous *node
	children         []*node
}

// none stands for a part that is missing, so that look-ups can be chained.
var none = &node{}

func (n *node) adopt(field string, child *node) {
	child.field, child.parent = field, n
	if len(n.children) > 0 {
		child.previous = n.children[len(n.children)-1]
	}
	n.children = append(n.children, child)
}

func (n *node) is(kinds ...string) bool { return slices.Contains(kinds, n.kind) }

// get returns the first child that fills a field.
func (n *node) get(field string) *node {
	return n.child(func(child *node) bool { return child.field == field })
}

// first returns the first child of one of the kinds.
func (n *node) first(kinds ...string) *node {
	return n.child(func(child *node) bool { return child.is(kinds...) })
}

func (n *node) child(fits func(*node) bool) *node {
	if i := slices.IndexFunc(n.children, fits); i >= 0 {
		return n.children[i]
	}
	return none
}

// all yields the node and all below it, in the order of the text.
func (n *node) all() iter.Seq[*node] {
	return func(yield func(*node) bool) { n.visit(yield) }
}

func (n *node) visit(yield func(*node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.children, func(child *node) bool { return !child.visit(yield) })
}

// preamble yields the comments, attributes and decorators that stand right before the node.
func (n *node) preamble() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for before := n.previous; before != nil; before = before.previous {
			if !before.is("comment", "line_comment", "block_comment", "attribute_item", "decorator") || !yield(before) {
				return
			}
		}
	}
}

func (n *node) preambleHas(fits func(text string) bool) bool {
	for before := range n.preamble() {
		if fits(before.text) {
			return true
		}
	}
	return false
}

func hasDeprecatedTag(comment string) bool { return strings.Contains(comment, "@deprecated") }

// shortCircuits reports whether a node is an operator that may skip its right side.
func (n *node) shortCircuits() bool {
	return n.kind == "binary_expression" && n.get("operator").is("&&", "||", "??")
}

// compact is the text without white space, as in a dotted name.
func (n *node) compact() string { return strings.Join(strings.Fields(n.text), "") }

// syntax is what the trees of one language mean.
type syntax interface {
	// declares returns the name and kind of the symbol that a node is. The name is empty if it is none.
	declares(n *node) (string, source.Kind)
	// scope says of any other node whether to look for symbols inside, and whose members they are if that changes.
	scope(n *node) (owner string, open bool)
	isBranch(n *node) bool
	isDeprecated(declaration *node) bool
	// complete adds what is not a symbol.
	complete(root *node, facts *source.Facts)
}

func read(language syntax, root *node) source.Facts {
	facts := only(source.Parsed)
	facts.Outline.Symbols = source.Pack(appendSymbols(nil, language, root, ""))
	language.complete(root, &facts)
	return facts
}

func appendSymbols(symbols []source.Symbol, language syntax, parent *node, owner string) []source.Symbol {
	for _, n := range parent.children {
		name, kind := language.declares(n)
		if name == "" {
			if inner, open := language.scope(n); inner != "" {
				symbols = appendSymbols(symbols, language, n, inner)
			} else if open {
				symbols = appendSymbols(symbols, language, n, owner)
			}
			continue
		}
		symbol := source.Symbol{
			Name: name, Owner: owner, Kind: kind, Deprecated: language.isDeprecated(n),
			Line: n.line, Lines: strings.Count(strings.TrimSpace(n.text), "\n") + 1,
		}
		if kind == source.Function {
			symbol.Complexity = complexity(language, n)
			if owner != "" {
				symbol.Kind = source.Method
			}
		}
		symbols = append(symbols, symbol)
		if kind == source.Class || kind == source.Interface {
			symbols = appendSymbols(symbols, language, n, name)
		}
	}
	return symbols
}

// complexity is 0 for a function that is only declared.
func complexity(language syntax, function *node) int {
	paths, hasBody := 1, false
	for n := range function.all() {
		hasBody = hasBody || n.field == "body"
		if language.isBranch(n) {
			paths++
		}
	}
	if !hasBody {
		return 0
	}
	return paths
}
