package source

import (
	"encoding/binary"
	"hash/fnv"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	minWordBytes = 3
	maxWordBytes = 40
)

// Word stands for a word in any letter case and its plain inflections. Its two lowest bits are zero.
type Word uint32

// WordOf returns the Word for one of the parts that [Split] yields.
func WordOf(text string) Word {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(root(strings.ToLower(text)))) // a hash never fails
	return Word(hash.Sum32()) << 2
}

// root makes the same of "parse", "parses", "parsed", "parser" and "parsing".
func root(word string) string {
	const minRoot = 3
	cut := func(endings ...string) {
		for _, ending := range endings {
			if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= minRoot {
				word = rest
				return
			}
		}
	}
	if !strings.HasSuffix(word, "ss") && !strings.HasSuffix(word, "us") {
		cut("s")
	}
	cut("ing", "ied", "ion", "ie", "ed", "er", "e", "y")
	if last := len(word) - 1; last >= minRoot && word[last] == word[last-1] {
		return word[:last]
	}
	return word
}

// Split yields the words of prose and of identifiers: "parseHTTPHeader" has three.
func Split(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for run := range strings.FieldsFuncSeq(text, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r)
		}) {
			for run != "" {
				word := run[:firstWordEnd(run)]
				run = run[len(word):]
				isNumber := word[0] >= '0' && word[0] <= '9'
				if len(word) >= minWordBytes && len(word) <= maxWordBytes && !isNumber && !yield(word) {
					return
				}
			}
		}
	}
}

func firstWordEnd(run string) int {
	afterUpper := false
	for i, r := range run {
		isUpper := unicode.IsUpper(r)
		if isUpper && i > 0 {
			next, _ := utf8.DecodeRuneInString(run[i+utf8.RuneLen(r):])
			if !afterUpper || unicode.IsLower(next) {
				return i
			}
		}
		afterUpper = isUpper
	}
	return len(run)
}

// Prominence says how much a file makes of a word.
type Prominence uint8

// The prominences, least first.
const (
	Mentioned Prominence = iota
	Repeated
	InSymbol

	prominenceBits = 3
)

// WordSet is the words of a file, packed into four bytes each.
type WordSet string

// WordsOf returns the words in a file's text and in the names of its symbols.
func WordsOf(text string, symbols Symbols) WordSet {
	const often = 4
	spellings := map[string]int{}
	for word := range Split(text) {
		spellings[word]++
	}
	counts, words := map[Word]int{}, map[Word]Prominence{}
	for spelling, count := range spellings {
		word := WordOf(spelling)
		words[word] = Mentioned
		counts[word] += count
		if counts[word] >= often {
			words[word] = Repeated
		}
	}
	for symbol := range symbols.All() {
		for word := range Split(symbol.Name) {
			words[WordOf(word)] = InSymbol
		}
	}
	var set []byte
	for _, word := range slices.Sorted(maps.Keys(words)) {
		set = binary.LittleEndian.AppendUint32(set, uint32(word)|uint32(words[word]))
	}
	return WordSet(set)
}

// Len returns the number of words.
func (s WordSet) Len() int { return len(s) / 4 }

// All yields each word.
func (s WordSet) All() iter.Seq2[Word, Prominence] {
	return func(yield func(Word, Prominence) bool) {
		for ; len(s) >= 4; s = s[4:] {
			packed := binary.LittleEndian.Uint32([]byte(s[:4]))
			if !yield(Word(packed&^prominenceBits), Prominence(packed&prominenceBits)) {
				return
			}
		}
	}
}
