package fakediscord

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
)

const (
	interactionCommand = 2
	interactionClick   = 3

	responseMessage  = 4
	responseDeferred = 5

	flagEphemeral = 1 << 6
)

type interaction struct {
	id, channelID          string
	acknowledged, answered bool
	answer                 fakechat.Answer
}

type interactionData struct {
	CustomID string            `json:"custom_id,omitempty"`
	Type     int               `json:"type,omitempty"`
	Name     string            `json:"name,omitempty"`
	Value    json.RawMessage   `json:"value,omitempty"`
	Options  []interactionData `json:"options,omitempty"`
}

// Click has a user click a button of a message, as the message was when it was
// read, and returns the bot's answer.
func (s *Server) Click(tb testing.TB, user fakechat.User, message fakechat.Message, label string) fakechat.Answer {
	tb.Helper()
	at := slices.IndexFunc(message.Buttons, func(b fakechat.Button) bool { return b.Label == label })
	if at < 0 {
		tb.Fatalf("there is no button %s on %+v", label, message)
	}
	return s.interact(tb, interactionClick, message.ChannelID, user, interactionData{CustomID: message.Buttons[at].ID})
}

func (s *Server) interact(
	tb testing.TB, kind int, channelID string, user fakechat.User, data interactionData,
) fakechat.Answer {
	tb.Helper()
	s.Await(tb, "the bot connect", s.Connected)
	used := &interaction{channelID: channelID}
	s.change(func() {
		used.id = s.nextID()
		token := "token-" + used.id
		s.interactions[token] = used
		event := encode(struct {
			ID            string          `json:"id"`
			ApplicationID string          `json:"application_id"`
			Token         string          `json:"token"`
			Type          int             `json:"type"`
			ChannelID     string          `json:"channel_id"`
			Channel       wireChannel     `json:"channel"`
			Member        wireMember      `json:"member"`
			Data          interactionData `json:"data"`
		}{
			used.id, applicationID, token, kind, channelID, s.channel(channelID),
			wireMember{User: userOnWire(user), Roles: user.Roles},
			data,
		})
		for _, session := range s.sessions {
			session.dispatch("INTERACTION_CREATE", event)
		}
	})
	var seen interaction
	s.Await(tb, "an answer to "+data.CustomID+data.Name, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		seen = *used
		return seen.answered
	})
	return seen.answer
}

// LoseAcknowledgement has the next acknowledgement of an interaction land, and be answered with a 502.
func (s *Server) LoseAcknowledgement() { s.change(func() { s.losesAcknowledgement = true }) }

// serveCallback leaves out Discord's deadline of three seconds, which a busy test machine could miss.
func (s *Server) serveCallback(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Type int `json:"type"`
		Data struct {
			postBody
			Flags int `json:"flags"`
		} `json:"data"`
	}
	err := json.NewDecoder(r.Body).Decode(&body)
	respond(s, w, func() (struct{}, *refusal) {
		var refused *refusal
		switch used := s.interactions[r.PathValue("token")]; {
		case s.down:
			refused = &refusal{status: http.StatusServiceUnavailable}
		case used == nil || used.id != r.PathValue("id"):
			refused = unknown("interaction", 10062)
		case used.acknowledged:
			refused = &refusal{
				status: http.StatusBadRequest, Code: 40060, Message: "Interaction has already been acknowledged.",
			}
		case err != nil, body.Type != responseDeferred &&
			(body.Type != responseMessage || !hasLength(body.Data.Content, maxContent)):
			refused = invalidBody()
		default:
			used.acknowledged, used.answered = true, body.Type == responseMessage
			used.answer = fakechat.Answer{
				Message: body.Data.message(used.channelID), Private: body.Data.Flags&flagEphemeral != 0,
			}
		}
		if refused == nil && s.losesAcknowledgement {
			s.losesAcknowledgement, refused = false, &refusal{status: http.StatusBadGateway}
		}
		return struct{}{}, refused
	})
}

func (s *Server) serveOriginal(w http.ResponseWriter, r *http.Request) {
	respond(s, w, func() (wireMessage, *refusal) {
		used := s.interactions[r.PathValue("token")]
		if used == nil || !used.acknowledged {
			return wireMessage{}, unknown("Webhook", 10015)
		}
		return s.messageOnWire(used.answer.Message), nil
	})
}

func (s *Server) serveAnswer(w http.ResponseWriter, r *http.Request) {
	body, invalid := readPost(w, r)
	respond(s, w, func() (wireMessage, *refusal) {
		used := s.interactions[r.PathValue("token")]
		if used == nil || !used.acknowledged {
			return wireMessage{}, unknown("Webhook", 10015)
		}
		if refused := cmp.Or(s.authorise(r), invalid); refused != nil {
			return wireMessage{}, refused
		}
		used.answered, used.answer.Message = true, body.message(used.channelID)
		return s.messageOnWire(used.answer.Message), nil
	})
}
