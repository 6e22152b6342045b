// Package riverwake replaces River's listener on SQLite. That one polls a table every 50 ms, which delays each job
// and takes most of an idle daemon's CPU.
//
// River has no public way to be woken, so a [Listener] sends the notification that River itself sends after an
// insert. TestAWakeStartsAJobWithoutAPoll in package queue fails if a release of River stops understanding it.
package riverwake

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/riverqueue/river/riverdriver"
)

// Listener implements [riverdriver.Listener].
type Listener struct {
	woken chan struct{}

	mu      sync.Mutex
	pending []string
}

// NewListener returns a listener that nothing has woken yet.
func NewListener() *Listener { return &Listener{woken: make(chan struct{}, 1)} }

// Wake has River fetch from the named queues now. It never blocks.
func (l *Listener) Wake(queues []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, queue := range queues {
		if !slices.Contains(l.pending, queue) {
			l.pending = append(l.pending, queue)
		}
	}
	select {
	case l.woken <- struct{}{}:
	default:
	}
}

func (l *Listener) takePending() (queue string, found bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.pending) == 0 {
		return "", false
	}
	queue, l.pending = l.pending[0], l.pending[1:]
	return queue, true
}

// WaitForNotification returns the next wake, as the notification of an insert.
func (l *Listener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	for {
		if queue, found := l.takePending(); found {
			return &riverdriver.Notification{Topic: "river_insert", Payload: fmt.Sprintf(`{"queue": %q}`, queue)}, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-l.woken:
		}
	}
}

// Connect does nothing, since a Listener has no connection.
func (*Listener) Connect(context.Context) error { return nil }

// Close does nothing.
func (*Listener) Close(context.Context) error { return nil }

// Ping always succeeds.
func (*Listener) Ping(context.Context) error { return nil }

// Listen does nothing, since River always listens for inserts.
func (*Listener) Listen(context.Context, string) error { return nil }

// Unlisten does nothing.
func (*Listener) Unlisten(context.Context, string) error { return nil }

// Schema is empty, since SQLite has none.
func (*Listener) Schema() string { return "" }

// SetAfterConnectExec does nothing.
func (*Listener) SetAfterConnectExec(string) {}
