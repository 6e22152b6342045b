package related

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// minWordRunes leaves out the words that every text has.
	minWordRunes = 4
	// maxWords is how much of each text is compared. A text says what it is about at its start.
	maxWords = 150
	// A shared file says more than a shared word, and a word that both titles have more than any other word.
	fileWeight, titleWeight = 5, 2
)

// subject is what a task is about.
type subject struct {
	title, text, files []string
}

func newSubject(text task.Text, files []string) subject {
	return subject{title: wordsOf(text.Title), text: wordsOf(text.Title + " " + text.Body), files: files}
}

// wordsOf returns the distinct words at the start of text, in lower case.
func wordsOf(text string) (words []string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		word = strings.ToLower(word)
		if utf8.RuneCountInString(word) >= minWordRunes && !slices.Contains(words, word) {
			words = append(words, word)
		}
		if len(words) == maxWords {
			break
		}
	}
	return words
}

// likeness is 0 for work that shares no file and no word with the subject.
func (s subject) likeness(c candidate) int {
	return fileWeight*countShared(s.files, c.Files) + titleWeight*countShared(s.title, wordsOf(c.Title)) +
		countShared(s.text, wordsOf(c.Title+" "+c.Body))
}

func countShared(a, b []string) (count int) {
	for _, item := range a {
		if slices.Contains(b, item) {
			count++
		}
	}
	return count
}

// rank sorts candidates, likeliest first. Those that are equally likely keep their order.
func (s subject) rank(candidates []candidate) []candidate {
	likeness := make(map[string]int, len(candidates))
	for _, c := range candidates {
		likeness[c.Name] = s.likeness(c)
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return likeness[b.Name] - likeness[a.Name] })
	return candidates
}
