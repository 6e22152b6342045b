// Package fakediscord is a stateful Discord for tests: the REST API and the
// gateway of one bot in one server. It enforces what the service does, and fails
// on demand. Every method is safe for concurrent use.
package fakediscord

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
)

const (
	guildID       = "700000000000000001"
	applicationID = "600000000000000001"
	// snowflakeEpoch is the start of 2015, in Unix milliseconds.
	snowflakeEpoch = 1420070400000
	patience       = 30 * time.Second
)

func botUser() fakechat.User {
	return fakechat.User{ID: "900000000000000001", Name: "openswarm", Bot: true}
}

// Server is the fake.
type Server struct {
	// URL replaces https://discord.com.
	URL string
	// Token is the only one that it accepts.
	Token string
	// ChannelID is the only channel in which the bot may post, and open threads.
	ChannelID string

	// sockets counts the gateway's handlers, which the HTTP server does not wait for.
	sockets sync.WaitGroup

	mu       sync.Mutex
	changed  chan struct{}
	lastID   int64
	messages []fakechat.Message // oldest first
	nonces   map[string]nonce
	counts   Counts
	hook     func(fakechat.Post) fakechat.Fate
	// downloadHook is set by OnDownload.
	downloadHook func() int

	down, denied, intentRefused bool
	historyDown, uninvited      bool
	limitedUntil                time.Time
	postLimit                   int
	postWindow                  time.Duration
	buckets                     map[string]*bucket
	withheld                    []fakechat.Ability

	// threads has the name of each thread, by its id.
	threads              map[string]string
	members              map[string]fakechat.User
	commands             []slashNode
	interactions         map[string]*interaction
	losesAcknowledgement bool
	// lag is how far the server's clock is behind the real one.
	lag time.Duration

	heartbeatInterval time.Duration
	connections       map[*connection]bool
	sessions          map[string]*session
	greeting          Greeting
}

var _ fakechat.Server = (*Server)(nil)

// Counts say how often the server was asked for something.
type Counts struct {
	// Posts counts requests to create a message, whatever came of them.
	Posts int
	// Edits counts requests to edit a message in a channel, likewise.
	Edits int
	// RateLimited counts the answers with status 429.
	RateLimited int
	// Connections, Identifies and Resumes count attempts, successful or not.
	Connections, Identifies, Resumes int
	// Heartbeats counts the heartbeats that were acknowledged.
	Heartbeats int
}

// New starts a server, which stops when the test ends.
func New(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{
		Token: "fake_discord.token-0123456789", ChannelID: "800000000000000001",
		changed: make(chan struct{}), nonces: map[string]nonce{}, buckets: map[string]*bucket{},
		threads: map[string]string{}, members: map[string]fakechat.User{botUser().ID: botUser()},
		interactions:      map[string]*interaction{},
		heartbeatInterval: 41250 * time.Millisecond, connections: map[*connection]bool{},
		sessions: map[string]*session{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v9/gateway", s.serveGatewayAddress)
	mux.HandleFunc("GET /gateway/", s.serveSocket)
	mux.HandleFunc("POST /api/v9/channels/{channel}/messages", s.servePost)
	mux.HandleFunc("GET /api/v9/channels/{channel}/messages", s.serveHistory)
	mux.HandleFunc("PATCH /api/v9/channels/{channel}/messages/{message}", s.serveEdit)
	mux.HandleFunc("POST /api/v9/channels/{channel}/messages/{message}/threads", s.serveNewThread)
	mux.HandleFunc("GET /api/v9/channels/{channel}", s.serveChannel)
	mux.HandleFunc("GET /api/v9/guilds/"+guildID+"/members/{user}", s.serveMember)
	mux.HandleFunc("GET /api/v9/oauth2/applications/@me", s.serveApplication)
	mux.HandleFunc("GET /api/v9/users/@me", s.serveSelf)
	mux.HandleFunc("GET /api/v9/users/@me/guilds", s.serveGuilds)
	mux.HandleFunc("GET /api/v9/guilds/"+guildID, s.serveGuild)
	mux.HandleFunc("GET /api/v9/guilds/"+guildID+"/channels", s.serveChannels)
	mux.HandleFunc("PUT /api/v9/applications/"+applicationID+"/guilds/"+guildID+"/commands", s.serveCommands)
	mux.HandleFunc("POST /api/v9/interactions/{id}/{token}/callback", s.serveCallback)
	mux.HandleFunc("PATCH /api/v9/webhooks/"+applicationID+"/{token}/messages/@original", s.serveAnswer)
	mux.HandleFunc("GET /api/v9/webhooks/"+applicationID+"/{token}/messages/@original", s.serveOriginal)
	mux.HandleFunc("GET /attachments/{message}/{index}/{name}", s.serveFile)
	server := httptest.NewServer(mux)
	s.URL = server.URL
	tb.Cleanup(func() {
		s.SetDown(true)
		server.CloseClientConnections()
		server.Close()
		s.sockets.Wait()
	})
	return s
}

// Changed returns a channel that is closed at the next request or change. Take
// it before looking at the server's state.
func (s *Server) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// Await returns once done reports true, and asks it again after each change. It
// fails the test if that takes too long.
func (s *Server) Await(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	timeout := time.After(patience)
	for changed := s.Changed(); !done(); changed = s.Changed() {
		select {
		case <-changed:
		case <-timeout:
			tb.Fatalf("Discord never saw %s; the bot's messages are %+v", what, s.Messages())
		}
	}
}

// change runs edit under the lock, and wakes whoever waits for a change.
func (s *Server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	close(s.changed)
	s.changed = make(chan struct{})
}

// Say has a user write in the bot's channel.
func (s *Server) Say(user fakechat.User, content string) { s.SayIn(s.ChannelID, user, content) }

// SayIn has a user write in any channel that the bot can see.
func (s *Server) SayIn(channelID string, user fakechat.User, content string) {
	s.change(func() { s.publish(fakechat.Message{ChannelID: channelID, Author: user, Content: content}) })
}

// publish stores a message and tells the gateway's sessions of it. The caller holds the lock.
func (s *Server) publish(message fakechat.Message) fakechat.Message {
	message.ID, s.members[message.Author.ID] = s.nextID(), message.Author
	s.messages = append(s.messages, message)
	s.announce(message)
	return message
}

// nextID returns an id above all earlier ones. The caller holds the lock.
func (s *Server) nextID() string {
	s.lastID = max(s.lastID+1, (time.Now().Add(-s.lag).UnixMilli()-snowflakeEpoch)<<22)
	return strconv.FormatInt(s.lastID, 10)
}

// SetLag dates new messages that much earlier, though never before the last one.
func (s *Server) SetLag(lag time.Duration) { s.change(func() { s.lag = lag }) }

// MessagesIn returns the bot's messages in one channel or thread, oldest first.
func (s *Server) MessagesIn(channelID string) []fakechat.Message {
	return slices.DeleteFunc(s.Messages(), func(m fakechat.Message) bool { return m.ChannelID != channelID })
}

// Messages returns the bot's messages, those in threads too, oldest first.
func (s *Server) Messages() []fakechat.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.messages), func(m fakechat.Message) bool {
		return m.Author.ID != botUser().ID
	})
}

// Counts returns what the server has been asked for so far.
func (s *Server) Counts() Counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts
}

// SetDown begins or ends an outage: connections drop, and every request gets a 503.
func (s *Server) SetDown(down bool) {
	s.change(func() {
		s.down = down
		if down {
			s.dropAll()
		}
	})
}
