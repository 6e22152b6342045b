package guard

import (
	"math"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// This file tells what people write, such as names and placeholders, from the random text of a token.

const (
	// A random token has at least minVariety different characters among its last tailLength.
	minVariety, tailLength = 6, 16
	// A part of a match that is no word and has secretLength characters outweighs any words beside it.
	// One of hashLength is longer than the sizes, versions and short hashes in names.
	secretLength, hashLength = 20, 12
	// longestPrefix is the most that a first part can have without holding some of the secret.
	longestPrefix = 8
	// tellingWord is the length of a word that random text seldom has between two punctuation marks.
	tellingWord = 4
	// minUnderscores is more than a token of short parts has by chance.
	minUnderscores = 5
)

var (
	// identifier matches words in snake, kebab or camel case.
	identifier = lazyregexp.New(
		`^(?:(?:[a-z]{1,14}|[A-Z]{1,14})?\d{0,4}(?:[A-Z][a-z]{1,14}\d{0,4})*[A-Z]{0,4}(?:[_.-]|$))+$`)
	tokenPart = lazyregexp.New(`[A-Za-z0-9]+`)
	// plainWords matches a word in one case, or several in camel case.
	plainWords = lazyregexp.New(`^(?:[A-Z]{3,20}|[A-Za-z][a-z]{2,19}(?:[A-Z][a-z]{2,19})*)$`)
	oneWord    = lazyregexp.New(`[A-Z]?[a-z]+|[A-Z]+`)
	hexDigits  = lazyregexp.New(`^[[:xdigit:]]+$`)
	// takesUnderscores matches a pattern whose token ends in a long run that may hold underscores.
	takesUnderscores = lazyregexp.New(`\[[^\]]*(?:_|\\w)[^\]]*\]\{\d\d+,\d*\}\)`)
	// longLetters matches more letters in a row than random text with digits has.
	longLetters = lazyregexp.New(`^[A-Za-z-]{100}`)
)

// wording describes the parts of a match between its punctuation, but for its prefix and what its pattern spells out.
type wording struct {
	words, underscores int
	// longestWords is the length of the longest part that is made of words.
	// longestOther is the length of the longest part that is not.
	longestWords, longestOther int
	beginsWithWord             bool
}

// wordingOf finds no words in an address, which has them beside a real secret, nor
// in a token without small letters, whose short groups of capitals would pass for them.
func wordingOf(token, pattern string) (found wording) {
	if strings.Contains(token, "://") || token == strings.ToUpper(token) {
		return wording{}
	}
	found.underscores = strings.Count(token, "_")
	parts := tokenPart().FindAllString(token, -1)
	if len(parts) > 0 && len(parts[0]) <= longestPrefix {
		parts = parts[1:]
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(pattern, part) })
	for i, part := range parts {
		words := countWords(part)
		if words == 0 {
			found.longestOther = max(found.longestOther, len(part))
			continue
		}
		found.words += words
		found.longestWords = max(found.longestWords, len(part))
		// Where the pattern has no room for a further underscore, a word is a field of the token, such as a region.
		if i == 0 && len(part) >= tellingWord && strings.Contains(token, "_"+part+"_") {
			found.beginsWithWord = takesUnderscores().MatchString(pattern)
		}
	}
	return found
}

// countWords returns 0 unless all of part is words, each with a vowel.
func countWords(part string) int {
	if !plainWords().MatchString(part) || hexDigits().MatchString(part) {
		return 0
	}
	words := oneWord().FindAllString(part, -1)
	if slices.ContainsFunc(words, func(word string) bool { return !strings.ContainsAny(word, "aeiouyAEIOUY") }) {
		return 0
	}
	return len(words)
}

// isPhrase reports whether the match is several words, with nothing long enough to be a secret.
func (w wording) isPhrase() bool {
	return w.words >= 2 && w.longestWords >= tellingWord && w.longestOther < secretLength
}

// mayBeName goes by weaker signs, which are enough where the prefix of a token is a word too.
func (w wording) mayBeName() bool {
	hasSign := w.longestWords >= tellingWord || w.underscores >= minUnderscores
	return w.beginsWithWord || (hasSign && w.longestOther < hashLength)
}

// isLetterSequence reports whether a match is DNA, a protein or the like.
func isLetterSequence(token string) bool { return longLetters().MatchString(token) }

func isPlaceholder(token string) bool {
	tail := []byte(token[len(token)-tailLength:])
	slices.Sort(tail)
	isRepetitive := len(slices.Compact(tail)) < minVariety
	return isRepetitive || isCounting(token) || strings.Contains(strings.ToLower(token), "example")
}

// isCounting reports whether half of the token runs through the digits or the alphabet.
func isCounting(token string) bool {
	steps := 0
	for i := 1; i < len(token); i++ {
		if token[i] == token[i-1]+1 {
			steps++
		}
	}
	return 2*steps >= len(token)
}

// entropy returns Shannon's, in bits for each byte.
func entropy(token string) (bits float64) {
	var counts [256]int
	for _, c := range []byte(token) {
		counts[c]++
	}
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(token))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
