// Package channel lets a sandboxed agent reach the node that runs it, and nothing else
// of OpenSwarm's. It is a loopback port with a token, since Landlock closes Unix sockets.
package channel

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"time"
)

// Flag has either of our programs [Relay] to the channel whose file follows it.
const Flag = "--openswarm-channel"

const (
	maxConnections = 16
	tokenPatience  = 5 * time.Second
)

// Open writes a new channel's address and token to file, and gives serve each connection
// that has the token. A sandbox must open address. closeAll ends them, and returns once every serve has.
func Open(
	ctx context.Context, file string, serve func(context.Context, io.ReadWriter),
) (address string, closeAll func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, fmt.Errorf("open the agent's channel: %w", err)
	}
	token := rand.Text()
	if err := os.WriteFile(file, []byte(listener.Addr().String()+" "+token), 0o600); err != nil {
		return "", nil, errors.Join(err, listener.Close())
	}
	ctx, stop := context.WithCancel(ctx)
	var parts sync.WaitGroup
	parts.Go(func() {
		for slots := make(chan struct{}, maxConnections); ; {
			slots <- struct{}{}
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			parts.Go(func() {
				defer func() { <-slots }()
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
				if hasToken(conn, token) {
					serve(ctx, conn)
				}
			})
		}
	})
	return listener.Addr().String(), func() {
		stop()
		_, _ = listener.Close(), os.Remove(file) // the token is worthless from here on
		parts.Wait()
	}, nil
}

func hasToken(conn net.Conn, token string) bool {
	given := make([]byte, len(token))
	_ = conn.SetReadDeadline(time.Now().Add(tokenPatience)) // if it fails, so does the read
	_, err := io.ReadFull(conn, given)
	return err == nil && conn.SetReadDeadline(time.Time{}) == nil &&
		subtle.ConstantTimeCompare(given, []byte(token)) == 1
}

// Relay joins in and out to the channel that file names, until the node closes it.
func Relay(ctx context.Context, file string, in io.Reader, out io.Writer) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("this operation's agent is not running, so its channel is closed: %w", err)
	}
	address, token, _ := strings.Cut(string(content), " ")
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("reach OpenSwarm: %w", err)
	}
	defer conn.Close()
	go func() { // a read of standard input cannot be stopped, so this ends with the process
		_, _ = io.Copy(conn, io.MultiReader(strings.NewReader(token), in))
		_ = conn.(*net.TCPConn).CloseWrite()
	}()
	_, err = io.Copy(out, conn)
	return err
}
