package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/store"
)

const (
	logInterval = 200 * time.Millisecond
	// logPatience is how long the end of a stage waits for a database that is restarting.
	logPatience = 5 * time.Second
)

// sharedLog appends to a log in a shared database, a few times a second. Its writer never waits for that.
type sharedLog struct {
	store  *store.Store
	taskID string
	closed chan struct{}
	cancel context.CancelFunc
	sender sync.WaitGroup

	mu     sync.Mutex
	unsent []byte
}

func openSharedLog(db *store.Store, taskID string) *sharedLog {
	ctx, cancel := context.WithCancel(context.Background())
	l := &sharedLog{store: db, taskID: taskID, closed: make(chan struct{}), cancel: cancel}
	l.sender.Go(func() {
		for open := true; open; {
			select {
			case <-l.closed:
				open = false
			case <-time.After(logInterval):
			}
			for errors.Is(l.send(ctx), store.ErrUnavailable) && ctx.Err() == nil {
				time.Sleep(logInterval)
			}
		}
	})
	return l
}

func (l *sharedLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unsent = append(l.unsent, p...)
	return len(p), nil
}

func (l *sharedLog) send(ctx context.Context) error {
	l.mu.Lock()
	text := l.unsent
	l.mu.Unlock()
	stored, err := l.store.AppendLog(ctx, l.taskID, text)
	l.mu.Lock()
	defer l.mu.Unlock()
	if stored > 0 {
		l.unsent = slices.Clone(l.unsent[stored:])
	}
	return err
}

func (l *sharedLog) Close() error {
	defer l.cancel()
	defer time.AfterFunc(logPatience, l.cancel).Stop()
	close(l.closed)
	l.sender.Wait()
	return nil
}
