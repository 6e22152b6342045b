// Package engine owns every change to a task. An [Engine] makes the changes that
// people order, from any process. A [Node] also admits runs, drives them stage
// by stage as River jobs, delivers their effects, and takes over from dead nodes.
package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Engine changes the tasks in one data directory.
type Engine struct {
	store    *store.Store
	home     string
	registry presence.Registry
	secrets  *redact.Secrets
	now      func() time.Time

	// orders fires when what may run could have changed, and events on any change.
	orders, events signal
	// self is this process's node, if it has one, and seat is that node's.
	self string
	seat *seat
}

// New returns the engine for the data directory home, whose database is db.
func New(db *store.Store, home string, secrets *redact.Secrets) *Engine {
	return &Engine{store: db, home: home, registry: presence.In(home), secrets: secrets, now: time.Now}
}

// change is one transaction, with the means to move tasks in it.
type change struct {
	*store.Tx
	settings store.Settings
	secrets  *redact.Secrets
	now      time.Time
	// quiet marks a change that cannot affect what may run.
	quiet bool
}

// update commits a change and wakes whoever waits for one, in any process.
func (e *Engine) update(ctx context.Context, apply func(*change) error) error {
	e.seat.check() // a node that wakes from a freeze must not act as if it had not been away
	c := &change{secrets: e.secrets}
	err := e.store.Update(ctx, func(tx *store.Tx) error {
		var err error
		if c.settings, err = tx.Settings(ctx); err != nil {
			return err
		}
		// The database keeps milliseconds, and what is read back must compare equal.
		c.Tx, c.now = tx, e.now().Truncate(time.Millisecond)
		err = apply(c)
		tx.Notice = store.Notice{From: e.self, Quiet: c.quiet}
		return err
	})
	if err != nil || !c.Changed {
		return err
	}
	e.events.fire()
	if !c.quiet {
		e.orders.fire()
		if !e.store.Shared() {
			e.registry.Ring(e.self)
		}
	}
	return nil
}

// insist is update for a change that stores work which has been paid for. It waits out a
// full disk or a database that is away, until giveUp is closed.
func (e *Engine) insist(ctx context.Context, giveUp <-chan struct{}, apply func(*change) error) error {
	return outlastOutage(giveUp, func() error { return e.update(ctx, apply) })
}

func outlastOutage(giveUp <-chan struct{}, write func() error) error {
	for {
		err := write()
		if !errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrInDoubt) {
			return err
		}
		select {
		case <-giveUp:
			return err
		case <-time.After(deathWatch):
		}
	}
}

// Changed returns a channel that is closed when tasks or settings next change.
// Take it before reading them. Only a node hears of other processes' changes.
func (e *Engine) Changed() <-chan struct{} { return e.orders.wait() }

// Wake closes the channel of [Engine.Changed], for a change that is not in the database.
func (e *Engine) Wake() { e.orders.fire() }

// Follow calls handle with each event after the given one, in order, until it
// returns false or ctx ends. With a taskID, only that task's events count.
func (e *Engine) Follow(ctx context.Context, taskID string, after int64, handle func(task.Event) bool) error {
	for {
		more := e.events.wait()
		var events []task.Event
		var err error
		if taskID == "" {
			events, err = e.store.EventsAfter(ctx, after)
		} else {
			events, err = e.store.EventsOf(ctx, taskID, after)
		}
		if err != nil && !errors.Is(err, store.ErrUnavailable) {
			return err
		}
		for _, event := range events {
			if after = event.ID; !handle(event) {
				return nil
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-more:
		case <-time.After(safetyNet):
		}
	}
}

// signal wakes any number of goroutines. The zero value is ready to use.
type signal struct {
	mu   sync.Mutex
	next chan struct{}
}

func (s *signal) wait() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

func (s *signal) fire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}
