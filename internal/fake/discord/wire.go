package fakediscord

import (
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
)

type wireUser struct {
	ID       string `json:"id"`
	Username string `json:"username"`
	Bot      bool   `json:"bot,omitempty"`
}

type wireMember struct {
	User  wireUser `json:"user,omitzero"`
	Roles []string `json:"roles"`
}

type wireAttachment struct {
	Filename string `json:"filename"`
	Size     int    `json:"size"`
	URL      string `json:"url"`
}

// wireMessage has no nonce, as in Discord's history. Only the gateway adds the guild and the member.
type wireMessage struct {
	ID          string           `json:"id"`
	ChannelID   string           `json:"channel_id"`
	GuildID     string           `json:"guild_id,omitempty"`
	Author      wireUser         `json:"author"`
	Member      *wireMember      `json:"member,omitempty"`
	Content     string           `json:"content"`
	Timestamp   time.Time        `json:"timestamp"`
	Attachments []wireAttachment `json:"attachments"`
}

func userOnWire(u fakechat.User) wireUser { return wireUser{ID: u.ID, Username: u.Name, Bot: u.Bot} }

func (s *Server) messageOnWire(m fakechat.Message) wireMessage {
	wire := wireMessage{
		ID: m.ID, ChannelID: m.ChannelID, Author: userOnWire(m.Author), Content: m.Content,
		Timestamp: time.UnixMilli(snowflake(m.ID)>>22 + snowflakeEpoch), Attachments: []wireAttachment{},
	}
	for i, file := range m.Attachments {
		wire.Attachments = append(wire.Attachments, wireAttachment{
			Filename: file.Name, Size: len(file.Text), URL: s.fileURL(m.ID, i, file.Name),
		})
	}
	return wire
}

// snowflake returns 0 for what is not an id.
func snowflake(id string) int64 {
	number, _ := strconv.ParseInt(id, 10, 64)
	return number
}

// refusal is an error response.
type refusal struct {
	status     int
	Code       int     `json:"code"`
	Message    string  `json:"message"`
	RetryAfter float64 `json:"retry_after,omitempty"`
}

func invalidBody() *refusal {
	return &refusal{status: http.StatusBadRequest, Code: 50035, Message: "Invalid Form Body"}
}

func missingPermissions() *refusal {
	return &refusal{status: http.StatusForbidden, Code: 50013, Message: "Missing Permissions"}
}

func unknown(what string, code int) *refusal {
	return &refusal{status: http.StatusNotFound, Code: code, Message: "Unknown " + what}
}

// respond runs serve under the lock, and sends its refusal or else its body.
func respond[Body any](s *Server, w http.ResponseWriter, serve func() (Body, *refusal)) {
	var body Body
	var refused *refusal
	s.change(func() { body, refused = serve() })
	if refused != nil {
		refused.write(w)
		return
	}
	writeJSON(w, http.StatusOK, body)
}

func (r *refusal) write(w http.ResponseWriter) {
	if r.status >= http.StatusInternalServerError {
		http.Error(w, "upstream connect error", r.status) // a proxy's page, not JSON
		return
	}
	writeJSON(w, r.status, r)
}

func writeJSON[Body any](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}
