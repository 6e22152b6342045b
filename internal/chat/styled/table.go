package styled

import (
	"slices"

	"charm.land/lipgloss/v2"
	"charm.land/lipgloss/v2/table"
	extast "github.com/yuin/goldmark/extension/ast"
)

// minColumnWidth is the least average width, borders included, to which a table's columns are squeezed.
const minColumnWidth = 14

// table draws a grid, or lists the rows where there is no room for one.
func (l layout) table(node *extast.Table, width int) []string {
	var cells [][]Line
	for row := node.FirstChild(); row != nil; row = row.NextSibling() {
		var lines []Line
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			lines = append(lines, l.appendInlines(nil, cell, Style{Bold: row == node.FirstChild()}))
		}
		cells = append(cells, lines)
	}
	grid := newGrid(cells, node.Alignments)
	drawn := grid.Render()
	switch {
	case lipgloss.Width(drawn) <= width:
	case width >= minColumnWidth*len(node.Alignments):
		drawn = grid.Width(width).Render()
	default:
		return listRows(cells, width)
	}
	return breakRows(drawn, width)
}

// newGrid takes the header as an ordinary row, since the library cuts a header short instead of wrapping it.
func newGrid(cells [][]Line, alignments []extast.Alignment) *table.Table {
	grid := table.New().BorderRow(true).BorderStyle(lipgloss.NewStyle().Faint(true))
	for _, row := range cells {
		var rendered []string
		for _, cell := range row {
			rendered = append(rendered, cell.Render())
		}
		grid.Row(rendered...)
	}
	return grid.StyleFunc(func(_, column int) lipgloss.Style {
		style := lipgloss.NewStyle().Padding(0, 1)
		switch alignments[column] {
		case extast.AlignRight:
			return style.Align(lipgloss.Right)
		case extast.AlignCenter:
			return style.Align(lipgloss.Center)
		default:
			return style
		}
	})
}

// listRows gives each cell a line of its own, after its column's heading.
func listRows(cells [][]Line, width int) []string {
	header, body := cells[0], cells[1:]
	if len(body) == 0 { // a header alone is listed over empty cells
		body = [][]Line{make([]Line, len(header))}
	}
	var rows []string
	for i, row := range body {
		if i > 0 {
			rows = append(rows, "")
		}
		for column, cell := range row {
			rows = append(rows, slices.Concat(header[column], Line{{Text: ": "}}, cell).Wrap(width)...)
		}
	}
	return rows
}
