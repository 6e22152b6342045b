// Package textsearch compares text as people expect of a search: in any letter case, and with or without accents,
// however those were typed.
package textsearch

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Fold returns the form of text in which it is compared.
func Fold(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(cases.Fold().String(text)))
}

func isASCII[Text string | []byte](text Text) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Find returns where the first match of sought, which is folded, begins and ends in text. Both are -1 if there is none.
func Find(text []byte, sought string) (start, end int) {
	if isASCII(text) {
		if at := bytes.Index(bytes.ToLower(text), []byte(sought)); at >= 0 {
			return at, at + len(sought)
		}
		return -1, -1
	}
	at := strings.Index(Fold(string(text)), sought)
	if at < 0 {
		return -1, -1
	}
	// Folding changes lengths, so a place in text is found by the length of its folded start.
	reaching := func(length int) int {
		offset, folded := 0, 0
		for offset < len(text) {
			_, size := utf8.DecodeRune(text[offset:])
			folded += len(Fold(string(text[offset : offset+size])))
			if folded > length {
				break
			}
			offset += size
		}
		return offset
	}
	return reaching(at), reaching(at + len(sought))
}
