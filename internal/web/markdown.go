package web

import (
	"bytes"
	"html/template"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	gmtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxMarkdownBytes bounds what is parsed. A longer text is shown as it is.
const maxMarkdownBytes = 32 << 10

// safeMarkdown has no parser for HTML, which so stays text, and goldmark drops links that would run a script.
var safeMarkdown = sync.OnceValue(func() goldmark.Markdown {
	blocks, inlines := parser.DefaultBlockParsers(), parser.DefaultInlineParsers()
	isHTML := func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser() || p.Value == parser.NewRawHTMLParser()
	}
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(slices.DeleteFunc(blocks, isHTML)...), parser.WithInlineParsers(slices.DeleteFunc(inlines, isHTML)...),
		)),
		goldmark.WithRendererOptions(html.WithHardWraps()),
	)
})

// renderMarkdown turns an image into a link, since the page loads nothing from elsewhere. Without
// definitions of links, no part of the text is out of sight.
func renderMarkdown(text string) template.HTML {
	var out bytes.Buffer
	if len(text) > maxMarkdownBytes {
		return template.HTML("<pre>" + template.HTMLEscapeString(text) + "</pre>") //nolint:gosec // It has been escaped.
	}
	source := []byte(text)
	document := safeMarkdown().Parser().Parse(gmtext.NewReader(source))
	var images []*ast.Image
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if image, ok := node.(*ast.Image); ok && entering {
			images = append(images, image)
		}
		return ast.WalkContinue, nil
	})
	for _, image := range images {
		link := ast.NewLink()
		link.Destination = image.Destination
		link.AppendChild(link, ast.NewString([]byte("Image: ")))
		for image.HasChildren() {
			link.AppendChild(link, image.FirstChild())
		}
		image.Parent().ReplaceChild(image.Parent(), image, link)
	}
	_ = safeMarkdown().Renderer().Render(&out, source, document) // a buffer cannot fail
	return template.HTML(out.String())                           //nolint:gosec // See safeMarkdown.
}

// prose shows one of our own texts, in which backticks mark commands and nothing else is markup.
func prose(text string) template.HTML {
	var out strings.Builder
	for line := range strings.Lines(plain(text)) {
		parts := strings.Split(line, "`")
		for i, part := range parts {
			switch part = template.HTMLEscapeString(part); {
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
