package styled

import (
	"bufio"
	"html"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	htmlrenderer "github.com/yuin/goldmark/renderer/html"
)

// appendInlines appends the text within parent. A line break stays one, as people expect of a chat.
func (l layout) appendInlines(line Line, parent ast.Node, style Style) Line {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		line = l.appendInline(line, node, style)
	}
	return line
}

func (l layout) appendInline(line Line, node ast.Node, style Style) Line {
	switch node := node.(type) {
	case *ast.Text:
		text := string(node.Value(l.source))
		if !node.IsRaw() {
			text = unescape(text)
		}
		if node.SoftLineBreak() || node.HardLineBreak() {
			text += "\n"
		}
		return append(line, Span{Style: style, Text: text})
	case *ast.AutoLink:
		style.Underlined = true
		return append(line, Span{Style: style, Text: string(node.Label(l.source))})
	case *ast.Link:
		return l.appendLink(line, node, style, string(node.Destination), string(node.Title))
	case *ast.Image:
		line = append(line, Span{Style: style, Text: "Image: "})
		return l.appendLink(line, node, style, string(node.Destination), string(node.Title))
	case *ast.CodeSpan:
		style.Colour = codeColour
	case *ast.Emphasis:
		style.Italic = style.Italic || node.Level == 1
		style.Bold = style.Bold || node.Level == 2
	case *extast.Strikethrough:
		style.Struck = true
	}
	return l.appendInlines(line, node, style)
}

// appendLink writes the address out, so that a link's text cannot disguise where it leads.
func (l layout) appendLink(line Line, link ast.Node, style Style, address, title string) Line {
	style.Underlined = true
	line = l.appendInlines(line, link, style)
	target := unescape(strings.TrimSpace(address + " " + title))
	return append(line, Span{Style: Style{Faint: true}, Text: " (" + target + ")"})
}

// unescape resolves backslashes and entities, which goldmark does only on the way to HTML.
func unescape(text string) string {
	if !strings.ContainsAny(text, `\&`) {
		return text
	}
	var escaped strings.Builder
	writer := bufio.NewWriterSize(&escaped, len(text))
	htmlrenderer.DefaultWriter.Write(writer, []byte(text))
	_ = writer.Flush() // a builder cannot fail
	return html.UnescapeString(escaped.String())
}
