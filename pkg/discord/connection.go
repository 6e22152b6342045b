package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"
)

// The gateway's opcodes.
const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11
)

const (
	intents = discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentMessageContent
	// writeTimeout also bounds how long a stuck socket can delay shutdown.
	writeTimeout = 500 * time.Millisecond
)

// connection is one socket to the gateway. Only the goroutine in serve touches its fields.
type connection struct {
	*gateway
	socket *websocket.Conn

	handshake, heartbeat *time.Timer
	interval             time.Duration
	awaitingAck          bool
	// live is false while the gateway replays what a resumed session missed.
	live bool
}

// serve runs the protocol until the connection fails or ctx ends, and closes the socket.
func (c *connection) serve(ctx context.Context) error {
	events := make(chan discordgo.Event)
	var readErr error // set before events is closed
	go func() {
		defer close(events)
		readErr = c.read(events)
	}()
	defer func() {
		_ = c.socket.Close()
		for open := true; open; { // until the reader has returned
			_, open = <-events
		}
	}()

	c.handshake, c.heartbeat = time.NewTimer(c.client.handshakeTimeout), time.NewTimer(0)
	c.heartbeat.Stop() // until the gateway names the interval
	for {
		var err error
		select {
		case <-ctx.Done():
			// Only now: a normal closure ends the session, so that it cannot be resumed.
			goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
			return c.socket.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(writeTimeout))
		case <-c.handshake.C:
			c.session.resumeURL = ""
			return errors.New("the gateway opened no session in time")
		case <-c.heartbeat.C:
			err = c.beat()
		case event, open := <-events:
			if !open {
				return readErr
			}
			err = c.handle(event)
		}
		if err != nil {
			return err
		}
	}
}

func (c *connection) read(events chan<- discordgo.Event) error {
	for {
		var event discordgo.Event
		if err := c.socket.ReadJSON(&event); err != nil {
			return err
		}
		events <- event
	}
}

func write[Data any](socket *websocket.Conn, op int, data Data) error {
	if err := socket.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	return socket.WriteJSON(struct {
		Op   int  `json:"op"`
		Data Data `json:"d"`
	}{op, data})
}

// beat sends a heartbeat. If the last one was never acknowledged, the socket is
// half open or the other side hangs, and no read would ever tell.
func (c *connection) beat() error {
	if c.awaitingAck {
		return errors.New("the gateway stopped answering heartbeats")
	}
	c.awaitingAck = true
	c.heartbeat.Reset(c.interval)
	return write(c.socket, opHeartbeat, c.session.sequence)
}

func (c *connection) handle(event discordgo.Event) error {
	switch event.Operation {
	case opHello:
		return c.greet(event.RawData)
	case opHeartbeat:
		return write(c.socket, opHeartbeat, c.session.sequence)
	case opHeartbeatAck:
		c.awaitingAck = false
	case opReconnect:
		return errors.New("the gateway asked for a new connection")
	case opInvalidSession:
		if resumable := string(event.RawData) == "true"; !resumable {
			c.session = session{}
		}
		return errors.New("the gateway ended the session")
	case opDispatch:
		return c.dispatch(event)
	}
	return nil
}

type resumption struct {
	Token     string `json:"token"`
	SessionID string `json:"session_id"`
	Sequence  int64  `json:"seq"`
}

type identification struct {
	Token      string           `json:"token"`
	Intents    discordgo.Intent `json:"intents"`
	Properties struct {
		OS      string `json:"os"`
		Browser string `json:"browser"`
		Device  string `json:"device"`
	} `json:"properties"`
}

// greet answers the gateway's hello: it starts the heartbeat, and resumes or opens a session.
func (c *connection) greet(data json.RawMessage) error {
	var hello struct {
		Milliseconds float64 `json:"heartbeat_interval"`
	}
	if err := json.Unmarshal(data, &hello); err != nil || hello.Milliseconds < 1 {
		return errors.New("the gateway named no heartbeat interval")
	}
	c.interval = time.Duration(hello.Milliseconds) * time.Millisecond
	c.heartbeat.Reset(time.Duration(float64(c.interval) * jitter()))

	token := c.client.session.Token
	if c.session.id != "" {
		return write(c.socket, opResume, resumption{
			Token: token, SessionID: c.session.id, Sequence: c.session.sequence,
		})
	}
	c.quota.spend(time.Now())
	identity := identification{Token: token, Intents: intents}
	identity.Properties.OS, identity.Properties.Browser = runtime.GOOS, "OpenSwarm"
	identity.Properties.Device = "OpenSwarm"
	return write(c.socket, opIdentify, identity)
}

func (c *connection) dispatch(event discordgo.Event) error {
	c.session.sequence = event.Sequence
	var err error
	switch event.Type {
	case "READY":
		var ready struct {
			SessionID   string `json:"session_id"`
			ResumeURL   string `json:"resume_gateway_url"`
			Application struct {
				ID string `json:"id"`
			} `json:"application"`
		}
		err = json.Unmarshal(event.RawData, &ready)
		if err == nil {
			c.session.id, c.session.resumeURL = ready.SessionID, ready.ResumeURL
			c.handlers.Session(ready.Application.ID)
			c.established()
		}
	case "RESUMED":
		c.established()
	case "MESSAGE_CREATE":
		var message ChannelMessage
		err = json.Unmarshal(event.RawData, &message)
		if err == nil {
			message.Replayed = !c.live
			c.handlers.Message(message)
		}
	case "INTERACTION_CREATE":
		var used Interaction
		err = json.Unmarshal(event.RawData, &used)
		if err == nil {
			c.handlers.Interaction(&used)
		}
	}
	if err != nil {
		return fmt.Errorf("read the gateway's %s: %w", event.Type, err)
	}
	return nil
}

func (c *connection) established() {
	c.handshake.Stop()
	c.live = true
	c.handlers.Health(nil)
}
