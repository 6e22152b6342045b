package rank

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/openswarm/openswarm/internal/registry/source"
)

// maxTerms bounds the work on a text that is one long log.
const maxTerms = 10_000

// term is a word of the text, or a chain of names such as "billing.Invoice.total".
type term struct {
	text  string
	parts []string
	// asCode says that it is quoted or called.
	asCode bool
	// inTitle says that it is in the text's first line.
	inTitle bool
	uses    int
}

func isTermRune(r rune) bool { return isNameRune(r) || r == ':' || r == '/' || r == '$' || r == '#' }

// fileIn returns the name at the end of a path, without any line number.
func fileIn(text string) string {
	name, _, _ := strings.Cut(path.Base(text), ":")
	name, _, _ = strings.Cut(name, "#")
	return name
}

func partsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(".:/#", r) })
}

// termsOf returns the different terms of a text, but for the paths that have been found.
func (s *search) termsOf(text string) []term {
	text = strings.NewReplacer(".(*", ".", ").", ".").Replace(text) // Go's frames say store.(*Cache).Get
	title, _, _ := strings.Cut(text, "\n")
	var terms []term
	places := map[string]int{}
	for start, end := range runs(text, isTermRune) {
		run := text[start:end]
		place, seen := places[run]
		if !seen && len(terms) == maxTerms {
			break
		} else if !seen {
			place, places[run] = len(terms), len(terms)
			terms = append(terms, term{text: run, inTitle: start < len(title)})
			if !s.spent[fileIn(run)] {
				terms[place].parts = partsOf(run)
			}
		}
		isCalled := strings.HasPrefix(text[end:], "(") && !strings.HasPrefix(text[end:], "(s)")
		isQuoted := strings.HasSuffix(text[:start], "`") && strings.HasPrefix(text[end:], "`")
		terms[place].asCode = terms[place].asCode || isCalled || isQuoted
		terms[place].uses++
	}
	return slices.DeleteFunc(terms, func(t term) bool { return len(t.parts) == 0 })
}

// pair is a name with the one that qualifies it.
type pair struct{ outer, inner string }

// byModules credits the files that are named as a module is, with a folder but no extension.
func (s *search) byModules(terms []term) {
	found := map[pair][]int{}
	var order []pair
	for _, t := range terms {
		if source.LanguageOf(fileIn(t.text)) != "" {
			continue // a path, and none of ours
		}
		for i := 1; i < len(t.parts); i++ {
			p := pair{outer: t.parts[i-1], inner: t.parts[i]}
			if _, ok := found[p]; !ok {
				found[p], order = nil, append(order, p)
			}
		}
	}
	for i := range s.index.Files {
		if file := &s.index.Files[i]; len(found) > 0 && file.Status.Authored() && source.LanguageOf(file.Path) != "" {
			folders, _ := path.Split(file.Path)
			p := pair{outer: path.Base(folders), inner: source.Stem(file.Path)}
			if files, ok := found[p]; ok {
				found[p] = append(files, i)
			}
		}
	}
	for _, p := range order {
		s.credit(found[p], moduleScore)
	}
}

// declaration is a symbol with its file.
type declaration struct {
	file   int
	symbol source.Symbol
}

// bySymbols credits the files that declare what the text names. An ordinary word
// counts only where it is qualified, quoted or called.
func (s *search) bySymbols(terms []term) {
	declared := s.declarationsOf(terms)
	for _, t := range terms {
		names := partsOf(path.Base(t.text)) // a folder qualifies no symbol
		for i, name := range names {
			fits := declared[name]
			// Any word is some field's name.
			isVariable := func(d declaration) bool { return d.symbol.Kind == source.Variable }
			distinctive := isCompound(name) || (t.asCode && len(t.parts) == 1 && !slices.ContainsFunc(fits, isVariable))
			if i > 0 {
				if qualified := s.within(names[i-1], fits); len(qualified) > 0 {
					fits, distinctive = qualified, true
				}
			}
			if distinctive && s.creditDeclarations(fits) {
				s.spent[t.text] = true
			}
		}
	}
}

func (s *search) declarationsOf(terms []term) map[string][]declaration {
	declared := map[string][]declaration{}
	for _, t := range terms {
		for _, name := range t.parts {
			declared[name] = nil
		}
	}
	for i := range s.index.Files {
		for symbol := range s.index.Files[i].Symbols.All() {
			if found, ok := declared[symbol.Name]; ok {
				declared[symbol.Name] = append(found, declaration{file: i, symbol: symbol})
			}
		}
	}
	return declared
}

// within returns the declarations in the type, module or package that is called outer.
func (s *search) within(outer string, declarations []declaration) []declaration {
	var inType, inModule []declaration
	for _, d := range declarations {
		switch file := s.index.Files[d.file].Path; {
		case d.symbol.Owner == outer:
			inType = append(inType, d)
		case d.symbol.Owner == "" && (source.Stem(file) == outer || path.Base(path.Dir(file)) == outer):
			inModule = append(inModule, d)
		}
	}
	return append(inType, inModule...)
}

// creditDeclarations passes over those in fixtures, and those in tests, such as a mock's, if there are others.
func (s *search) creditDeclarations(declarations []declaration) bool {
	declarations = slices.DeleteFunc(slices.Clone(declarations), func(d declaration) bool {
		return s.index.Files[d.file].Role == source.RoleFixture
	})
	inTest := func(d declaration) bool { return s.index.Files[d.file].Role == source.RoleTest }
	if others := slices.DeleteFunc(slices.Clone(declarations), inTest); len(others) > 0 {
		declarations = others
	}
	var files []int
	for _, d := range declarations {
		files = append(files, d.file)
	}
	slices.Sort(files)
	if !s.credit(slices.Compact(files), symbolScore) {
		return false
	}
	for _, d := range declarations {
		if match := s.matches[d.file]; !slices.Contains(match.Symbols, d.symbol) {
			match.Symbols = append(match.Symbols, d.symbol)
		}
	}
	return true
}

// isCompound reports whether a name is spelt as no word of prose is.
func isCompound(name string) bool {
	hasLower := strings.ContainsFunc(name, unicode.IsLower)
	return strings.Contains(name, "_") || (hasLower && strings.LastIndexFunc(name, unicode.IsUpper) > 0)
}
