package egress

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// splice copies both ways until both have ended, or ctx has, and then closes server.
// fromClient reads client, with whatever has been buffered of it.
func splice(ctx context.Context, client net.Conn, fromClient io.Reader, server net.Conn) {
	closeBoth := func() {
		_ = client.Close()
		_ = server.Close()
	}
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	pour := func(to net.Conn, from io.Reader) {
		if _, err := io.Copy(to, from); err != nil || closeWrite(to) != nil {
			closeBoth()
		}
	}
	var upload sync.WaitGroup
	fromServer := &drainingReader{conn: server}
	upload.Go(func() {
		pour(server, fromClient)
		fromServer.drain()
	})
	pour(client, fromServer)
	upload.Wait()
}

// drainingReader reads a server. Once its client has no more to send, it fails if the server stays silent, since that
// client may be gone.
type drainingReader struct {
	conn     net.Conn
	draining atomic.Bool
}

func (r *drainingReader) drain() {
	r.draining.Store(true)
	_ = r.conn.SetReadDeadline(time.Now().Add(idleTimeout)) // it fails only if the connection is closed
}

func (r *drainingReader) Read(p []byte) (int, error) {
	if r.draining.Load() {
		r.drain()
	}
	return r.conn.Read(p)
}

// closeWrite tells the peer that no more is coming, and leaves the other direction open if conn can.
func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

// limit returns a listener whose connections each take one of the proxy's slots.
func (p *Proxy) limit(ctx context.Context, listener net.Listener) net.Listener {
	return limitedListener{Listener: listener, slots: p.slots, done: ctx.Done()}
}

// limitedListener differs from netutil.LimitListener in that its connections can be half closed,
// and that several listeners share one limit.
type limitedListener struct {
	net.Listener
	slots chan struct{}
	done  <-chan struct{}
}

func (l limitedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	select {
	case l.slots <- struct{}{}:
		return limitedConn{Conn: conn, release: sync.OnceFunc(func() { <-l.slots })}, nil
	case <-l.done:
		_ = conn.Close()
		return nil, net.ErrClosed
	}
}

type limitedConn struct {
	net.Conn
	release func()
}

func (c limitedConn) CloseWrite() error { return closeWrite(c.Conn) }

func (c limitedConn) Close() error {
	defer c.release()
	return c.Conn.Close()
}
