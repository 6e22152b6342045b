package discord

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxContent = 2000 // Discord's limit, in code points
	// maxExcerpt keeps the excerpt of a long body to about one screen of a phone.
	maxExcerpt = 1200

	attachmentName = "full-text.txt"
	attachedNote   = "-# The full text is attached."
)

// Message is one message, of any length. Its parts are shown in order, and each may be empty.
type Message struct {
	// Head is Markdown. Outside text in it must have passed through [Escape] or [Prose].
	Head string
	// Body is plain text, shown as a quotation. If it does not fit, the message
	// shows its start and its end, and has all of it attached.
	Body string
	// Monospace shows Body as a code block instead.
	Monospace bool
	// Tail is Markdown, like Head. Both stay visible however long Body is.
	Tail string
	// Buttons are five at most.
	Buttons []Button
}

type rendered struct {
	content    string
	attachment string
}

// render fits the message, followed by suffix, into Discord's limit.
func (m Message) render(suffix string) rendered {
	if utf8.RuneCountInString(m.Body) <= maxContent {
		if content := joinLines(m.Head, m.quote(m.Body), m.Tail) + suffix; fits(content) {
			return rendered{content: content}
		}
	}
	body := []rune(m.Body)
	for keep := min(maxExcerpt, len(body)-1); keep > 0; keep = keep * 3 / 4 {
		start, end := body[:keep-keep/3], body[len(body)-keep/3:]
		excerpt := string(start) + "…\n\n…" + string(end)
		if content := joinLines(m.Head, m.quote(excerpt), m.Tail, attachedNote) + suffix; fits(content) {
			return rendered{content: content, attachment: m.Body}
		}
	}
	// Head and Tail alone are too long, and Markdown cannot be cut safely.
	return rendered{content: attachedNote + suffix, attachment: joinLines(m.Head, m.Body, m.Tail)}
}

func (m Message) quote(text string) string {
	switch {
	case strings.TrimSpace(text) == "":
		return ""
	case m.Monospace:
		return codeBlock(text)
	}
	return "> " + strings.ReplaceAll(Prose(strings.Trim(text, "\r\n")), "\n", "\n> ")
}

func fits(content string) bool { return utf8.RuneCountInString(content) <= maxContent }

func joinLines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}
