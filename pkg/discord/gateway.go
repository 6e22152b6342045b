package discord

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"
)

// steadyAfter is how long a connection must last for the backoff to start afresh.
const steadyAfter = time.Minute

// Handlers are what [Client.Listen] calls, from one goroutine and in the order of the events. All are required.
// None may block, or the connection would miss its heartbeat.
type Handlers struct {
	// Session hears of each new session, before any of its events. What was written before it is not replayed.
	Session func(applicationID string)
	// Message gets each message in any channel that the bot can see, its own too.
	Message     func(ChannelMessage)
	Interaction func(*Interaction)
	// Health hears of each connection, with nil, and of each loss of one.
	Health func(problem *Error)
}

// Listen passes on the gateway's events until ctx ends, and then returns nil. It reconnects by itself,
// and gives up only with an [*Error] that is [Misconfigured], which Health hears of too.
func (c *Client) Listen(ctx context.Context, handlers Handlers) error {
	return (&gateway{client: c, handlers: handlers}).hold(ctx)
}

// gateway keeps a session alive over any number of connections.
//
// It does not use discordgo's Session.Open, which cannot be cancelled, deadlocks
// for good if Discord asks for a reconnection before READY, hides close codes
// once it is open, opens new sessions outside any quota, and closes a failed
// connection in a way that loses the commands sent meanwhile.
type gateway struct {
	client   *Client
	handlers Handlers

	session session
	quota   identifyQuota
}

// session is what it takes to resume, and so to get the events that were missed.
// The zero value is no session.
type session struct {
	id        string
	resumeURL string
	sequence  int64
}

// hold reconnects until ctx ends, or until only a person can help.
func (g *gateway) hold(ctx context.Context) error {
	for failures := 1; ; failures++ {
		began := time.Now()
		err := g.connect(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // The error is only that of being stopped.
		}
		problem := g.client.classify(err)
		g.handlers.Health(problem)
		if problem.Kind == Misconfigured {
			return problem
		}
		if code := closeCode(err); code == closeBadSequence || code == closeSessionTimedOut {
			g.session = session{}
		}
		if time.Since(began) > steadyAfter {
			failures = 1
		}
		wait := max(retryDelay(failures), time.Until(problem.RetryAt))
		if g.session.id == "" {
			wait = max(wait, g.quota.wait(time.Now()))
		}
		if !sleep(ctx, wait) {
			return nil
		}
	}
}

// connect lasts as long as one connection, and returns why it ended.
func (g *gateway) connect(ctx context.Context) error {
	socket, err := g.dial(ctx)
	if err != nil {
		g.session.resumeURL = "" // that server may be gone for good
		return err
	}
	return (&connection{gateway: g, socket: socket}).serve(ctx)
}

func (g *gateway) dial(ctx context.Context) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, g.client.handshakeTimeout)
	defer cancel()
	address := g.session.resumeURL
	if address == "" {
		found, err := get[discordgo.GatewayBotResponse](ctx, g.client, g.client.route(http.MethodGet, "gateway"), nil)
		if err != nil {
			return nil, err
		}
		address = found.URL
	}

	// The dialer heeds a context's deadline while it awaits the upgrade, but not its cancellation.
	keepOpen := func() bool { return false }
	defer func() { keepOpen() }()
	dialer := websocket.Dialer{
		Proxy: http.ProxyFromEnvironment,
		NetDialContext: func(_ context.Context, network, host string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, host)
			if err == nil {
				keepOpen = context.AfterFunc(ctx, func() { _ = conn.Close() })
			}
			return conn, err
		},
	}
	address = strings.TrimSuffix(address, "/") + "/?v=" + discordgo.APIVersion + "&encoding=json"
	//nolint:bodyclose // The library says that it need not be closed.
	socket, _, err := dialer.DialContext(ctx, address, nil)
	if err != nil {
		return nil, fmt.Errorf("open the gateway: %w", err)
	}
	return socket, nil
}
