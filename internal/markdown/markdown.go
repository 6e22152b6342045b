// Package markdown puts outside text into pull requests and comments so
// that it stays text: it mentions nobody, closes no issue, loads no image and
// cannot hide or restyle what follows it.
package markdown

import (
	"regexp"
	"strings"
	"unicode"
)

const zeroWidthSpace = "\u200b"

// active matches the first character of a mention, an issue reference, an HTML
// tag or an image, and then the character that would complete it.
var active = regexp.MustCompile(`(@)(\w)|(#)(\d)|(<)([A-Za-z/!?])|(!)(\[)|(/issues/|\bGH-)(\d)`)

// Inert returns text in which nothing mentions, refers, embeds or is a tag.
func Inert(text string) string {
	return active.ReplaceAllString(text, "$1$3$5$7$9"+zeroWidthSpace+"$2$4$6$8$10")
}

// Quote returns text as a block quote. Formatting works inside it, and ends with it.
func Quote(text string) string {
	text = Inert(strings.TrimSpace(text))
	return "> " + strings.NewReplacer("\r\n", "\n> ", "\r", "\n> ", "\n", "\n> ").Replace(text)
}

// Verbatim returns text as a block of code, in which nothing has any effect.
func Verbatim(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "\n" + text + "\n" + fence
}

// Line returns text on one line without control characters, cut to at most limit characters.
func Line(text string, limit int) string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
	line := []rune(strings.Join(words, " "))
	if len(line) > limit {
		return string(line[:limit-1]) + "…"
	}
	return string(line)
}
