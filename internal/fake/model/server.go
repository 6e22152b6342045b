// Package fakemodel is a scripted Anthropic Messages server, for tests that run
// the real Claude Code.
package fakemodel

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// APIKey is a dummy for ANTHROPIC_API_KEY. The server takes any key.
const APIKey = "sk-ant-dummy-key-for-tests"

// Server is a running fake. Its methods are safe for concurrent use.
type Server struct {
	// URL is the value for ANTHROPIC_BASE_URL.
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
	mux.HandleFunc("POST /v1/messages", s.serveMessages)
	server := httptest.NewServer(mux)
	tb.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Requests returns those received so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serveMessages(w http.ResponseWriter, r *http.Request) {
	var body requestBody
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		Error{Status: http.StatusBadRequest, Message: err.Error()}.send(w, turn{})
		return
	}
	request := body.parse(r.Header)
	s.mu.Lock()
	s.requests = append(s.requests, request)
	number := len(s.requests)
	s.mu.Unlock()
	s.script(request).send(w, turn{model: body.Model, number: number})
}
