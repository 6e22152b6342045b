// Package rank finds the files that a text concerns.
//
// It gathers evidence on each file: whether the text names it, the words that the two share, and the past commits
// that were described as the text is. Weights turn that into each file's chance of being the one to change.
package rank

import (
	"cmp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/registry/history"
	"github.com/openswarm/openswarm/internal/registry/index"
	"github.com/openswarm/openswarm/internal/registry/source"
)

// What each way of naming a file is worth. It is shared among the files that fit it equally well.
const (
	pathScore   = 1.0
	moduleScore = 0.7
	symbolScore = 0.6
)

const (
	maxMatches = 50
	// maxNamesakes is how many files a name may fit and still say something about them.
	maxNamesakes = 5
	// A file that the text does not name is a guess, which is kept if it has minChance.
	maxGuesses = 8
	minChance  = 0.01
	// Guesses are withheld unless the best few together have minConfidence. Below it, fewer than half of the hints
	// were right in the tuning repositories. It is less than a half since most tasks have several right files.
	bestFew       = 5
	minConfidence = 0.2
)

// Ranking is what a text concerns.
type Ranking struct {
	// Matches has the best first. It is empty where they would likely be wrong.
	Matches []Match
	// Size estimates how many source files the task will change.
	Size int
}

// Match is a file that the text concerns.
type Match struct {
	File int
	// Certain says that the text names it beyond doubt: by a path, a stack frame or a distinctive symbol.
	Certain bool
	// Symbols are the file's symbols that the text names.
	Symbols []source.Symbol

	named float64
	// atLine says that the text points at a line of the file, as a stack frame does.
	atLine bool
}

// search gathers the evidence for one text.
type search struct {
	index *index.Index
	past  past
	// matches has the files that the text names.
	matches map[int]*Match
	// spent has the parts of the text that named a file, and so say nothing about the words of others.
	spent map[string]bool
	// evidence has an entry for each file.
	evidence []evidence
}

// Rank finds the files that a text concerns. The log and the index are of the same commit.
func Rank(x *index.Index, log history.Log, text string) Ranking {
	s := gather(x, log, text)
	chances := s.chances()
	matches := s.choose(chances)
	if len(matches) == 0 {
		return Ranking{}
	}
	return Ranking{Matches: matches, Size: s.size()}
}

func gather(x *index.Index, log history.Log, text string) *search {
	s := &search{
		index: x, past: past{log: log, files: log.Files(x.Find)},
		matches: map[int]*Match{}, spent: map[string]bool{}, evidence: make([]evidence, len(x.Files)),
	}
	text = strings.ReplaceAll(text, `\`, "/")
	s.byPaths(text)
	terms := s.termsOf(text)
	s.byModules(terms)
	s.bySymbols(terms)
	s.byWords(terms)
	s.byMessages(terms)
	return s
}

// choose returns the files that the text names, and the guesses that are worth giving, best first.
func (s *search) choose(chances []float64) []Match {
	companions := s.companions(chances)
	likelihood := func(file int) float64 { return chances[file] + companions[file] }

	var matches, guesses []Match
	for file, e := range s.evidence {
		if named := s.matches[file]; named != nil {
			matches = append(matches, *named)
		} else if (e.fitsText() || companions[file] > 0) && likelihood(file) >= minChance {
			guesses = append(guesses, Match{File: file})
		}
	}
	order := func(a, b Match) int {
		return cmp.Or(cmp.Compare(b.certainty(), a.certainty()), cmp.Compare(likelihood(b.File), likelihood(a.File)))
	}
	slices.SortStableFunc(guesses, order)
	matches = append(matches, guesses[:min(len(guesses), maxGuesses)]...)
	slices.SortStableFunc(matches, order)

	confidence := 0.0
	for _, match := range matches[:min(len(matches), bestFew)] {
		confidence += chances[match.File]
	}
	if confidence < minConfidence {
		matches = slices.DeleteFunc(matches, func(m Match) bool { return s.matches[m.File] == nil })
	}
	return matches[:min(len(matches), maxMatches)]
}

// certainty orders the files that are named beyond doubt, which stand before all others.
func (m Match) certainty() float64 {
	if m.Certain {
		return m.named
	}
	return 0
}

// credit shares a score among the files that a name fits. It reports whether they were few enough.
func (s *search) credit(files []int, score float64) bool {
	if len(files) == 0 || len(files) > maxNamesakes {
		return false
	}
	for _, file := range files {
		if s.matches[file] == nil {
			s.matches[file] = &Match{File: file}
		}
		match := s.matches[file]
		share := score * s.weight(file) / float64(len(files))
		match.named = max(match.named, share) + min(match.named, share)/10 // one good reason beats many poor ones
		match.Certain = match.Certain || len(files) == 1
	}
	return true
}

// weight puts code before its tests, since a task seldom lies in the test that shows it.
func (s *search) weight(file int) float64 {
	switch s.index.Files[file].Role {
	case source.RoleTest:
		return 0.5
	case source.RoleFixture, source.RoleDerived:
		return 0.3
	default:
		return 1
	}
}
