package tasklog

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/store"
)

const (
	flushInterval = 200 * time.Millisecond
	// closeTimeout is how long the end of a stage waits for a database that is restarting.
	closeTimeout = 5 * time.Second
)

// database is the backend on a shared database.
type database struct {
	store *store.Store
}

func (d database) open(ctx context.Context, taskID string) (*io.SectionReader, func(), error) {
	log, err := d.store.Log(ctx, taskID)
	return log, func() {}, err
}

func (d database) hasRecord(ctx context.Context, id store.RecordID) (bool, error) {
	return d.store.HasRecord(ctx, id)
}

func (d database) record(ctx context.Context, id store.RecordID) (string, error) {
	return d.store.Record(ctx, id)
}

func (d database) saveRecord(ctx context.Context, id store.RecordID, text string) error {
	return d.store.SaveRecord(ctx, id, text)
}

func (d database) appendTo(taskID string) (io.WriteCloser, error) {
	ctx, cancel := context.WithCancel(context.Background())
	w := &bufferedWriter{store: d.store, taskID: taskID, closed: make(chan struct{}), cancel: cancel}
	w.flusher.Go(func() { w.keepFlushing(ctx) })
	return w, nil
}

// bufferedWriter appends to a log in the database a few times a second, so that Write never waits for the network.
type bufferedWriter struct {
	store   *store.Store
	taskID  string
	closed  chan struct{}
	cancel  context.CancelFunc
	flusher sync.WaitGroup

	mu     sync.Mutex
	unsent []byte
}

func (w *bufferedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unsent = append(w.unsent, p...)
	return len(p), nil
}

func (w *bufferedWriter) keepFlushing(ctx context.Context) {
	for open := true; open; {
		select {
		case <-w.closed:
			open = false
		case <-time.After(flushInterval):
		}
		for errors.Is(w.flush(ctx), store.ErrUnavailable) && ctx.Err() == nil {
			time.Sleep(flushInterval)
		}
	}
}

func (w *bufferedWriter) flush(ctx context.Context) error {
	w.mu.Lock()
	text := w.unsent
	w.mu.Unlock()
	stored, err := w.store.AppendLog(ctx, w.taskID, text)
	w.mu.Lock()
	defer w.mu.Unlock()
	if stored > 0 {
		w.unsent = slices.Clone(w.unsent[stored:])
	}
	return err
}

func (w *bufferedWriter) Close() error {
	defer w.cancel()
	giveUp := time.AfterFunc(closeTimeout, w.cancel)
	defer giveUp.Stop()
	close(w.closed)
	w.flusher.Wait()
	return nil
}
