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
	// unlinkedName matches a whole mention, reference or id that has a zero-width space in it.
	unlinkedName = lazyregexp.New(`[\w/.-]*[@#-]\x{200b}[\w/-]+`)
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

// UnlinkedTitle is [Unlinked] for the title of a pull request, where a tracker closes every issue that is named at all.
func UnlinkedTitle(title string) string {
	return identifier().ReplaceAllStringFunc(Unlinked(title), func(id string) string {
		if id != strings.ToUpper(id) {
			return id
		}
		return unlinkIssue(id)
	})
}

// BreakAfter puts an invisible break after the first mark in text, so that no bot takes what follows for a command.
func BreakAfter(text, mark string) string { return strings.Replace(text, mark, mark+zeroWidthSpace, 1) }

// Relink undoes [Unlinked] for the given names, such as the id of a task's own issue.
// A name that ends in a slash, such as the scope @acme/, stands for all that begin with it.
func Relink(text string, names ...string) string {
	return unlinkedName().ReplaceAllStringFunc(text, func(unlinked string) string {
		name := strings.ReplaceAll(unlinked, zeroWidthSpace, "")
		scope := name[:strings.IndexByte(name, '/')+1]
		if slices.Contains(names, name) || (strings.HasPrefix(scope, "@") && slices.Contains(names, scope)) {
			return name
		}
		return unlinked
	})
}

// Names returns the words of text that [Relink] could be given.
func Names(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("()[]:,", r) })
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
