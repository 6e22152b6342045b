// Package session keeps conversations on disk, in the format of openswarm-cli.
package session

import (
	"time"

	"github.com/openswarm/openswarm/internal/markdown"
)

const previewLength = 120

// Session is one conversation. It is not safe for concurrent use.
type Session struct {
	Meta Meta `json:"meta"`
	Team Team `json:"config"`
	// Histories has all that each agent has been told and has said, by its name.
	Histories map[string][]Message `json:"histories"`
	Events    []Entry              `json:"events"`
	// Unheard is what the master is to be told at its next step.
	Unheard []string `json:"unheard,omitempty"`
}

// Meta identifies a session.
type Meta struct {
	ID        string `json:"id"`
	CreatedAt Millis `json:"createdAt"`
	UpdatedAt Millis `json:"updatedAt"`
	// Preview is the start of the user's first message.
	Preview string `json:"preview"`
}

// Millis is a time, in milliseconds since 1970.
type Millis int64

// Time returns m in the local zone.
func (m Millis) Time() time.Time { return time.UnixMilli(int64(m)) }

func now() Millis { return Millis(time.Now().UnixMilli()) }

// Team is who last took part.
type Team struct {
	Master string   `json:"master"`
	Agents []string `json:"agents"`
}

// Role is the author of a message, as the chat API names it.
type Role string

// The roles.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one entry in an agent's history.
type Message struct {
	Role    Role   `json:"role"`
	Content string `json:"content"`
}

// Entry is an event with its time.
type Entry struct {
	Timestamp Millis `json:"timestamp"`
	Event     Event  `json:"event"`
}

// EventType says which fields of an [Event] are set.
type EventType string

// The events that are kept.
const (
	UserMessage EventType = "user_message" // Content
	Reply       EventType = "done"         // Agent, Content, Depth
	ThreadStart EventType = "thread_start" // From, To, Message, Depth
	ToolStart   EventType = "tool_start"   // Agent, ToolName
	Failure     EventType = "error"        // Agent, Error
	Notice      EventType = "notice"       // Content
)

// Event is something that happened in the conversation.
type Event struct {
	Type     EventType `json:"type"`
	Agent    string    `json:"agent,omitempty"`
	From     string    `json:"from,omitempty"`
	To       string    `json:"to,omitempty"`
	Content  string    `json:"content,omitempty"`
	Message  string    `json:"message,omitempty"`
	ToolName string    `json:"toolName,omitempty"`
	Error    string    `json:"error,omitempty"`
	Depth    int       `json:"depth,omitempty"`
}

// Record adds an event that happens now.
func (s *Session) Record(event Event) {
	s.Meta.UpdatedAt = now()
	s.Events = append(s.Events, Entry{Timestamp: s.Meta.UpdatedAt, Event: event})
	if event.Type == UserMessage && s.Meta.Preview == "" {
		s.Meta.Preview = markdown.Line(event.Content, previewLength)
	}
}

// Remember adds a message to an agent's history.
func (s *Session) Remember(agent string, role Role, content string) {
	s.Histories[agent] = append(s.Histories[agent], Message{Role: role, Content: content})
}
