package chatops

import "time"

// Message is one message, of any length. Its parts are shown in order, and each may be empty.
// Replies are stored as its JSON, so the names of its fields must not change.
type Message struct {
	// Head is markup. Outside text in it must have passed through the transport's [Markup].
	Head string
	// Body is plain text, shown as a quotation. If it does not fit, the transport shows
	// its start and its end, and attaches all of it.
	Body string
	// Monospace shows Body as a code block instead.
	Monospace bool
	// Tail is markup, like Head. Both stay visible however long Body is.
	Tail string
	// Buttons are five at most.
	Buttons []Button
}

// IsBlank reports whether the message has no text.
func (m Message) IsBlank() bool { return m.Head == "" && m.Body == "" && m.Tail == "" }

// Button is shown under a message, and works for as long as that message exists.
type Button struct {
	// ID, of at most 100 characters, comes back as the text of a click.
	ID    string
	Label string
	// Danger shows the button in red.
	Danger bool
}

// Post is a message that the bot sends of its own accord.
type Post struct {
	Message Message
	// ThreadID, if set, puts the message in that thread instead of the channel.
	ThreadID string
	Once     Once
}

// Once makes a message land a single time, however often and by however many processes it is sent, and even if
// its words change between tries. The zero value gives no such promise.
type Once struct {
	// Key is the same for each try at a message, and differs between messages.
	Key string
	// FirstTry is zero on the first try, and the time of that try on later ones.
	FirstTry time.Time
}

// Reply is a message that answers a person's message.
type Reply struct {
	Message Message
	// To and Position are the [Incoming.ID] and the position of what is answered.
	To       string
	Position Position
	// ThreadID, if set, puts the reply in that thread instead of the channel.
	ThreadID string
	// MayHaveLanded says that an earlier process may have sent this very reply, at any time. The transport
	// then looks for it first, and sends it if it cannot tell.
	MayHaveLanded bool
}
