package styled

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
)

// minTextWidth is the number of columns that indentation leaves to the text, however deep that is nested.
const minTextWidth = 4

const codeColour = ansi.Cyan

// layout turns the nodes of one parsed source into rows.
type layout struct{ source []byte }

// from lays out a block and those that follow it. If spaced, an empty row stands between them.
func (l layout) from(first ast.Node, width int, spaced bool) []string {
	var rows []string
	for block := first; block != nil; block = block.NextSibling() {
		if spaced && block != first {
			rows = append(rows, "")
		}
		rows = append(rows, l.block(block, width)...)
	}
	return rows
}

func (l layout) block(node ast.Node, width int) []string {
	switch node := node.(type) {
	case *ast.Heading:
		return l.appendInlines(nil, node, Style{Bold: true, Underlined: node.Level <= 2}).Wrap(width)
	case *ast.ThematicBreak:
		return Line{{Style: Style{Faint: true}, Text: strings.Repeat("─", width)}}.Wrap(width)
	case *ast.Blockquote:
		bar := Line{{Style: Style{Faint: true}, Text: "│ "}}.Render()
		return indent(bar, bar, width, func(width int) []string { return l.from(node.FirstChild(), width, true) })
	case *ast.List:
		return l.list(node, width)
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		return indent("  ", "  ", width, func(width int) []string { return l.code(node, width) })
	case *extast.Table:
		return l.table(node, width)
	default:
		return l.appendInlines(nil, node, Style{}).Wrap(width)
	}
}

func (l layout) list(list *ast.List, width int) []string {
	var rows []string
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "• "
		if list.IsOrdered() {
			marker = fmt.Sprintf("%d. ", number)
			number++
		}
		if !list.IsTight && len(rows) > 0 {
			rows = append(rows, "")
		}
		content := func(width int) []string { return l.from(item.FirstChild(), width, !list.IsTight) }
		rows = append(rows, indent(marker, strings.Repeat(" ", ansi.StringWidth(marker)), width, content)...)
	}
	return rows
}

// code keeps every space, so it breaks a long line at the edge and not between words.
func (l layout) code(block ast.Node, width int) []string {
	var code Line
	if fenced, ok := block.(*ast.FencedCodeBlock); ok && fenced.Info != nil {
		code = Line{{Style: Style{Faint: true}, Text: string(fenced.Info.Value(l.source))}, {Text: "\n"}}
	}
	text := strings.TrimSuffix(string(block.Lines().Value(l.source)), "\n")
	return breakRows(append(code, Span{Style: Style{Colour: codeColour}, Text: text}).Render(), width)
}

// indent puts first before the first row of the content, and rest before each other. Both are equally wide.
func indent(first, rest string, width int, content func(width int) []string) []string {
	inner := width - ansi.StringWidth(first)
	if inner < minTextWidth {
		return content(width)
	}
	rows := content(inner)
	if len(rows) == 0 {
		return []string{first}
	}
	rows[0] = first + rows[0]
	for i := 1; i < len(rows); i++ {
		rows[i] = rest + rows[i]
	}
	return rows
}
