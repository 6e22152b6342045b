package web

import (
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"

	"github.com/openswarm/openswarm/internal/lazyregexp"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	gmtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxMarkdownBytes bounds what is parsed, which for some texts takes quadratic time. A longer one is shown as it is.
const maxMarkdownBytes = 8 << 10

// safeMarkdown has no parser for HTML, which so stays text, and goldmark drops links that would run a script.
var safeMarkdown = sync.OnceValue(func() goldmark.Markdown {
	blocks, inlines := parser.DefaultBlockParsers(), parser.DefaultInlineParsers()
	isHTML := func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser() || p.Value == parser.NewRawHTMLParser()
	}
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(slices.DeleteFunc(blocks, isHTML)...),
			parser.WithInlineParsers(slices.DeleteFunc(inlines, isHTML)...),
			parser.WithParagraphTransformers(util.Prioritized(wholeTables{}, 200)),
			parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
		)),
		goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(
			// The page's policy allows no style attribute.
			extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), 500))),
	)
})

var delimiterRow = lazyregexp.New(`^[ \t|:]*-[ \t|:-]*$`)

// wholeTables makes tables, but none with a row that is longer than its head: Markdown would drop the extra cells.
type wholeTables struct{}

func (wholeTables) Transform(paragraph *ast.Paragraph, reader gmtext.Reader, context parser.Context) {
	columns := math.MaxInt
	for i := range paragraph.Lines().Len() {
		segment := paragraph.Lines().At(i)
		row := strings.TrimSpace(string(segment.Value(reader.Source())))
		inner := strings.TrimSuffix(strings.TrimPrefix(strings.ReplaceAll(row, `\|`, "x"), "|"), "|")
		cells := strings.Count(inner, "|") + 1
		if cells > columns {
			return
		}
		if delimiterRow().MatchString(row) {
			columns = cells
		}
	}
	extension.NewTableParagraphTransformer().Transform(paragraph, reader, context)
}

// renderMarkdown leaves no part of the text out of sight, since an approval covers all of it. There are no
// definitions of links, and what the syntax would hide is written out.
func renderMarkdown(text string) template.HTML {
	if len(text) > maxMarkdownBytes {
		//nolint:gosec // It has been escaped.
		return template.HTML("<pre>" + template.HTMLEscapeString(visible(text)) + "</pre>")
	}
	source := []byte(text)
	document := safeMarkdown().Parser().Parse(gmtext.NewReader(source))
	var nodes []ast.Node
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			nodes = append(nodes, node)
		}
		return ast.WalkContinue, nil
	})
	for _, node := range nodes {
		writeOut(node, source)
	}
	var out strings.Builder
	_ = safeMarkdown().Renderer().Render(&out, source, document) // a builder cannot fail
	return template.HTML(visible(out.String()))                  //nolint:gosec // See safeMarkdown.
}

// writeOut adds as text what a node would not show. It turns an image into a link, since the page loads nothing from
// elsewhere.
func writeOut(node ast.Node, source []byte) {
	parent := node.Parent()
	switch node := node.(type) {
	case *ast.Image:
		link := ast.NewLink()
		link.Destination, link.Title = node.Destination, node.Title
		link.AppendChild(link, rawText("Image: "))
		for node.HasChildren() {
			link.AppendChild(link, node.FirstChild())
		}
		parent.ReplaceChild(parent, node, link)
		writeOut(link, source)
	case *ast.Link:
		parent.InsertAfter(parent, node,
			rawText(" ("+strings.TrimSpace(string(node.Destination)+" "+string(node.Title))+")"))
	case *ast.FencedCodeBlock:
		if node.Info != nil {
			caption := ast.NewParagraph()
			caption.SetAttributeString("class", "muted")
			caption.AppendChild(caption, rawText(string(node.Info.Value(source))))
			parent.InsertBefore(parent, node, caption)
		}
	}
}

// rawText is escaped, and not otherwise interpreted.
func rawText(text string) ast.Node {
	node := ast.NewString([]byte(text))
	node.SetRaw(true)
	return node
}

// visible writes out the characters that a model reads and a person does not see: those that can spell a
// whole text in no space, and those that reorder what is around them.
func visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if (r >= 0xE0000 && r <= 0xE0FFF) || (r >= 0x202A && r <= 0x202E) || (r >= 0x2066 && r <= 0x2069) {
			fmt.Fprintf(&out, "[%U]", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// prose shows one of our own texts, in which backticks mark commands and nothing else is markup.
func prose(text string) template.HTML {
	var out strings.Builder
	for line := range strings.Lines(plain(text)) {
		parts := strings.Split(line, "`")
		for i, part := range parts {
			part = template.HTMLEscapeString(part)
			switch {
			case i%2 == 0:
				out.WriteString(part)
			case i == len(parts)-1:
				out.WriteString("`" + part)
			default:
				out.WriteString("<code>" + part + "</code>")
			}
		}
	}
	return template.HTML(out.String()) //nolint:gosec // Each part has been escaped.
}
