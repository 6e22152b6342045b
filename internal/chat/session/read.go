package session

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// stored is a file of ours, or of either edition of openswarm-cli.
type stored struct {
	Session
	Events []struct {
		Timestamp Millis `json:"timestamp"`
		// Event is raw, since the types that are skipped may have any fields.
		Event json.RawMessage `json:"event"`
	} `json:"events"`
	// Messages stand in place of events in the edition with one shared gateway.
	Messages []post `json:"messages"`
}

type post struct {
	Timestamp Millis `json:"timestamp"`
	From      string `json:"from"`
	To        string `json:"to"`
	Content   string `json:"content"`
	Status    string `json:"status"`
}

func read(path string) (*Session, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file stored
	if err := json.Unmarshal(content, &file); err != nil {
		return nil, fmt.Errorf("it is damaged (%w); repair it, or start without --session", err)
	}
	s := &file.Session
	s.Meta.ID = idOf(strings.TrimSuffix(filepath.Base(path), extension))
	if s.Histories == nil {
		s.Histories = map[string][]Message{}
	}
	for _, entry := range file.Events {
		for _, event := range decodeEvent(entry.Event) {
			s.Events = append(s.Events, Entry{Timestamp: entry.Timestamp, Event: event})
		}
	}
	for _, p := range file.Messages {
		s.Events = append(s.Events, Entry{Timestamp: p.Timestamp, Event: p.event()})
	}
	s.recoverReplies()
	return s, nil
}

func decodeEvent(raw json.RawMessage) []Event {
	var event struct {
		Event
		Results []Event `json:"results"`
	}
	_ = json.Unmarshal(raw, &event) // a field of another type stays empty, and the rest is read
	switch event.Type {
	case UserMessage, Reply, ThreadStart, ToolStart, Failure, Notice:
		return []Event{event.Event}
	case "connect_error":
		return []Event{{Type: Failure, Agent: event.Agent, Error: event.Error}}
	case "parallel_end":
		for i, result := range event.Results {
			event.Results[i] = Event{Type: Reply, Agent: result.Agent, Content: result.Content, Depth: 1}
			if result.Content == "" {
				event.Results[i] = Event{Type: Failure, Agent: result.Agent, Error: result.Error}
			}
		}
		return event.Results
	default:
		return nil
	}
}

func (p post) event() Event {
	switch {
	case p.From == "user":
		return Event{Type: UserMessage, To: p.To, Content: p.Content}
	case p.From == "system":
		return Event{Type: Notice, Content: p.Content}
	case p.Status == "error":
		return Event{Type: Failure, Agent: p.From, Error: p.Content}
	case p.Status != "complete":
		return Event{Type: Failure, Agent: p.From, Error: "the reply was cut off after: " + p.Content}
	}
	return Event{Type: Reply, Agent: p.From, Content: p.Content}
}

// recoverReplies adds to the histories each reply that only the events have, after what
// was asked. openswarm-cli saved its histories a turn late, unless it ended cleanly.
func (s *Session) recoverReplies() {
	var question string
	tasks := map[string]string{}
	for _, entry := range s.Events {
		switch event := entry.Event; event.Type {
		case UserMessage:
			question = event.Content
			clear(tasks)
		case ThreadStart:
			tasks[event.To] = event.Message
		case Reply:
			if event.Content == "" ||
				slices.Contains(s.Histories[event.Agent], Message{Role: Assistant, Content: event.Content}) {
				continue
			}
			asked, history := Message{
				Role: User, Content: cmp.Or(tasks[event.Agent], question),
			}, s.Histories[event.Agent]
			if asked.Content != "" && !slices.Contains(history, asked) {
				s.Remember(event.Agent, User, asked.Content)
			}
			s.Remember(event.Agent, Assistant, event.Content)
		default:
		}
	}
}
