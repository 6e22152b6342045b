package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
)

const (
	// maxConnections keeps one process from using up the node's file descriptors. Further ones wait.
	maxConnections = 512
	// acceptPause is the wait after a failure to accept, as when the node is out of file descriptors.
	acceptPause   = 100 * time.Millisecond
	headerTimeout = time.Minute
	// idleTimeout frees the slot of a connection that a client keeps for later, or has closed.
	idleTimeout = 30 * time.Second
)

// Proxy connects the clients of one sandbox to what its allow-list opens.
type Proxy struct {
	allowed     Allowlist
	upstreamFor func(*url.URL) (*url.URL, error)
	// slots has an element for each open connection of a client.
	slots chan struct{}

	mu     sync.Mutex
	report Report
}

// NewProxy returns a proxy that itself goes through upstream, where that has one for a host.
func NewProxy(allowed Allowlist, upstream httpproxy.Config) *Proxy {
	return &Proxy{allowed: allowed, upstreamFor: upstream.ProxyFunc(), slots: make(chan struct{}, maxConnections)}
}

// Serve answers the HTTP proxy protocol on listener. When ctx ends, it closes that and every connection.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) {
	direct := p.transport(nil)
	defer direct.CloseIdleConnections()
	relayed := &http.Transport{
		Proxy:              func(r *http.Request) (*url.URL, error) { return p.upstreamFor(r.URL) },
		DisableCompression: true, IdleConnTimeout: idleTimeout,
	}
	defer relayed.CloseIdleConnections()

	h := handler{proxy: p, direct: direct, relayed: relayed}
	server := &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.serve(ctx, w, r) }),
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, ErrorLog: quiet,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	_ = server.Serve(p.limit(ctx, listener)) // it ends with ctx
}

// quiet drops what net/http would log of a client's faults, which the client sees itself.
var quiet = log.New(io.Discard, "", 0)

// Forward joins each connection on listener to a destination. When ctx ends, it closes the listener and them.
// It uses no upstream proxy, as its clients would not.
func (p *Proxy) Forward(ctx context.Context, listener net.Listener, to Destination) {
	var connections sync.WaitGroup
	defer connections.Wait()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	limited := p.limit(ctx, listener)
	for {
		client, err := limited.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(acceptPause)
			continue
		}
		connections.Go(func() {
			defer client.Close()
			server, err := p.dial(ctx, to, nil)
			p.record(to, err)
			if err == nil {
				splice(ctx, client, client, server)
			}
		})
	}
}

// upstreamOf returns the user's proxy for a URL, or nil.
func (p *Proxy) upstreamOf(address *url.URL) *url.URL {
	upstream, _ := p.upstreamFor(address) // it fails only in a CGI program
	return upstream
}

// transport returns an HTTP transport that sends requests to addresses which have been judged, in a tunnel unless
// upstream is nil.
func (p *Proxy) transport(upstream *url.URL) *http.Transport {
	dial := func(ctx context.Context, _, address string) (net.Conn, error) {
		d, ok := destinationOf(&url.URL{Host: address})
		if !ok {
			return nil, errNotAllowed
		}
		return p.dial(ctx, d, upstream)
	}
	return &http.Transport{DialContext: dial, DisableCompression: true, IdleConnTimeout: idleTimeout}
}

// handler answers one listener's requests.
type handler struct {
	proxy *Proxy
	// relayed hands a request to the upstream proxy, and direct sends it to an address that has been judged.
	direct, relayed http.RoundTripper
}

// serve keeps a tunnel open until ctx ends. The request's own context ends once the client has no more to send.
func (h handler) serve(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	d, ok := destinationOf(r.URL)
	switch {
	case !ok:
		http.Error(w, "This is the proxy of OpenSwarm's sandbox. The request names no host.", http.StatusBadRequest)
	case r.Method == http.MethodConnect:
		h.tunnel(ctx, w, d)
	default:
		h.relay(w, r, d)
	}
}

func (h handler) tunnel(ctx context.Context, w http.ResponseWriter, d Destination) {
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	server, err := h.proxy.dial(ctx, d, h.proxy.upstreamOf(&url.URL{Scheme: "https", Host: d.String()}))
	h.proxy.record(d, err)
	if err != nil {
		// Of a tunnel's answer, most clients show only the status line.
		status, reason := explain(d, err)
		_, _ = fmt.Fprintf(client, "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%[2]s\n",
			status, reason, len(reason)+1)
		return
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n") // if it fails, so does the splice
	splice(ctx, client, buffered, server)
}

// relay passes on one request. A redirect goes back to the client, whose next request is judged in its turn.
func (h handler) relay(w http.ResponseWriter, r *http.Request, d Destination) {
	transport := h.direct
	upstream := h.proxy.upstreamOf(r.URL)
	switch {
	case upstream != nil && h.proxy.allowed.reachOf(d).isNamed():
		transport = h.relayed
	case upstream != nil: // given the name, the upstream proxy might find another address than the one judged
		tunnelled := h.proxy.transport(upstream)
		tunnelled.DisableKeepAlives = true
		transport = tunnelled
	}
	relay := httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: quiet,
		Rewrite: func(request *httputil.ProxyRequest) { request.Out.URL.RawQuery = request.In.URL.RawQuery },
		ModifyResponse: func(*http.Response) error {
			h.proxy.record(d, nil)
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			h.proxy.record(d, err)
			status, reason := explain(d, err)
			http.Error(w, reason, status)
		},
	}
	relay.ServeHTTP(w, r)
}

// explain returns the status and the one line with which a client is told that it cannot reach d.
func explain(d Destination, err error) (status int, reason string) {
	const refused = "OpenSwarm's sandbox refused %s: %v. Only the user can open it, in sandbox.allow"
	switch {
	case errors.Is(err, errNotAllowed):
		return http.StatusForbidden, fmt.Sprintf(refused, d.Entry(), errNotAllowed)
	case errors.Is(err, errPrivateAddress):
		return http.StatusForbidden, fmt.Sprintf(refused, d.Entry(), errPrivateAddress)
	}
	return http.StatusBadGateway, fmt.Sprintf("OpenSwarm's proxy cannot reach %s: %q", d.Entry(), err)
}
