package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/registry/index"
	"github.com/openswarm/openswarm/internal/registry/rank"
	"github.com/openswarm/openswarm/internal/registry/source"
)

const (
	maxStateBytes   = 4 << 10
	maxStateFiles   = 8
	maxStateSymbols = 5
	maxNameLength   = 200
)

// state words the totals, and what an agent should know of the best matches before it plans.
func state(x *index.Index, matches []rank.Match) string {
	tested := x.Tested()
	text := totalsOf(x, tested).String()
	for _, match := range matches[:min(len(matches), maxStateFiles)] {
		note := noteOn(&x.Files[match.File], tested[match.File], match.Symbols)
		if len(text)+len(note) <= maxStateBytes {
			text += note
		}
	}
	return text
}

// noteOn tells of the symbols that the task names, and of those that are deprecated or risky.
func noteOn(file *index.File, tested bool, named []source.Symbol) string {
	if source.LanguageOf(file.Path) == "" || (file.Status != source.Parsed && file.Status != source.Faulty) {
		return ""
	}
	symbols := slices.Collect(file.Symbols.All())
	var note strings.Builder
	fmt.Fprintf(&note, "\n%s: lines %d, symbols %d", markdown.Line(file.Path, maxNameLength), file.Lines, len(symbols))
	if !tested {
		note.WriteString("; no test reaches it")
	}
	if file.Status == source.Faulty {
		note.WriteString("; not fully parsed")
	}

	judge := judgeOf(file, tested)
	notable := slices.Clone(named)
	for _, symbol := range symbols {
		if marks := judge.marks(symbol); (marks.Deprecated || marks.Risky) && !slices.Contains(named, symbol) {
			notable = append(notable, symbol)
		}
	}
	for _, symbol := range notable[:min(len(notable), maxStateSymbols)] {
		fmt.Fprintf(&note, "\n  %s %s, line %d", symbol.Kind, markdown.Line(symbol.FullName(), maxNameLength),
			symbol.Line)
		if symbol.Complexity > 0 {
			fmt.Fprintf(&note, ", complexity %d", symbol.Complexity)
		}
		if marks := judge.marks(symbol); marks != (Marks{}) {
			fmt.Fprintf(&note, ": %s", marks.Words())
		}
	}
	return note.String()
}
