package fakedatabase

import (
	"errors"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Cable is one machine's way to a database. While it is pulled nothing gets through, and neither end is told.
type Cable struct {
	// URL is the database's URL, by way of the cable.
	URL string

	// plugged is held for writing while the cable is pulled.
	plugged sync.RWMutex
	// cut is set while it ends every connection.
	cut atomic.Bool
	// perByte is how long each takes.
	perByte atomic.Int64
}

// NewCable returns a cable that is plugged in.
func NewCable(tb testing.TB, database string) *Cable {
	tb.Helper()
	address, parseErr := url.Parse(database)
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	err = errors.Join(parseErr, err)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = listener.Close() })
	target := address.Host
	address.Host = listener.Addr().String()
	c := &Cable{URL: address.String()}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := new(net.Dialer).DialContext(tb.Context(), "tcp", target)
			if err != nil {
				_ = near.Close()
				continue
			}
			go c.carry(near, far)
			go c.carry(far, near)
		}
	}()
	return c
}

func (c *Cable) carry(from, to net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, readErr := from.Read(buffer)
		if c.cut.Load() {
			return
		}
		time.Sleep(time.Duration(int64(n) * c.perByte.Load()))
		c.plugged.RLock()
		_, writeErr := to.Write(buffer[:n])
		c.plugged.RUnlock()
		if readErr != nil || writeErr != nil {
			return
		}
	}
}

// Pull cuts the machine off until plug is called.
func (c *Cable) Pull() (plug func()) {
	c.plugged.Lock()
	return sync.OnceFunc(c.plugged.Unlock)
}

// Throttle lets each connection carry only so much, either way.
func (c *Cable) Throttle(bytesPerSecond int64) { c.perByte.Store(int64(time.Second) / bytesPerSecond) }

// Cut ends each connection as soon as it is used, as a server that is down would, until mend is called.
func (c *Cable) Cut() (mend func()) {
	c.cut.Store(true)
	return func() { c.cut.Store(false) }
}
