package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/registry/index"
	"github.com/openswarm/openswarm/internal/registry/parse"
	"github.com/openswarm/openswarm/internal/registry/source"
)

// GoOnlyNote is what a build without cgo says of itself. In any other it is empty.
func GoOnlyNote() string {
	if parse.GoOnly {
		return "This build of OpenSwarm has no cgo, so it parses Go alone and knows other languages by path only. " +
			"For those, build it with a C compiler and CGO_ENABLED=1."
	}
	return ""
}

// Totals sums a revision up.
type Totals struct {
	// Files counts all files, skipped ones too.
	Files int `json:"files"`
	// Languages are the languages that were parsed, the one with the most files first.
	Languages []LanguageTotals `json:"languages"`
	Symbols   int              `json:"symbols"`
	Tests     int              `json:"tests"`
	// These fields count symbols, as [Query] finds them.
	Deprecated int `json:"deprecated"`
	Untested   int `json:"untested"`
	Risky      int `json:"risky"`
	// Skipped counts vendored, generated, binary and oversized files.
	Skipped int `json:"skipped"`
	// Unparsed counts the files that could not be parsed, or only in part.
	Unparsed int `json:"unparsed"`
	// GoOnly says that this build has no cgo, and so parses no other language.
	GoOnly bool `json:"goOnly"`
}

// LanguageTotals sums up the parsed files of one language.
type LanguageTotals struct {
	Name    source.Language `json:"name"`
	Files   int             `json:"files"`
	Lines   int             `json:"lines"`
	Symbols int             `json:"symbols"`
}

// Totals sums a revision up.
func (r *Registry) Totals(ctx context.Context, revision Revision) (Totals, error) {
	return consult(ctx, r, revision, func(x *index.Index) Totals { return totalsOf(x, x.Tested()) })
}

func totalsOf(x *index.Index, tested []bool) Totals {
	t := Totals{Files: len(x.Files), Languages: []LanguageTotals{}, GoOnly: parse.GoOnly}
	for i := range x.Files {
		file := &x.Files[i]
		t.Tests += count(file.RunsTests())
		t.Unparsed += count(file.Status == source.Faulty || file.Status == source.Unread)
		switch file.Status {
		case source.Vendored, source.Generated, source.Binary, source.Oversized:
			t.Skipped++
		case source.Parsed, source.Faulty:
			t.addCode(file, tested[i])
		case source.PathOnly, source.Unread:
		}
	}
	slices.SortFunc(t.Languages, func(a, b LanguageTotals) int {
		return cmp.Or(b.Files-a.Files, cmp.Compare(a.Name, b.Name))
	})
	return t
}

func (t *Totals) addCode(file *index.File, tested bool) {
	name := source.LanguageOf(file.Path)
	if name == "" {
		return
	}
	place := slices.IndexFunc(t.Languages, func(l LanguageTotals) bool { return l.Name == name })
	if place < 0 {
		place, t.Languages = len(t.Languages), append(t.Languages, LanguageTotals{Name: name})
	}
	t.Languages[place].Files++
	t.Languages[place].Lines += file.Lines
	judge := judgeOf(file, tested)
	for symbol := range file.Symbols.All() {
		t.Languages[place].Symbols++
		t.Symbols++
		marks := judge.marks(symbol)
		t.Deprecated += count(marks.Deprecated)
		t.Untested += count(marks.Untested)
		t.Risky += count(marks.Risky)
	}
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

func (t Totals) String() string {
	lines := []string{
		fmt.Sprintf("Files: %d (tests %d, skipped %d, not fully parsed %d)", t.Files, t.Tests, t.Skipped, t.Unparsed),
	}
	for _, l := range t.Languages {
		lines = append(lines, fmt.Sprintf("  %s: files %d, lines %d, symbols %d", l.Name, l.Files, l.Lines, l.Symbols))
	}
	lines = append(lines,
		fmt.Sprintf("Symbols: %d (deprecated %d, untested %d, risky %d)", t.Symbols, t.Deprecated, t.Untested, t.Risky))
	if t.GoOnly {
		lines = append(lines, GoOnlyNote())
	}
	return strings.Join(lines, "\n")
}
