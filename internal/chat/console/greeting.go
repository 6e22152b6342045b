package console

import (
	"fmt"
	"slices"

	"github.com/openswarm/openswarm/internal/chat/session"
	"github.com/openswarm/openswarm/internal/chat/styled"
)

// recalledMessages is how much of a resumed conversation is shown again.
const recalledMessages = 6

// greet introduces the team to a person, and shows where a resumed conversation stood.
func (l *loop) greet() {
	if !l.terminal.Typed {
		return
	}
	roster := styled.Line{{Style: strong, Text: "OpenSwarm chat"}, {Text: " with"}}
	for _, name := range l.team.Names() {
		roster = append(roster, styled.Span{Text: " "}, styled.Span{Style: l.view.palette.of(name), Text: "@" + name})
	}
	l.view.print(roster, styled.Line{
		{
			Style: faint, Text: fmt.Sprintf("You write to @%s, unless you start with another name. "+
				"/help lists the commands.", l.team.Master),
		},
	})

	said := l.said()
	if len(said) > 0 {
		l.view.print(styled.Line{{Style: faint, Text: "Resumed session " + l.Session.Meta.ID + ", which ended with:"}})
	}
	for _, event := range said[max(len(said)-recalledMessages, 0):] {
		if event.Type == session.UserMessage {
			l.view.print(nil, append(l.promptLine(), styled.Span{Text: event.Content}))
		} else {
			l.view.printReply(event.Agent, event.Content)
		}
	}
}

func (l *loop) takeLeave() {
	if len(l.said()) > 0 {
		l.view.note(faint, "To go on with this conversation: openswarm chat --session "+l.Session.Meta.ID)
	}
}

// said returns the user's messages and the agents' replies, in order.
func (l *loop) said() []session.Event {
	var events []session.Event
	l.conversation.Look(func(file *session.File) {
		for _, entry := range file.Events {
			events = append(events, entry.Event)
		}
	})
	return slices.DeleteFunc(events, func(e session.Event) bool {
		return e.Type != session.UserMessage && e.Type != session.Reply
	})
}
