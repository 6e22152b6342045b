package terminal

import (
	"cmp"
	"io"
	"strings"
	"text/tabwriter"
)

// PrintTable aligns rows whose cells are parted by tabs.
func (s *Session) PrintTable(rows string) error {
	table := tabwriter.NewWriter(s.Out, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(table, rows)
	return cmp.Or(err, table.Flush())
}

// PrintField prints a labelled value, unless it is empty.
func (s *Session) PrintField(label, value string) {
	if value != "" {
		s.Out.Printf("%-14s%s", label+":", strings.TrimLeft(Indent(value, strings.Repeat(" ", 14)), " "))
	}
}

// MaxListedTitle is the length to which a title is cut in a table.
const MaxListedTitle = 60
