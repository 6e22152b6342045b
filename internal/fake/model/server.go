// Package fakemodel is a scripted model server, for tests that run the real agent
// programs. It speaks each one's protocol, so one script can drive any of them.
package fakemodel

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// APIKey is a dummy for any provider's key. The server takes any key.
const APIKey = "sk-ant-dummy-key-for-tests"

// Server is a running fake. Its methods are safe for concurrent use.
type Server struct {
	// URL has no path. OpenAI's clients want "/v1" added to it.
	URL string

	script func(Request) Reply

	mu       sync.Mutex
	requests []Request
}

// New starts a server that stops when the test ends. script answers each
// request; it may be called concurrently, and may block.
func New(tb testing.TB, script func(Request) Reply) *Server {
	tb.Helper()
	s := &Server{script: script}
	mux := http.NewServeMux()
	for route, p := range protocols {
		mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, p) })
	}
	mux.HandleFunc("GET /v1/responses", refuseWebSocket)
	server := httptest.NewServer(mux)
	tb.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Requests returns the requests received so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, p protocol) {
	body, _ := io.ReadAll(r.Body) // one that is cut short fails to parse
	r.Body = io.NopCloser(bytes.NewReader(body))
	request, err := p.parse(r)
	if err != nil {
		Error{Status: http.StatusBadRequest, Message: err.Error()}.send(w, p, turn{})
		return
	}
	request.body = body
	request.Credential = cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"),
		strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	s.mu.Lock()
	s.requests = append(s.requests, request)
	number := len(s.requests)
	s.mu.Unlock()
	s.script(request).send(w, p, turn{Request: request, number: number})
}
