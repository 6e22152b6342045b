// Package fakelinear is a stateful stand-in for Linear's GraphQL API. It runs
// queries against the schema of pkg/linear, and refuses what the service does.
// All methods are safe for concurrent use, also from inside a hook.
package fakelinear

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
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
	// ClientID and ClientSecret get tokens once [Server.EnableApp] has been called.
	ClientID, ClientSecret string

	t testing.TB

	mu        sync.Mutex
	workspace workspace
	faults    faults
	hooks     hooks
	app       app
	// allowances are by user.
	allowances       map[string]*allowance
	points           float64
	requests, writes int
	changed          chan struct{}
}

// New starts a server, which stops when the test ends.
func New(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{APIKey: "lin_api_fake0123456789abcdefghijklmnopqrstuvwxyz", t: tb, changed: make(chan struct{})}
	s.ClientID, s.ClientSecret = "fake-client-0123456789abcdef", "fake-secret-fedcba9876543210"
	s.allowances = map[string]*allowance{KeyUser: newAllowance(2_500, 3_000_000), AppUser: newAllowance(5_000, 2_000_000)}
	s.workspace.history, s.workspace.attachedAt = map[string][]*historyEntry{}, map[attachmentKey]time.Time{}
	s.workspace.addUsers(KeyUser, SomeMember)
	s.AddTeam("ENG", UsualStates()...)
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	tb.Cleanup(server.Close)
	s.URL = server.URL + "/graphql"
	s.workspace.uploads = uploads{prefix: server.URL + uploadPath, files: map[string]upload{}}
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
	s.workspace.index = nil
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	var faults faults
	var hooks hooks
	var viewer string
	s.update(func() {
		s.requests, faults, hooks = s.requests+1, s.faults, s.hooks
		viewer = s.authenticate(r.Header.Get("Authorization"))
		w.Header().Set("Date", s.workspace.now().Format(http.TimeFormat))
	})
	limited := time.Now().Before(faults.limitedUntil)
	if limited {
		w.Header().Set("X-RateLimit-Requests-Remaining", "0")
		w.Header().Set("X-RateLimit-Requests-Reset", strconv.FormatInt(faults.limitedUntil.UnixMilli(), 10))
	}

	switch {
	case faults.down:
		http.Error(w, "<html><body>Service Unavailable</body></html>", http.StatusServiceUnavailable)
	case r.Method == http.MethodPost && r.URL.Path == "/oauth/token":
		s.serveToken(w, r)
	case viewer == "":
		reply(w, nil, &failure{http.StatusUnauthorized, "authentication error", "AUTHENTICATION_ERROR", "Authentication required, not authenticated"})
	case r.Method == http.MethodGet && strings.HasPrefix(r.URL.Path, uploadPath):
		s.serveUpload(w, r, limited)
	case r.Method != http.MethodPost || r.URL.Path != "/graphql":
		http.NotFound(w, r)
	case limited:
		reply(w, nil, rateLimited())
	default:
		data, failed := s.answer(w.Header(), r, viewer, hooks)
		reply(w, data, failed)
	}
}

func (s *Server) answer(header http.Header, r *http.Request, viewer string, hooks hooks) (data value, failed *failure) {
	op, failed := parse(r.Body)
	if failed != nil {
		return nil, failed
	}
	s.update(func() { failed = s.charge(header, viewer, op.complexity(op.SelectionSet)) })
	if failed != nil {
		return nil, failed
	}
	run := func(root object) (value, *failure) {
		s.workspace.viewer = viewer
		return op.execute(root, op.SelectionSet)
	}
	if op.Operation == ast.Query {
		s.update(func() { data, failed = run(s.workspace.queryRoot()) })
		hooks.afterQuery(op.Name)
		return data, failed
	}

	var mutation Mutation
	s.update(func() { mutation = s.workspace.describe(op) })
	hooks.atMutation(mutation)
	s.update(func() {
		if s.faults.forbidden[mutation.Operation] {
			failed = &failure{http.StatusOK, "forbidden", "FORBIDDEN", "Forbidden"}
		} else if data, failed = run(s.workspace.mutationRoot()); failed == nil {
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
