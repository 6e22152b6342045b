package fakediscord

import (
	"slices"
	"time"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
)

// Withhold has the server refuse the given things from now on, and no others.
func (s *Server) Withhold(abilities ...fakechat.Ability) { s.change(func() { s.withheld = abilities }) }

func (s *Server) withholds(ability fakechat.Ability) bool {
	return slices.Contains(s.withheld, ability)
}

// Greeting is how the gateway treats new connections.
type Greeting int

// The greetings.
const (
	Normal         Greeting = iota
	NeverUpgrade            // never answer the request for a socket
	Silent                  // accept the socket, and send nothing
	NeverReady              // say hello and acknowledge heartbeats, but open no session
	AskToReconnect          // send op 7 in place of READY or RESUMED
)

// SetGreeting says how to treat connections from now on.
func (s *Server) SetGreeting(greeting Greeting) { s.change(func() { s.greeting = greeting }) }

// SetHeartbeatInterval sets what new connections are told. The default is
// Discord's 41.25 s, and a client needs up to two intervals to notice [Server.Freeze].
func (s *Server) SetHeartbeatInterval(interval time.Duration) {
	s.change(func() { s.heartbeatInterval = interval })
}

// RefuseIntent turns the portal's switch for the Message Content intent off.
func (s *Server) RefuseIntent() { s.change(func() { s.intentRefused = true }) }

// Connected reports whether a client has a session on a working connection.
func (s *Server) Connected() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, session := range s.sessions {
		if session.live != nil && !session.live.frozen {
			return true
		}
	}
	return false
}

// Drop cuts every connection. A client that resumes gets what it missed.
func (s *Server) Drop() { s.change(s.dropAll) }

// Freeze leaves every connection open, but dead in both directions.
func (s *Server) Freeze() { s.eachConnection(func(c *connection) { c.frozen = true }) }

// CloseWith closes every connection with a code, such as 4004 for a token that was reset.
func (s *Server) CloseWith(code int) { s.eachConnection(func(c *connection) { c.close(code, "") }) }

// ForgetSessions cuts every connection, and lets no client resume.
func (s *Server) ForgetSessions() {
	s.change(func() {
		s.dropAll()
		clear(s.sessions)
	})
}

// Repeat tells every session of all the messages so far once more.
func (s *Server) Repeat() {
	s.change(func() {
		for _, message := range s.messages {
			s.announce(message)
		}
	})
}

func (s *Server) eachConnection(do func(*connection)) {
	s.change(func() {
		for c := range s.connections {
			do(c)
		}
	})
}
