//go:build cgo

package parse

import (
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"
	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// GoOnly says that this build lacks the grammars, which are written in C.
const GoOnly = false

const (
	// chunkBytes is how much text the C parser gets at a time. The binding keeps a copy of each chunk.
	chunkBytes = 16 << 10
	// maxDepth keeps the walks over a tree from running out of stack.
	maxDepth = 1000
)

func withGrammars(parsers map[source.Format]parser) map[source.Format]parser {
	parsers[source.Format(source.Python)] = treeParser(python.Language, pythonSyntax{})
	parsers[source.Format(source.TypeScript)] = treeParser(typescript.LanguageTypescript, typeScriptSyntax{})
	parsers[source.TSX] = treeParser(typescript.LanguageTSX, typeScriptSyntax{})
	parsers[source.Format(source.Rust)] = treeParser(rust.Language, rustSyntax{})
	parsers[source.Format(source.Java)] = treeParser(java.Language, javaSyntax{})
	parsers[source.PackageJSON] = parsePackageJSON
	parsers[source.TSConfig] = parseTSConfig
	parsers[source.CargoToml] = parseCargoToml
	return parsers
}

func treeParser(grammar func() unsafe.Pointer, language syntax) parser {
	return func(text []byte) source.Facts {
		if isMinified(text) {
			return only(source.Generated)
		}
		parser := sitter.NewParser()
		defer parser.Close()
		if err := parser.SetLanguage(sitter.NewLanguage(grammar())); err != nil {
			return only(source.Faulty)
		}
		tree := parser.ParseWithOptions(func(offset int, _ sitter.Point) []byte {
			return text[min(offset, len(text)):min(offset+chunkBytes, len(text))]
		}, nil, nil)
		defer tree.Close()
		cursor := tree.Walk()
		defer cursor.Close()

		copier := treeCopier{
			cursor: cursor, text: string(text), kinds: map[uint16]string{}, fields: map[uint16]string{},
		}
		facts := read(language, copier.copy(cursor.Node(), 0))
		if hasGeneratedMark(text) {
			facts.Outline.Status = source.Generated
		} else if tree.RootNode().HasError() {
			facts.Outline.Status = source.Faulty
		}
		return facts
	}
}

// treeCopier brings a tree over from C in one pass, since each call into C is dear.
type treeCopier struct {
	cursor        *sitter.TreeCursor
	text          string
	kinds, fields map[uint16]string
}

func (c *treeCopier) copy(original *sitter.Node, depth int) *node {
	n := &node{
		kind: cached(c.kinds, original.KindId(), original.Kind),
		text: c.text[original.StartByte():original.EndByte()],
		line: int(original.StartPosition().Row) + 1,
	}
	if depth == maxDepth || !c.cursor.GotoFirstChild() {
		return n
	}
	for more := true; more; more = c.cursor.GotoNextSibling() {
		field := cached(c.fields, c.cursor.FieldId(), c.cursor.FieldName)
		if child := c.cursor.Node(); field != "" || child.IsNamed() {
			n.adopt(field, c.copy(child, depth+1))
		}
	}
	c.cursor.GotoParent()
	return n
}

func cached(names map[uint16]string, id uint16, lookUp func() string) string {
	name, ok := names[id]
	if !ok {
		name = lookUp()
		names[id] = name
	}
	return name
}
