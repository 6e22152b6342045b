// Package modelgateway stands between an agent and its model provider for the length of one call.
// It keeps the provider's key out of the agent's reach, counts each request, and holds the call to its caps.
package modelgateway

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/openswarm/openswarm/internal/config"
)

const (
	// closeGrace lets the usage of a reply arrive after the program has left with its text.
	closeGrace    = 500 * time.Millisecond
	headerTimeout = time.Minute
	// maxConnections and maxRequests keep a runaway agent from using up the node's descriptors or memory. More wait.
	maxConnections = 256
	maxRequests    = 2 * maxInFlight
	tokenPrefix    = "openswarm-call-"
)

// Upstream is a provider's API.
type Upstream struct {
	// URL is the base below which the program may ask. Its query and password stay in the node.
	URL string
	// Key takes the token's place, in whichever header that came. It is empty for a server that takes none.
	Key string
	// Header is added to every request.
	Header http.Header
}

// Endpoint is what a program is given in place of an [Upstream].
type Endpoint struct{ URL, Token string }

// Options configure a [Gateway].
type Options struct {
	Upstreams []Upstream
	Meter     *Meter
	// Env names the proxy and the certificates through which the node reaches a provider.
	Env config.Env
	// Web lets the provider search and fetch for the model.
	Web bool
	// Refused is told why a model request was not passed on. It may be called concurrently.
	Refused func(reason string)
}

// Gateway is a running one. It must be closed.
type Gateway struct {
	// Origin is the scheme, host and port at which it listens, on loopback.
	Origin string
	// Endpoints has an endpoint for each upstream, in order.
	Endpoints []Endpoint

	opts      Options
	providers []provider
	transport *http.Transport
	server    *http.Server
	// slots has an entry for each request that is held in memory.
	slots chan struct{}
	// lifetime ends the requests to providers.
	lifetime context.Context //nolint:containedctx // Those requests outlive the program's own.
	end      context.CancelFunc

	mu      sync.Mutex
	closed  bool
	serving sync.WaitGroup
}

// provider is an upstream with the token that leads to it.
type provider struct {
	Upstream
	base  *url.URL
	token string
}

// Open starts a gateway.
func Open(ctx context.Context, opts Options) (*Gateway, error) {
	g := &Gateway{opts: opts, slots: make(chan struct{}, maxRequests)}
	for _, upstream := range opts.Upstreams {
		base, err := url.Parse(strings.TrimSpace(upstream.URL))
		if err != nil || base.Host == "" || (base.Scheme != "https" && base.Scheme != "http") {
			return nil, errors.New("the provider's base URL must start with https:// or http://") // it may hold a key
		}
		base.Path, base.RawPath = strings.TrimRight(base.Path, "/"), ""
		upstream.Key = strings.TrimSpace(upstream.Key)
		g.providers = append(g.providers, provider{Upstream: upstream, base: base, token: tokenPrefix + rand.Text()})
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen on loopback: %w", err)
	}
	g.transport, g.Origin = NewTransport(opts.Env), "http://"+listener.Addr().String()
	for _, p := range g.providers {
		g.Endpoints = append(g.Endpoints, Endpoint{URL: g.Origin + p.base.EscapedPath(), Token: p.token})
	}
	g.lifetime, g.end = context.WithCancel(context.WithoutCancel(ctx))
	g.server = &http.Server{
		Handler: http.HandlerFunc(g.serve), ReadHeaderTimeout: headerTimeout, ErrorLog: log.New(io.Discard, "", 0),
	}
	g.serving.Go(func() { _ = g.server.Serve(netutil.LimitListener(listener, maxConnections)) }) // it ends with Close
	return g, nil
}

// Close makes the tokens worthless. When it returns, the meter has counted every request.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	_ = g.server.Close() // the listener has nothing to flush
	cutOff := time.AfterFunc(closeGrace, g.end)
	g.serving.Wait()
	cutOff.Stop()
	g.end()
	g.transport.CloseIdleConnections()
}

// enter registers a request with serving, unless Close has begun to wait.
func (g *Gateway) enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		g.serving.Add(1)
	}
	return !g.closed
}

func (g *Gateway) serve(w http.ResponseWriter, r *http.Request) {
	if !g.enter() {
		panic(http.ErrAbortHandler)
	}
	defer g.serving.Done()

	to, header := g.authenticate(r)
	switch {
	case to == nil:
		refuse(w, http.StatusUnauthorized, "the request lacks this call's token")
	case r.Header.Get("Upgrade") != "": // this status has Codex turn to plain requests at once
		refuse(w, http.StatusUpgradeRequired, "WebSockets are not passed on; send plain requests")
	default:
		select {
		case g.slots <- struct{}{}:
			defer func() { <-g.slots }()
			g.pass(w, r, to, header)
		case <-g.lifetime.Done():
		}
	}
}

// keyHeaders are the headers in which the protocols carry a key, each with what precedes it.
var keyHeaders = map[string]string{"Authorization": "Bearer ", "X-Api-Key": "", "Api-Key": "", googleKeyHeader: ""}

const googleKeyHeader = "X-Goog-Api-Key"

// authenticate returns the provider whose token a request has, or nil, and the headers that carry its key.
func (g *Gateway) authenticate(r *http.Request) (*provider, http.Header) {
	for i := range g.providers {
		p, header := &g.providers[i], http.Header{}
		for name, prefix := range keyHeaders {
			given := r.Header.Get(name)
			if name == googleKeyHeader && given == "" {
				given = r.URL.Query().Get("key")
			}
			if subtle.ConstantTimeCompare([]byte(given), []byte(prefix+p.token)) == 1 {
				header.Set(name, prefix+p.Key)
			}
		}
		if len(header) == 0 {
			continue
		}
		if p.Key == "" {
			clear(header)
		}
		return p, header
	}
	return nil, nil
}
