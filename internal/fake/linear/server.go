// Package fakelinear is a stateful stand-in for Linear's GraphQL API. It runs
// queries against the schema of pkg/linear, and refuses what the service does.
// All methods are safe for concurrent use, also from inside a hook.
package fakelinear

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

// Server is a workspace that starts with one team, ENG, which has [UsualStates].
type Server struct {
	// URL is the GraphQL endpoint, and APIKey the only key that it accepts.
	URL, APIKey string

	t testing.TB

	mu               sync.Mutex
	workspace        workspace
	faults           faults
	hooks            hooks
	requests, writes int
	changed          chan struct{}
}

// New starts a server, which stops when the test ends.
func New(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{APIKey: "lin_api_fake0123456789abcdefghijklmnopqrstuvwxyz", t: tb, changed: make(chan struct{})}
	s.AddTeam("ENG", UsualStates()...)
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	tb.Cleanup(server.Close)
	s.URL = server.URL + "/graphql"
	return s
}

// Changed returns a channel that is closed at the next request or change. Take
// it before looking at what you wait for.
func (s *Server) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// Requests counts all requests, refused ones too.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// Writes counts the mutations that were applied.
func (s *Server) Writes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writes
}

// update runs change under the lock, and wakes whoever waits on [Server.Changed].
func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	var faults faults
	var hooks hooks
	s.update(func() { s.requests, faults, hooks = s.requests+1, s.faults, s.hooks })

	switch {
	case r.Method != http.MethodPost || r.URL.Path != "/graphql":
		http.NotFound(w, r)
	case faults.down:
		http.Error(w, "<html><body>Service Unavailable</body></html>", http.StatusServiceUnavailable)
	case faults.revoked || r.Header.Get("Authorization") != s.APIKey:
		reply(w, nil, &failure{http.StatusUnauthorized, "authentication error", "AUTHENTICATION_ERROR", "Authentication required, not authenticated"})
	case time.Now().Before(faults.limitedUntil):
		w.Header().Set("X-RateLimit-Requests-Remaining", "0")
		w.Header().Set("X-RateLimit-Requests-Reset", strconv.FormatInt(faults.limitedUntil.UnixMilli(), 10))
		reply(w, nil, &failure{http.StatusBadRequest, "ratelimited", "RATELIMITED", "Rate limit exceeded"})
	default:
		data, failed := s.answer(r, hooks)
		reply(w, data, failed)
	}
}

func (s *Server) answer(r *http.Request, hooks hooks) (data value, failed *failure) {
	op, failed := parse(r.Body)
	if failed != nil {
		return nil, failed
	}
	if op.Operation == ast.Query {
		s.update(func() { data, failed = op.execute(s.workspace.queryRoot(), op.SelectionSet) })
		hooks.afterQuery(op.Name)
		return data, failed
	}

	var mutation Mutation
	s.update(func() { mutation = s.workspace.describe(op) })
	hooks.atMutation(mutation)
	s.update(func() {
		if s.faults.forbidden[mutation.Operation] {
			failed = &failure{http.StatusOK, "forbidden", "FORBIDDEN", "Forbidden"}
		} else if data, failed = op.execute(s.workspace.mutationRoot(), op.SelectionSet); failed == nil {
			s.writes++
		}
	})
	if mutation.Applied = failed == nil; mutation.Applied {
		hooks.atMutation(mutation)
	}
	return data, failed
}

// failure is an error in the shape that Linear gives it.
type failure struct {
	status              int
	kind, code, message string
}

func invalidInput(message string) *failure {
	return &failure{http.StatusOK, "invalid input", "INPUT_ERROR", message}
}

func notFound(entity string) *failure { return invalidInput("Entity not found: " + entity) }

func reply(w http.ResponseWriter, data value, failed *failure) {
	body := struct {
		Data   value         `json:"data"`
		Errors gqlerror.List `json:"errors,omitempty"`
	}{Data: data}
	w.Header().Set("Content-Type", "application/json")
	if failed != nil {
		extensions := map[string]value{"type": failed.kind, "code": failed.code, "userError": true, "userPresentableMessage": failed.message}
		body.Data, body.Errors = nil, gqlerror.List{{Message: failed.message, Extensions: extensions}}
		w.WriteHeader(failed.status)
	}
	_ = json.NewEncoder(w).Encode(body) // a test may have killed the client
}
