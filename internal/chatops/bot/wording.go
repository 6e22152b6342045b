package bot

import (
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// maxLine bounds outside text in a message's head or tail, which cannot be attached.
	maxLine = 200

	idPattern = `[\pL\pN_.-]*\d`
)

var wellFormedID = lazyregexp.New("^" + idPattern + "$")

// clean is the last step of every message.
// It cannot recognise a secret that was escaped or cut, so code that escapes or cuts text cleans that text first.
func (b *Bot) clean(message chatops.Message) chatops.Message {
	for _, part := range []*string{&message.Head, &message.Body, &message.Tail} {
		*part = b.secrets.Clean(*part)
	}
	return message
}

// short returns plain text on one line of bounded length.
func (b *Bot) short(text string) string { return markdown.Line(b.secrets.Clean(text), maxLine) }

// line returns outside text as one line of markup.
func (b *Bot) line(text string) string { return b.chat.Escape(b.short(text)) }

// link returns an address as markup, uncut.
func (b *Bot) link(address string) string { return b.chat.Escape(b.secrets.Clean(address)) }

// id returns a task's id in bold and, so that a search finds it, unescaped.
func (b *Bot) id(t task.Task) string {
	if !wellFormedID().MatchString(t.ID) { // an issue that could not become a task
		return b.line(t.ID)
	}
	return b.chat.Bold(t.ID)
}

// heading says what became of a task, and names it by its title on a second line.
func (b *Bot) heading(icon string, t task.Task, what string) string {
	return lines(icon+" "+b.id(t)+" "+what, b.line(t.Title))
}

func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// advice words actions as they are typed: in the chat if the bot has their commands, and else in a terminal.
func (b *Bot) advice(actions []task.Action) string {
	return listOf(actions, func(action task.Action) string {
		prefix := "!"
		if len(familyOf(firstWord(string(action.Verb)))) == 0 {
			prefix = "openswarm "
		}
		action.Question = 0 // the chat has no such flag
		return b.chat.Prose(b.short(action.Advice(prefix)))
	})
}

// Errors and the control service's own wording name commands in backticks, without the prefix of the chat or the
// terminal. They also quote agents, so only what has the very shape of a command is taken for one.
var (
	ownCommand = lazyregexp.New("`((?:approve|reject|cancel|retry|resume|steer|followup|why|diff|logs) " + idPattern +
		`(?: "…")?|tasks|reload|workflow (?:list|runs)|limits|cost|repos|` +
		`auto (?:start|stop|run|(?:pause|resume)(?: [\w.-]+)?)|turbo (?:on|off)|` +
		`pr list|pr fix [\w.:/#-]+|schedule (?:list|(?:pause|resume|run|remove) [\w.-]+))` + "`")
	terminalCommand = lazyregexp.New("`(restart|(?:show|checkout|submit) " + idPattern + ")`")
)

// asTyped rewrites the commands in such a text as they are typed: in the chat if the
// bot has them, and else in a terminal.
func asTyped(text string) string {
	return terminalCommand().ReplaceAllString(ownCommand().ReplaceAllString(text, "`!$1`"), "`openswarm $1`")
}

// listOf gives each item a line.
func listOf[Item any](items []Item, word func(Item) string) string {
	rows := make([]string, len(items))
	for i, item := range items {
		rows[i] = word(item)
	}
	return lines(rows...)
}

// tag words a status or a reason's code, for a list or a card.
func tag[Code ~string](code Code) string {
	return "`" + strings.ReplaceAll(string(code), "_", " ") + "`"
}
