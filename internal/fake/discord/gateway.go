package fakediscord

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
)

const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11

	intentGuildMessages  = 1 << 9
	intentMessageContent = 1 << 15

	// writeTimeout bounds how long a client that does not read can hold the server's lock.
	writeTimeout = 5 * time.Second
)

type frame struct {
	Op       int             `json:"op"`
	Sequence int             `json:"s,omitempty"`
	Type     string          `json:"t,omitempty"`
	Data     json.RawMessage `json:"d"`
}

// credentials is the data of an identify or a resume.
type credentials struct {
	Token     string `json:"token"`
	Intents   int    `json:"intents"`
	SessionID string `json:"session_id"`
	Sequence  int    `json:"seq"`
}

// session outlives its connection, and keeps its events for a resume.
type session struct {
	id      string
	intents int
	events  []frame
	// live is nil while the client is away.
	live *connection
}

// connection is one socket. It is written to only under the server's lock.
type connection struct {
	socket  *websocket.Conn
	session *session
	frozen  bool
}

func (c *connection) send(f frame) {
	if !c.frozen {
		_ = c.socket.SetWriteDeadline(time.Now().Add(writeTimeout))
		_ = c.socket.WriteJSON(f) // its reader finds out if the client has gone
	}
}

func (c *connection) close(code int, text string) {
	_ = c.socket.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, text),
		time.Now().Add(writeTimeout))
	c.frozen = true // the client hangs up once it has read that
}

func encode[Data any](data Data) json.RawMessage {
	encoded, err := json.Marshal(data)
	if err != nil {
		panic(err)
	}
	return encoded
}

func (s *session) dispatch(eventType string, data json.RawMessage) {
	event := frame{Op: opDispatch, Sequence: len(s.events) + 1, Type: eventType, Data: data}
	s.events = append(s.events, event)
	if s.live != nil {
		s.live.send(event)
	}
}

// announce tells each session of a message, as far as its intents allow. The caller holds the lock.
func (s *Server) announce(message fakechat.Message) {
	for _, session := range s.sessions {
		wire := s.messageOnWire(message)
		wire.GuildID, wire.Member = guildID, &wireMember{Roles: append([]string{}, message.Author.Roles...)}
		if session.intents&intentMessageContent == 0 && message.Author.ID != botUser().ID {
			wire.Content = ""
		}
		if session.intents&intentGuildMessages != 0 {
			session.dispatch("MESSAGE_CREATE", encode(wire))
		}
	}
}

func (s *Server) gatewayURL() string { return "ws" + strings.TrimPrefix(s.URL, "http") + "/gateway" }

func (s *Server) serveGatewayAddress(w http.ResponseWriter, _ *http.Request) {
	var down bool
	s.change(func() { down = s.down })
	if down {
		(&refusal{status: http.StatusServiceUnavailable}).write(w)
		return
	}
	writeJSON(w, http.StatusOK, struct {
		URL string `json:"url"`
	}{s.gatewayURL()})
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	s.sockets.Add(1)
	defer s.sockets.Done()
	var c *connection
	var hang bool
	s.change(func() {
		s.counts.Connections++
		hang = s.greeting == NeverUpgrade
		if !hang {
			c = s.accept(w, r)
		}
	})
	if hang {
		<-r.Context().Done()
	}
	if c == nil {
		return
	}
	var err error
	for err == nil {
		var received frame
		err = c.socket.ReadJSON(&received)
		if err == nil {
			s.change(func() { s.answer(c, received) })
		}
	}
	s.change(func() {
		if c.session != nil && websocket.IsCloseError(err, websocket.CloseNormalClosure, websocket.CloseGoingAway) {
			delete(s.sessions, c.session.id)
		}
		s.drop(c)
	})
}

// accept returns nil if it has refused the request. The caller holds the lock.
func (s *Server) accept(w http.ResponseWriter, r *http.Request) *connection {
	if s.down {
		(&refusal{status: http.StatusServiceUnavailable}).write(w)
		return nil
	}
	socket, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return nil
	}
	c := &connection{socket: socket, frozen: s.greeting == Silent}
	s.connections[c] = true
	c.send(frame{Op: opHello, Data: encode(struct {
		Interval int64 `json:"heartbeat_interval"`
	}{s.heartbeatInterval.Milliseconds()})})
	return c
}

// answer reacts to a client's frame. The caller holds the lock.
func (s *Server) answer(c *connection, received frame) {
	var given credentials
	switch {
	case c.frozen:
	case received.Op == opHeartbeat:
		s.counts.Heartbeats++
		c.send(frame{Op: opHeartbeatAck})
	case received.Op != opIdentify && received.Op != opResume:
		c.close(4001, "Unknown opcode.")
	case json.Unmarshal(received.Data, &given) != nil:
		c.close(4002, "Error while decoding payload.")
	case c.session != nil:
		c.close(4005, "Already authenticated.")
	case received.Op == opIdentify:
		s.counts.Identifies++
		if s.authenticate(c, given) {
			s.identify(c, given)
		}
	default:
		s.counts.Resumes++
		if s.authenticate(c, given) {
			s.resume(c, given)
		}
	}
}

// authenticate reports whether the client may go on to its session.
func (s *Server) authenticate(c *connection, given credentials) bool {
	switch {
	case strings.TrimPrefix(given.Token, "Bot ") != s.Token:
		c.close(4004, "Authentication failed.")
	case s.greeting == NeverReady:
	case s.greeting == AskToReconnect:
		c.send(frame{Op: opReconnect})
	default:
		return true
	}
	return false
}

func (s *Server) identify(c *connection, given credentials) {
	if s.intentRefused && given.Intents&intentMessageContent != 0 {
		c.close(4014, "Disallowed intent(s).")
		return
	}
	c.session = &session{id: "session-" + strconv.Itoa(s.counts.Identifies), intents: given.Intents, live: c}
	s.sessions[c.session.id] = c.session
	c.session.dispatch("READY", encode(struct {
		SessionID   string   `json:"session_id"`
		ResumeURL   string   `json:"resume_gateway_url"`
		User        wireUser `json:"user"`
		Application wireUser `json:"application"`
	}{c.session.id, s.gatewayURL(), userOnWire(botUser()), wireUser{ID: applicationID}}))
}

func (s *Server) resume(c *connection, given credentials) {
	session := s.sessions[given.SessionID]
	switch {
	case session == nil:
		c.send(frame{Op: opInvalidSession, Data: encode(false)})
	case given.Sequence < 0 || given.Sequence > len(session.events):
		c.close(4007, "Invalid seq.")
	default:
		c.session, session.live = session, c
		for _, missed := range session.events[given.Sequence:] {
			c.send(missed)
		}
		session.dispatch("RESUMED", encode(struct{}{}))
	}
}

// drop closes a socket without a word. Its session can be resumed. The caller holds the lock.
func (s *Server) drop(c *connection) {
	_ = c.socket.Close()
	delete(s.connections, c)
	if c.session != nil && c.session.live == c {
		c.session.live = nil
	}
}

func (s *Server) dropAll() {
	for c := range s.connections {
		s.drop(c)
	}
}
