package discord

import (
	"regexp"
	"strings"
)

const (
	zeroWidthSpace = "\u200b"

	// A link is left whole, since Discord would take a backslash for part of it.
	linkPattern = `https?://[^\s\p{Z}<>"'*|()\[\]\\` + "`" + `]*[\pL\pN/=_-]`
	codePattern = "`[^`\n]+`"
)

var (
	link       = regexp.MustCompile(linkPattern)
	linkOrCode = regexp.MustCompile(linkPattern + "|" + codePattern)
	// blockMarker matches what would start a heading, subtext or a list.
	blockMarker = regexp.MustCompile(`(?m)^([ \t]*)(?:([#+-])|(\d+)(\.\s))`)

	lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	markup     = strings.NewReplacer(
		`\`, `\\`, "*", `\*`, "_", `\_`, "~", `\~`, "`", "\\`", "|", `\|`, "[", `\[`, "]", `\]`, "<", `\<`, ">", `\>`,
		"@everyone", "@"+zeroWidthSpace+"everyone", "@here", "@"+zeroWidthSpace+"here",
	)
)

// Escape returns Markdown that shows text as it is: with no formatting, mention
// or masked link. A web address stays clickable, and shows where it leads.
func Escape(text string) string { return escapeAround(link, text) }

// Prose is like [Escape], but shows a part of a line between backticks as code.
func Prose(text string) string { return escapeAround(linkOrCode, text) }

func escapeAround(kept *regexp.Regexp, text string) string {
	text = lineBreaks.Replace(text)
	var out strings.Builder
	done := 0
	for _, span := range kept.FindAllStringIndex(text, -1) {
		out.WriteString(markup.Replace(text[done:span[0]]))
		switch match := text[span[0]:span[1]]; {
		case match[0] != '`':
			out.WriteString("<" + match + ">")
		case strings.HasSuffix(text[:span[0]], "`") || strings.HasPrefix(text[span[1]:], "`"):
			// Next to another backtick, Discord would pair them otherwise than we do.
			out.WriteString(markup.Replace(match))
		default:
			out.WriteString(match)
		}
		done = span[1]
	}
	out.WriteString(markup.Replace(text[done:]))
	return blockMarker.ReplaceAllString(out.String(), `$1$3\$2$4`)
}

// codeBlock returns text in a fence that it cannot close. A backslash escapes nothing there.
func codeBlock(text string) string {
	return "```\n" + strings.ReplaceAll(text, "``", "`"+zeroWidthSpace+"`"+zeroWidthSpace) + "\n```"
}
