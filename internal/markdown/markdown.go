// Package markdown puts outside text into pull requests and comments so
// that it stays text: it mentions nobody, closes no issue, loads no image and
// cannot hide or restyle what follows it.
package markdown

import (
	"slices"
	"strings"
	"unicode"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

const zeroWidthSpace = "\u200b"

var (
	// link matches the start of a mention, or of a reference to an issue on a code host. As in markup, a match has
	// two groups, and a zero-width space between them takes away its effect.
	link = lazyregexp.New(`((?:^|[^A-Za-z0-9])@)(\w)|(#|/issues/|/pulls?/|\b(?i:gh)-)(\d)`)
	// markup matches the start of an HTML tag or an image.
	markup = lazyregexp.New(`(<)([A-Za-z/!?])|(!)(\[)`)
	// closing matches a word that closes a tracker's issues, and the list of them that follows.
	closing = lazyregexp.New(`(?i)\b(?:(?:clos|resolv|complet)(?:e[sd]?|ing)|(?:fix|implement)(?:e?[sd]|ing)?)\b` +
		`[\s:*_]+(?:[(\[<]?(?:https://\S+/issue/)?[a-z][a-z0-9]*-\d+\S*(?:[\s,&]|and\b)*)+`)
	// identifier matches the id of a tracker's issue, and notAnIssue the well-known names that look like one.
	identifier = lazyregexp.New(`\b[A-Za-z][A-Za-z0-9]*-\d+\b`)
	notAnIssue = lazyregexp.New(`(?i)^(aes|cve|cwe|ecma|es|http|ieee|iso|latin|md|pep|rfc|sha|tls|ucs|utf|x86)-`)
)

// Unlinked returns text that mentions nobody and closes no issue. It is for text that is not rendered as Markdown,
// such as a commit's message.
func Unlinked(text string) string {
	text = link().ReplaceAllString(text, "$1$3"+zeroWidthSpace+"$2$4")
	return closing().ReplaceAllStringFunc(text, func(phrase string) string {
		return identifier().ReplaceAllStringFunc(phrase, unlinkIssue)
	})
}

// UnlinkedTitle is [Unlinked] for the title of a pull request. A tracker closes every issue that a merged title
// names, so the only words that stay linked are those that known has too, such as the id of the task's own issue.
func UnlinkedTitle(title, known string) string {
	bare := func(word string) string { return strings.Trim(word, "()[]:,.") }
	words := strings.Fields(title)
	for i, word := range words {
		if slices.ContainsFunc(strings.Fields(known), func(other string) bool { return bare(other) == bare(word) }) {
			continue
		}
		words[i] = identifier().ReplaceAllStringFunc(Unlinked(word), func(id string) string {
			if id != strings.ToUpper(id) {
				return id
			}
			return unlinkIssue(id)
		})
	}
	return strings.Join(words, " ")
}

func unlinkIssue(id string) string {
	if notAnIssue().MatchString(id) {
		return id
	}
	return strings.Replace(id, "-", "-"+zeroWidthSpace, 1)
}

// Inert returns text in which nothing mentions, refers, embeds or is a tag.
func Inert(text string) string {
	return markup().ReplaceAllString(Unlinked(text), "$1$3"+zeroWidthSpace+"$2$4")
}

// Quote returns text as a block quote. Formatting works inside it, and ends with it.
func Quote(text string) string {
	return "> " + continueLines(text, "\n> ")
}

// Item returns text as an item of a list, with its line break. Formatting works inside it, and ends with it.
func Item(text string) string {
	return "- " + continueLines(text, "\n  ") + "\n"
}

func continueLines(text, lineBreak string) string {
	return strings.NewReplacer("\r\n", lineBreak, "\r", lineBreak, "\n", lineBreak).Replace(Inert(strings.TrimSpace(text)))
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
