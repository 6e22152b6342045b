// Package rank finds the files that a text concerns.
package rank

import (
	"cmp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/registry/index"
	"github.com/openswarm/openswarm/internal/registry/source"
)

// What each kind of evidence is worth. It is shared among the files that fit it equally well.
const (
	pathScore   = 100
	moduleScore = 70
	symbolScore = 60
	// wordsScore goes to the best match by words alone, which so stays below any file that is named.
	wordsScore = 20
)

const (
	maxMatches = 50
	// maxNamesakes is how many files a name may fit and still say something about them.
	maxNamesakes = 5
	// A file that only words speak for is kept if it comes this near to the best of its kind.
	guessShare = 0.6
	maxGuesses = 8
)

// Match is a file that the text concerns.
type Match struct {
	File int
	// Certain says that the text names it beyond doubt: by a path, a stack frame or a distinctive symbol.
	Certain bool
	// Symbols are the file's symbols that the text names.
	Symbols []source.Symbol

	named, words float64
}

// search gathers the evidence for one text.
type search struct {
	index   *index.Index
	matches map[int]*Match
	// spent has the parts of the text that named a file, and so say nothing about others.
	spent map[string]bool
}

// Rank returns the files that a text concerns, best first.
func Rank(x *index.Index, text string) []Match {
	s := &search{index: x, matches: map[int]*Match{}, spent: map[string]bool{}}
	text = strings.ReplaceAll(text, `\`, "/")
	s.byPaths(text)
	terms := s.termsOf(text)
	s.byModules(terms)
	s.bySymbols(terms)
	s.byWords(terms)

	matches := make([]Match, 0, len(s.matches))
	for _, match := range s.matches {
		matches = append(matches, *match)
	}
	slices.SortFunc(matches, func(a, b Match) int {
		return cmp.Or(cmp.Compare(b.score(), a.score()), cmp.Compare(a.File, b.File))
	})
	return matches[:min(len(matches), maxMatches)]
}

// score lets words order only the files that are named equally well, or not at all.
func (m Match) score() float64 {
	if m.Certain {
		return pathScore + m.named + m.words/wordsScore
	}
	return m.named + m.words
}

func (s *search) match(file int) *Match {
	if s.matches[file] == nil {
		s.matches[file] = &Match{File: file}
	}
	return s.matches[file]
}

// credit shares a score among the files that a name fits. It reports whether they were few enough.
func (s *search) credit(files []int, score float64) bool {
	if len(files) == 0 || len(files) > maxNamesakes {
		return false
	}
	for _, file := range files {
		match := s.match(file)
		share := score * s.weight(file) / float64(len(files))
		match.named = max(match.named, share) + min(match.named, share)/10 // one good reason beats many poor ones
		match.Certain = match.Certain || len(files) == 1
	}
	return true
}

// weight puts code before its tests, since a task seldom lies in the test that shows it.
func (s *search) weight(file int) float64 {
	switch {
	case s.index.Files[file].IsTest:
		return 0.5
	case source.IsFixture(s.index.Files[file].Path):
		return 0.3
	}
	return 1
}
