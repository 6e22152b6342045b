// Package chatops is the seam between OpenSwarm and a team's chat service. It has the [Transport] that each
// service implements, and the neutral types that cross it.
//
// The rules are written once, above the seam. Package inbox decides whose commands count, journals them and
// catches up on missed ones. Package bot carries them out, and writes the reports and status messages.
package chatops

import (
	"context"
	"slices"
	"time"
)

// Transport connects the bot to one channel of a chat service, and to the threads of that channel.
//
// A thread has the id of the message that it hangs from, and an empty thread id means the channel itself. All
// methods are safe for concurrent use, and work whether or not Listen runs. Apart from Listen, each makes one try
// and fails with an [*Error]. Nothing that a transport sends may notify a person, a role or the channel by mention.
type Transport interface {
	Markup
	Timeline

	// Service describes the service and the channel.
	Service() Service

	// Listen passes on what people write and click until ctx ends, and then returns nil.
	// It reconnects by itself, and gives up only with a [Misconfigured] error, which the listener hears of too. It
	// does not call the listener after it has returned. A service that has slash commands offers the commands in menu.
	Listen(ctx context.Context, menu []SlashCommand, listener Listener) error
	// History returns what people have written in a thread after a position, in any order. The messages are
	// marked as Missed, and their authors may lack Roles. Of a very long history it returns the newest part.
	// A thread that cannot be read is [Unavailable].
	History(ctx context.Context, threadID string, after Position) ([]Incoming, error)
	// Roles returns the ids of a user's roles or groups. Someone whom the service does not know has none.
	Roles(ctx context.Context, userID string) ([]string, error)
	// DecodeInteraction restores an interaction from its JSON, which an earlier process may have stored.
	DecodeInteraction(data []byte) (Interaction, error)

	// Send posts a message and returns its id. A thread that is gone, or closed to the bot, is [Unavailable].
	Send(ctx context.Context, post Post) (messageID string, err error)
	// Reply answers a person's message. The reply lands once, however often it is tried within a minute.
	Reply(ctx context.Context, reply Reply) error
	// Edit replaces the text and the buttons of one of the bot's messages in the channel. A message that is
	// gone, or that the bot may not edit, is [Unavailable].
	Edit(ctx context.Context, messageID string, message Message) error
	// StartThread gives one of the bot's messages in the channel a thread, unless it has one. A service whose
	// threads have no names ignores name. If the bot may not start threads, they are [Unavailable].
	StartThread(ctx context.Context, messageID, name string) error
}

// Service describes a chat service, and the channel there that the bot works in.
type Service struct {
	// Name is the service's section in the config, and the destination of its effects. Cards, bookmarks and
	// commands are stored under it, so it must never change.
	Name string
	// Title is the name that people read, such as "Discord".
	Title     string
	ChannelID string
	// HasSlashCommands says that each command also works after a "/".
	HasSlashCommands bool
	// ThreadAdvice tells an operator how to let the bot use threads.
	ThreadAdvice string
}

// ConnectionSubject returns the subject under which problems with a service's connection are recorded.
// It differs from the subject of the service's effects, since commands can fail while reports still arrive.
func ConnectionSubject(serviceName string) string { return serviceName + " gateway" }

// Markup writes the Head and Tail of a [Message] in the service's own formatting language. Those parts also
// have literal text of the bot's, in which only a span between backticks is formatted: it is shown as code.
type Markup interface {
	// Escape shows outside text as it is: with no formatting, mention or masked link.
	Escape(text string) string
	// Prose is like Escape, but shows a part of a line between backticks as code.
	Prose(text string) string
	// Bold emphasises text that is already markup.
	Bold(markup string) string
	// Time shows a time of day in each reader's own zone, and how far off it is.
	Time(t time.Time) string
	// DateTime shows a date and time in each reader's own zone.
	DateTime(t time.Time) string
	// Link leads the reader to a thread.
	Link(threadID string) string
}

// Position orders all that is written and clicked in a channel and its threads. It is positive, and rises with
// time. Positions are stored, so a transport must never change how it counts.
type Position int64

// Timeline converts between positions and times, to within a millisecond.
type Timeline interface {
	// PositionBefore returns the highest position that is older than t.
	PositionBefore(t time.Time) Position
	// TimeOf returns when something at a position was written.
	TimeOf(position Position) time.Time
}

// Commanders are the people who may command the bot. The zero value allows nobody.
type Commanders struct {
	// Users and Roles hold ids, which come from the service's allowedUsers and allowedRoles in the config.
	Users, Roles []string
}

// Allow reports whether the user is a commander.
func (c Commanders) Allow(user User) bool {
	isAllowedRole := func(role string) bool { return slices.Contains(c.Roles, role) }
	return slices.Contains(c.Users, user.ID) || slices.ContainsFunc(user.Roles, isAllowedRole)
}
