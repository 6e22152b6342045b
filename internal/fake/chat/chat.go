// Package fakechat has what tests need of any fake chat service: the [Server] through which they act as its
// people and cause its faults. [Memory] is such a service, with a transport of its own.
package fakechat

import (
	"strings"
	"testing"
	"time"
)

// Server is a fake chat service with one bot in one channel. Every method is safe for concurrent use.
// Where a method takes a channel, the id of a thread will do too.
type Server interface {
	// Say has a user write in the bot's channel, and SayIn in any channel that the bot can see.
	Say(user User, content string)
	SayIn(channelID string, user User, content string)
	// Click has a user click a button of a message, and returns the bot's answer.
	Click(tb testing.TB, user User, message Message, label string) Answer
	// Slash has a user give a registered command with options of the form "name:value", and returns the answer.
	Slash(tb testing.TB, channelID string, user User, name string, options ...string) Answer
	// Delete removes a message, and its thread if it has one.
	Delete(messageID string)

	// Messages returns all the bot's messages, and MessagesIn those in one channel, oldest first.
	Messages() []Message
	MessagesIn(channelID string) []Message
	// Threads returns the name of each thread by its id.
	Threads() map[string]string
	// SlashCommands returns the names of the commands that the bot has registered.
	SlashCommands() []string
	// Connected reports whether the bot is listening.
	Connected() bool
	// Await returns once done reports true, and asks again after each change. It fails the test after a while.
	Await(tb testing.TB, what string, done func() bool)

	// SetDown begins or ends an outage, in which connections drop and every request fails.
	SetDown(down bool)
	// SetHistoryDown has requests for history fail while all else works, or ends that.
	SetHistoryDown(down bool)
	// SetLag dates new messages that much earlier, though never before the last one.
	SetLag(lag time.Duration)
	// RateLimitFor turns every post down for the given time.
	RateLimitFor(duration time.Duration)
	// Withhold has the service refuse the given things from now on, and no others.
	Withhold(abilities ...Ability)
	// OnPost has hook called twice for each post: before it is applied, and after that but before it is
	// answered. The hook may block, and may call the server. nil removes it.
	OnPost(hook func(Post) Fate)
	// ForgetSessions cuts every connection, and replays nothing to the next.
	ForgetSessions()
	// ExpireNonces forgets whatever the service remembers for a few minutes to tell a repeated post.
	ExpireNonces()
	// Repeat tells the bot of all the messages so far once more.
	Repeat()
}

// User is someone on the service.
type User struct {
	ID    string
	Name  string
	Roles []string
	Bot   bool
}

// Message is a message in a channel.
type Message struct {
	ID          string
	ChannelID   string
	Author      User
	Content     string
	Attachments []Attachment
	Buttons     []Button
	// Pings says whether it notified a user, a role or everyone.
	Pings bool
	// EditedAt has the time of each edit.
	EditedAt []time.Time
}

// Text returns the message's content, followed by the text of its attachments.
func (m Message) Text() string {
	parts := []string{m.Content}
	for _, file := range m.Attachments {
		parts = append(parts, file.Text)
	}
	return strings.Join(parts, "\n")
}

// Button is a button under a message.
type Button struct {
	ID    string `json:"custom_id"`
	Label string `json:"label"`
}

// Attachment is a file that came with a message.
type Attachment struct {
	Name string
	Text string
}

// Answer is the bot's response to a click or a slash command. It is not among [Server.Messages].
type Answer struct {
	Message
	// Private says that only the person who acted sees it.
	Private bool
}

// Ability is something that a permission or a scope lets the bot do.
type Ability int

// The abilities that a bot can lack while it still posts in its channel.
const (
	OpenThreads Ability = iota
	PostInThreads
	EditMessages
	RegisterCommands
)

// Post is a valid request to create a message, as a hook sees it.
type Post struct {
	Message
	// Applied is false at the call before the message is stored, and true at the one after.
	Applied bool
}

// Fate is what a hook does with a request.
type Fate int

// The fates of a request. After any but Proceed, nothing more is done with it.
const (
	Proceed Fate = iota
	HangUp       // close the connection without an answer
	Fail         // answer with a 502
	Refuse       // turn it down for good, as automatic moderation does
)
