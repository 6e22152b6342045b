package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/openswarm/openswarm/internal/chat/backend"
	"github.com/openswarm/openswarm/internal/chat/session"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/markdown"
)

const maxToolNameLength = 60

// errStopped is what comes of a call that the user has interrupted.
var errStopped = errors.New("stopped by the user")

// participant is an agent's place in the conversation.
type participant struct {
	team.Agent
	backend backend.Backend
	// turnLock is held for one message and its reply, so that two who ask at once cannot
	// interleave the history. Held for a whole thread, two agents could wait for each other.
	turnLock chan struct{}
	// trimmed says that the user has been told of the history's length. turnLock guards it.
	trimmed bool
}

// call is one message to an agent.
type call struct {
	to string
	// message is empty if the history already ends with it.
	message string
	depth   int
	live    bool
}

// ask returns an agent's reply, which is then in its history and on disk.
func (c *Conversation) ask(ctx context.Context, call call) (string, error) {
	speaker := c.participants[call.to]
	select {
	case speaker.turnLock <- struct{}{}:
		defer func() { <-speaker.turnLock }()
	case <-ctx.Done():
		return "", errStopped
	}
	if call.message != "" {
		c.edit(func(s *session.Session) { s.Remember(call.to, session.User, call.message) })
	}
	about := Event{Agent: call.to, Live: call.live}
	reply, err := c.request(ctx, speaker, about)
	c.change(func(s *session.Session) {
		switch {
		case err == nil:
			s.Remember(call.to, session.Assistant, reply)
			s.Record(session.Event{Type: session.Reply, Agent: call.to, Content: reply, Depth: call.depth})
		case errors.Is(err, errStopped):
			s.Remember(call.to, session.User, interrupted)
			s.Record(session.Event{Type: session.Notice, Content: speaker.Label + " was stopped."})
		default:
			s.Record(session.Event{Type: session.Failure, Agent: call.to, Error: err.Error()})
		}
	})
	c.observe(about.ending(reply, err))
	return reply, err
}

func (e Event) with(kind EventKind, text string) Event {
	e.Kind, e.Text = kind, text
	return e
}

func (e Event) ending(reply string, err error) Event {
	switch {
	case err == nil:
		return e.with(Replied, reply)
	case errors.Is(err, errStopped):
		return e.with(Stopped, "")
	}
	return e.with(Failed, err.Error())
}

// request has an agent answer its history, followed by extra. The caller holds the turnLock, and reports the ending.
func (c *Conversation) request(
	ctx context.Context, speaker *participant, about Event, extra ...session.Message,
) (string, error) {
	c.observe(about.with(Asked, ""))
	messages, started := c.recall(speaker, extra), time.Now()
	c.trace("@%s is sent %d messages.", speaker.Name, len(messages))
	var reply string
	err := speaker.backend.Prepare(ctx)
	if err == nil {
		reply, err = c.replyInTime(ctx, speaker, messages, about)
	}
	reply = strings.TrimSpace(c.secrets.Clean(reply))
	switch {
	case err != nil && ctx.Err() != nil:
		return "", errStopped
	case err != nil:
		return "", errors.New(c.secrets.Clean(err.Error()))
	case reply == "":
		return "", errors.New("the reply was empty; ask again, or try another model")
	}
	c.trace("@%s took %.1fs.", speaker.Name, time.Since(started).Seconds())
	return reply, nil
}

func (c *Conversation) replyInTime(
	ctx context.Context, speaker *participant, messages []session.Message, about Event,
) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.team.Timeout)
	defer cancel()
	reply, err := speaker.backend.Reply(ctx, messages, progress{c, about})
	if err != nil && ctx.Err() != nil {
		return "", fmt.Errorf("timed out after %s; ask again, or raise timeout in the config", c.team.Timeout)
	}
	return reply, err
}

// recall returns what an agent is sent: its instructions, and as much of the end of its history as may be.
func (c *Conversation) recall(speaker *participant, extra []session.Message) []session.Message {
	var history []session.Message
	c.edit(func(s *session.Session) { history = slices.Concat(s.Histories[speaker.Name], extra) })
	// The config's instructions replace those that an old session has.
	history = slices.DeleteFunc(history, func(m session.Message) bool { return m.Role == session.System })

	var messages []session.Message
	if prompt := instructions(c.team, speaker.Agent); prompt != "" {
		messages = append(messages, session.Message{Role: session.System, Content: prompt})
	}
	if dropped := surplus(history, c.team.MaxHistoryChars); dropped > 0 {
		history = slices.Insert(history[dropped:], 0, session.Message{Role: session.User, Content: leftOut(dropped)})
		if !speaker.trimmed {
			c.notice("%s's history is long, so it is trimmed: the model gets the newest %d characters "+
				"(maxHistoryChars). The saved session stays whole.", speaker.Label, c.team.MaxHistoryChars)
		}
		speaker.trimmed = true
	}
	for _, message := range history {
		// Some servers demand that the roles take turns, which they do not after a failure.
		if last := len(messages) - 1; last >= 0 && messages[last].Role == message.Role {
			messages[last].Content += "\n\n" + message.Content
		} else {
			messages = append(messages, message)
		}
	}
	return messages
}

// surplus counts the oldest messages that do not fit into limit characters. The newest always does.
func surplus(history []session.Message, limit int) int {
	for i, message := range slices.Backward(history) {
		limit -= utf8.RuneCountInString(message.Content)
		if limit < 0 {
			return min(i+1, len(history)-1)
		}
	}
	return 0
}

// progress passes on the steps of one reply.
type progress struct {
	*Conversation
	about Event
}

func (p progress) Wrote(piece string) { p.observe(p.about.with(Wrote, piece)) }

func (p progress) Used(tool string) {
	tool = markdown.Line(p.secrets.Clean(tool), maxToolNameLength)
	p.observe(p.about.with(Used, tool))
	if !p.about.Aside {
		p.edit(func(s *session.Session) {
			s.Record(session.Event{Type: session.ToolStart, Agent: p.about.Agent, ToolName: tool})
		})
	}
}
