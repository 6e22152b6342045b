package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	maxStreams = 512
	// lookInterval is how often a stream looks for news, and quietInterval how often it shows that it lives.
	lookInterval  = 50 * time.Millisecond
	quietInterval = 5 * time.Second
	// momentLifetime bounds how late a change shows that is not in the database, such as the daemon's death.
	momentLifetime = 2 * time.Second
)

func wantsStream(r *http.Request) bool {
	return strings.Contains(r.Header.Get("Accept"), "text/event-stream")
}

// resumePoint returns where a stream goes on: after the last event that its client saw, or else at the given parameter.
func resumePoint(r *http.Request, parameter string, otherwise int64) (int64, error) {
	if seen, err := strconv.ParseInt(r.Header.Get("Last-Event-ID"), 10, 64); err == nil {
		return seen, nil
	}
	return number(r, parameter, otherwise)
}

func number(r *http.Request, parameter string, otherwise int64) (int64, error) {
	text := r.URL.Query().Get(parameter)
	if text == "" {
		return otherwise, nil
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < 0 {
		return 0, &statusError{http.StatusBadRequest, parameter + " must be a whole number, from 0"}
	}
	return value, nil
}

// stream is a response of server-sent events. It holds nothing that others need,
// so a client that stalls delays only itself.
type stream struct {
	w      http.ResponseWriter
	sentAt time.Time
	err    error
}

func (s *stream) write(text string) {
	controller := http.NewResponseController(s.w)
	s.sentAt = time.Now()
	if s.err == nil {
		s.err = controller.SetWriteDeadline(s.sentAt.Add(writeTimeout))
	}
	if s.err == nil {
		_, s.err = s.w.Write([]byte(text))
	}
	if s.err == nil {
		s.err = controller.Flush()
	}
}

// send writes one event, whose data is JSON and so on one line. Its id may be empty.
func send[Data any](s *stream, id string, data Data) {
	encoded, err := json.Marshal(data)
	if err != nil {
		s.err = err
	}
	if id != "" {
		id = "id: " + id + "\n"
	}
	s.write(fmt.Sprintf("%sdata: %s\n\n", id, encoded))
}

// stream calls look until that fails or the client goes. look returns how long to wait before the next call.
func (s *server) stream(w http.ResponseWriter, r *http.Request, look func(*stream) (time.Duration, error)) {
	select {
	case s.streams <- struct{}{}:
		defer func() { <-s.streams }()
	default:
		refuse(w, r, http.StatusServiceUnavailable,
			fmt.Sprintf("%d streams are open, which is the limit; close some", maxStreams))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // for nginx
	out := &stream{w: w, err: http.NewResponseController(w).SetReadDeadline(time.Time{})}
	for out.write("retry: 1000\n\n"); out.err == nil; {
		pause, err := look(out)
		if err != nil {
			return // the client connects again
		}
		if time.Since(out.sentAt) > quietInterval {
			out.write("event: alive\ndata: null\n\n")
		}
		select {
		case <-r.Context().Done():
			return
		case <-time.After(pause):
		}
	}
}

// moments divides time by changes to the database, which any process may make.
// However many watch, it asks the database once in each lookInterval.
type moments struct {
	version func(context.Context) (int64, error)

	mu       sync.Mutex
	current  *moment
	lookedAt time.Time
}

// moment is a time in which nothing changed, so that all who watch a page can share one rendering.
type moment struct {
	version int64
	began   time.Time

	mu    sync.Mutex
	pages map[string]func() (rendering, error)
}

func (m *moments) now(ctx context.Context) (*moment, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.lookedAt) < lookInterval {
		return m.current, nil
	}
	version, err := m.version(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	m.lookedAt = time.Now()
	if m.current == nil || m.current.version != version || m.lookedAt.Sub(m.current.began) > momentLifetime {
		m.current = &moment{version: version, began: m.lookedAt, pages: map[string]func() (rendering, error){}}
	}
	return m.current, nil
}

func (m *moment) page(address string, render func() (rendering, error)) (rendering, error) {
	m.mu.Lock()
	if m.pages[address] == nil {
		m.pages[address] = sync.OnceValues(render)
	}
	shared := m.pages[address]
	m.mu.Unlock()
	return shared()
}
