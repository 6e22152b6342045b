package discord

import (
	"context"
	"time"
)

// Command is what a person who may command the bot has asked of it: a message of
// the form "!name arguments", a slash command, a click, or a reply in a thread.
type Command struct {
	// Name is in lower case, without the "!" or "/". It is empty for a click or a reply.
	Name string
	// Args is the rest of the message as it was typed, without the space around it.
	// For a slash command it is the rest of its name, and for a click the button's ID.
	Args     string
	UserID   string
	UserName string
	// ThreadID is empty in the channel itself.
	ThreadID string
	// MissedAt is when it was written, if that was while the bot was away, and else zero.
	MissedAt time.Time

	messageID   string
	interaction *interaction
}

// Option returns an option of a slash command: "" if it was left out, and "true" or "false" for a switch.
func (c Command) Option(name string) string {
	if c.interaction == nil {
		return ""
	}
	_, given := c.interaction.Data.flatten()
	for _, option := range given {
		if option.Name == name {
			return string(option.Value)
		}
	}
	return ""
}

// Handler carries out a command and returns the reply, or a Message without text for none.
type Handler func(ctx context.Context, command Command) Message

// Handlers are what [Client.Listen] calls. Any may be nil. Each must return once its context ends.
type Handlers struct {
	// Commands has a handler for each name. They, Unknown, Click and Reply are called one
	// at a time, in the order in which the commands were sent, and at most once for each.
	Commands map[string]Handler
	// Unknown gets the commands that have no handler.
	Unknown Handler
	// Slash, if any, replace the bot's slash commands in the channel's server. Their
	// handlers are those in Commands. If Discord refuses them, the log says so.
	Slash []SlashCommand
	// Click gets the clicks on buttons. Only the person who clicked sees its reply.
	Click Handler

	// IsThread says whether a channel is one of the bot's threads, where commands count too.
	IsThread func(ctx context.Context, channelID string) (bool, error)
	// Reply gets the other messages in those threads.
	Reply Handler
	// ActiveThreads lists the threads in which to look for what was missed.
	ActiveThreads func(ctx context.Context) ([]string, error)

	// Bookmark is the last value that SaveBookmark got, in any process, or 0. Messages
	// written since are caught up on. Those over ten minutes old only get a notice.
	Bookmark int64
	// SaveBookmark is called before a message is acted on, so that none is acted on twice.
	SaveBookmark func(ctx context.Context, bookmark int64) error

	// Health hears, in order, of each connection, with nil, and of each loss of one.
	Health func(ctx context.Context, problem *Error)
}
