package styled

import (
	"bytes"
	"slices"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const maxTableCells = 5000

// markdownParser knows neither HTML nor definitions of links, which so stay in sight as text, as in Vec<T>.
var markdownParser = sync.OnceValue(func() parser.Parser {
	isHTML := func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser() || p.Value == parser.NewRawHTMLParser()
	}
	return parser.NewParser(
		parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), isHTML)...),
		parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), isHTML)...),
		parser.WithInlineParsers(util.Prioritized(extension.NewStrikethroughParser(), 500)),
		parser.WithParagraphTransformers(util.Prioritized(boundedTables{}, 200)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
	)
})

func parse(source []byte) ast.Node { return markdownParser().Parse(text.NewReader(source)) }

// boundedTables leaves a table of over maxTableCells as a paragraph. The parser fills up short rows, so a few
// kilobytes could make millions of cells.
type boundedTables struct{}

func (boundedTables) Transform(paragraph *ast.Paragraph, reader text.Reader, state parser.Context) {
	lines, columns := paragraph.Lines(), 0
	for i := range lines.Len() {
		line := lines.At(i)
		columns = max(columns, bytes.Count(line.Value(reader.Source()), []byte("|")))
	}
	if columns > 0 && columns*lines.Len() <= maxTableCells {
		extension.NewTableParagraphTransformer().Transform(paragraph, reader, state)
	}
}
