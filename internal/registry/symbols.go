package registry

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/registry/index"
	"github.com/openswarm/openswarm/internal/registry/source"
)

// A function is risky from these complexities.
const (
	riskyComplexity         = 20
	riskyUntestedComplexity = 10
)

// Symbol is a declaration in the code.
type Symbol struct {
	// Name has the type before a member, as in "Cache.Get".
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	Path  string `json:"path"`
	Line  int    `json:"line"`
	Lines int    `json:"lines"`
	// Complexity is a function's number of branches, plus one. Other symbols have 0.
	Complexity int `json:"complexity"`
	Marks
}

// Marks are the reasons to take care with a symbol.
type Marks struct {
	Deprecated bool `json:"deprecated"`
	// Untested is a function in a file that no test reaches.
	Untested bool `json:"untested"`
	// Risky is a complex function, or a fairly complex one that is untested. No test is risky.
	Risky bool `json:"risky"`
}

// Words lists the marks that are set.
func (m Marks) Words() string {
	var words []string
	for _, mark := range []struct {
		set  bool
		word string
	}{{m.Deprecated, "deprecated"}, {m.Untested, "untested"}, {m.Risky, "risky"}} {
		if mark.set {
			words = append(words, mark.word)
		}
	}
	return strings.Join(words, ", ")
}

func (m Marks) cover(wanted Marks) bool {
	return (m.Deprecated || !wanted.Deprecated) && (m.Untested || !wanted.Untested) && (m.Risky || !wanted.Risky)
}

// judge marks the symbols of one file.
type judge struct {
	path           string
	isTest, tested bool
}

func judgeOf(file *index.File, tested bool) judge {
	return judge{path: file.Path, isTest: file.IsTest, tested: tested}
}

func (j judge) marks(symbol source.Symbol) Marks {
	untested := symbol.Complexity > 0 && !j.tested
	risky := symbol.Complexity >= riskyComplexity || (untested && symbol.Complexity >= riskyUntestedComplexity)
	return Marks{Deprecated: symbol.Deprecated, Untested: untested, Risky: risky && !j.isTest}
}

func (j judge) describe(symbol source.Symbol) Symbol {
	return Symbol{
		Name: symbol.FullName(), Kind: symbol.Kind.String(), Path: j.path, Line: symbol.Line, Lines: symbol.Lines,
		Complexity: symbol.Complexity, Marks: j.marks(symbol),
	}
}

// Query asks for the symbols that have Name in their own, in any letter case, and all of the Marks.
type Query struct {
	Name string
	Marks
}

// Search returns the symbols that fit: those called exactly so, and then the most complex first.
func (r *Registry) Search(ctx context.Context, revision Revision, query Query) ([]Symbol, error) {
	name := strings.ToLower(strings.ReplaceAll(query.Name, "::", "."))
	return consult(ctx, r, revision, func(x *index.Index) []Symbol {
		var exact, partial []Symbol
		for i, tested := range x.Tested() {
			judge := judgeOf(&x.Files[i], tested)
			for symbol := range x.Files[i].Symbols.All() {
				switch {
				case !judge.marks(symbol).cover(query.Marks):
				case strings.EqualFold(symbol.Name, name) || strings.EqualFold(symbol.FullName(), name):
					exact = append(exact, judge.describe(symbol))
				case strings.Contains(strings.ToLower(symbol.FullName()), name):
					partial = append(partial, judge.describe(symbol))
				}
			}
		}
		slices.SortStableFunc(exact, mostComplexFirst)
		slices.SortStableFunc(partial, mostComplexFirst)
		return append(append([]Symbol{}, exact...), partial...)
	})
}

func mostComplexFirst(a, b Symbol) int { return cmp.Compare(b.Complexity, a.Complexity) }
