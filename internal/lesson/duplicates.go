package lesson

import (
	"slices"
	"strings"
	"unicode"

	"github.com/openswarm/openswarm/internal/textsearch"
)

// SaysTheSame reports whether two lessons differ only in letter case, punctuation and words that carry no meaning.
// It allows no more, since one word can turn a rule round.
func (l Lesson) SaysTheSame(other Lesson) bool { return slices.Equal(gist(l.Text), gist(other.Text)) }

// gist returns the words of a rule, with one spelling for each way of forbidding.
func gist(text string) []string {
	text = strings.NewReplacer("n’t", " not", "’", "'", "n't", " not").Replace(textsearch.Fold(text))
	var words []string
	for word := range strings.FieldsFuncSeq(text, isBetweenWords) {
		switch word = strings.TrimRight(word, "."); word {
		case "", "a", "an", "the", "please", "always", "do", "we", "you", "should", "must":
		case "never":
			words = append(words, "not")
		default:
			words = append(words, word)
		}
	}
	return words
}

// isBetweenWords keeps the signs of code in a word, so that == differs from !=.
func isBetweenWords(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune(",;`'\"“”", r)
}

// Covers reports whether the lesson's paths take in all of another's.
func (l Lesson) Covers(other Lesson) bool {
	if len(other.Paths) == 0 {
		return len(l.Paths) == 0
	}
	return !slices.ContainsFunc(other.Paths, func(path string) bool { return !l.Fits(path) })
}

// Absorb gives the lesson the sources and the paths of a duplicate.
func (l *Lesson) Absorb(duplicate Lesson) {
	for _, source := range duplicate.Sources {
		if !slices.ContainsFunc(l.Sources, func(known Source) bool { return known.Pull == source.Pull }) {
			l.Sources = append(slices.Clip(l.Sources), source)
		}
	}
	if l.Covers(duplicate) {
		return
	}
	l.Revision++
	if duplicate.Covers(*l) {
		l.Paths = duplicate.Paths
		return
	}
	isCovered := func(path string) bool { return l.Fits(path) }
	l.Paths = slices.Concat(l.Paths, slices.DeleteFunc(slices.Clone(duplicate.Paths), isCovered))
}

// Twin returns the index of the known lesson into which a proposal merges, or -1. An accepted lesson takes in only
// a proposal that would not widen it, since nobody has accepted the wider one.
func Twin(known []Lesson, proposal Lesson) int {
	return slices.IndexFunc(known, func(l Lesson) bool {
		return l.SaysTheSame(proposal) && (!l.IsAccepted() || l.Covers(proposal))
	})
}
