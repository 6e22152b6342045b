package chatops

import (
	"context"
	"encoding/json"
	"io"
)

// Listener hears what happens in a channel. [Transport.Listen] calls it from one goroutine, in the order of the
// events, so no method may wait for the service.
type Listener interface {
	// SessionStarted says that a connection has begun which does not replay what was written before it.
	// It comes before anything that the connection brings.
	SessionStarted()
	// Received gets each message, slash command and click of a person's, and none of a bot's.
	// The same one may come twice.
	Received(incoming Incoming)
	// HealthChanged gets nil for each connection, and the cause for each lost connection.
	HealthChanged(problem *Error)
}

// User is a person on the chat service.
type User struct {
	ID, Name string
	// Roles holds the ids of their roles or groups.
	Roles []string
}

// IncomingKind says what a person has done.
type IncomingKind int

// The kinds of [Incoming].
const (
	Written IncomingKind = iota // they wrote a message
	Slashed                     // they used a slash command
	Clicked                     // they clicked a button
)

// Incoming is something that a person has written or clicked.
type Incoming struct {
	// ID is unique in the channel and its threads, and is the same in history as when it is first received.
	ID       string
	Position Position
	Kind     IncomingKind
	// Text is a message as its author typed it, the [SlashCommand.Name] of a slash command, or the
	// [Button.ID] of a click.
	Text string
	User User
	// Attachments are the files of a message. A transport that reports any must be a [Downloader].
	Attachments []Attachment
	// ThreadID is empty in the channel itself. The thread need not be one of the bot's.
	ThreadID string
	// Elsewhere says that an interaction was made outside the channel and its threads.
	Elsewhere bool
	// Missed says that a message was written while the bot was not connected.
	Missed bool
	// Interaction is set unless Kind is Written.
	Interaction Interaction
}

// Attachment is a file of a message. Its JSON is stored with a command, so a later release must still read it.
type Attachment struct {
	Name string `json:"name"`
	// URL means something only to the transport. It must work for ten minutes after the message, also in another process.
	URL  string `json:"url"`
	Size int64  `json:"size"`
}

// Downloader is a [Transport] that can fetch the files of messages.
type Downloader interface {
	// Download opens a file. ctx also bounds the reading. It makes one try, and fails with an [*Error].
	Download(ctx context.Context, file Attachment) (io.ReadCloser, error)
}

// Interaction is a slash command or a click. History does not have it, and the service tells its author that it
// has failed unless Acknowledge or Refuse is called within seconds. Its JSON is what
// [Transport.DecodeInteraction] takes. Each method with a context makes one try, and fails with an [*Error].
type Interaction interface {
	json.Marshaler

	// Option returns an option of a slash command: "" if it was left out, and "true" or "false" for a switch.
	Option(name string) string
	// Acknowledge tells the service that a response will follow. It may be tried again after a failure.
	Acknowledge(ctx context.Context) error
	// Refuse takes the place of Acknowledge and Respond. Only the author sees its markup.
	Refuse(ctx context.Context, markup string) error
	// WasAcknowledged reports whether any process has acknowledged the interaction.
	// It is called within ten minutes of the interaction. A service that cannot tell reports true.
	WasAcknowledged(ctx context.Context) (bool, error)
	// Respond shows the response, within ten minutes of the interaction. It is safe to repeat. Only the author
	// sees the response to a click.
	Respond(ctx context.Context, message Message) error
}

// SlashCommand is a command as a service offers it after a "/".
type SlashCommand struct {
	// Name is one to three words in lower case. No name is the first words of another.
	Name string
	// Description has 1 to 100 characters. So does an option's description.
	Description string
	// Options has the required ones first.
	Options []SlashOption
}

// SlashOption is an argument of a [SlashCommand].
type SlashOption struct {
	Name        string
	Description string
	Required    bool
	// Switch makes the option true or false instead of text.
	Switch bool
}
