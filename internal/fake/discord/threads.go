package fakediscord

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"time"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
)

const maxThreadName = 100

type wireChannel struct {
	ID       string `json:"id"`
	GuildID  string `json:"guild_id"`
	ParentID string `json:"parent_id,omitempty"`
	Name     string `json:"name"`
	// Type is 0 for a text channel.
	Type       int             `json:"type"`
	Overwrites []wireOverwrite `json:"permission_overwrites,omitempty"`
}

// channel describes a channel or a thread. The caller holds the lock.
func (s *Server) channel(id string) wireChannel {
	channel := wireChannel{ID: id, GuildID: guildID, Name: "swarm", Overwrites: s.overwrites()}
	if s.threads[id] != "" {
		channel.ParentID, channel.Name, channel.Type, channel.Overwrites = s.ChannelID, s.threads[id], publicThread, nil
	}
	return channel
}

// Threads returns the name of each thread by its id. A thread has the same id as its message.
func (s *Server) Threads() map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.threads)
}

// Delete removes a message, and its thread if it has one.
func (s *Server) Delete(messageID string) {
	s.change(func() {
		delete(s.threads, messageID)
		s.messages = slices.DeleteFunc(s.messages, func(m fakechat.Message) bool {
			return m.ID == messageID || m.ChannelID == messageID
		})
	})
}

// target returns the message that a request is about. The caller holds the lock.
func (s *Server) target(r *http.Request) (*fakechat.Message, *refusal) {
	at := slices.IndexFunc(s.messages, func(m fakechat.Message) bool {
		return m.ID == r.PathValue("message") && m.ChannelID == r.PathValue("channel")
	})
	if at < 0 {
		return nil, unknown("Message", 10008)
	}
	return &s.messages[at], nil
}

func (s *Server) serveNewThread(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Name string `json:"name"`
	}
	err := json.NewDecoder(r.Body).Decode(&body)
	respond(s, w, func() (wireChannel, *refusal) {
		message, missing := s.target(r)
		switch refused := cmp.Or(s.admitWrite(w, r, fakechat.OpenThreads), missing); {
		case refused != nil:
			return wireChannel{}, refused
		case err != nil || !hasLength(body.Name, maxThreadName):
			return wireChannel{}, invalidBody()
		case s.threads[message.ID] != "":
			return wireChannel{}, &refusal{
				status: http.StatusBadRequest, Code: 160004,
				Message: "A thread has already been created for this message",
			}
		}
		s.threads[message.ID] = body.Name
		return s.channel(message.ID), nil
	})
}

func (s *Server) serveEdit(w http.ResponseWriter, r *http.Request) {
	body, invalid := readPost(w, r)
	respond(s, w, func() (wireMessage, *refusal) {
		s.counts.Edits++
		message, missing := s.target(r)
		if refused := cmp.Or(s.admitWrite(w, r, fakechat.EditMessages), missing, invalid); refused != nil {
			return wireMessage{}, refused
		}
		if message.Author.ID != botUser().ID {
			return wireMessage{}, &refusal{
				status: http.StatusForbidden, Code: 50005, Message: "Cannot edit a message authored by another user",
			}
		}
		edited := body.message(message.ChannelID)
		message.Content, message.Pings = edited.Content, message.Pings || edited.Pings
		message.EditedAt = append(slices.Clone(message.EditedAt), time.Now())
		if body.Components != nil {
			message.Buttons = edited.Buttons
		}
		return s.messageOnWire(*message), nil
	})
}
