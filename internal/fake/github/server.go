// Package fakegithub is a stateful GitHub for tests: real git over smart HTTP,
// Git LFS, and the REST calls for pull requests, on one loopback address.
package fakegithub

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

const apiPrefix = "/api/v3"

// Server is a running fake. Its methods are safe for concurrent use.
type Server struct {
	// APIURL is the REST base, for github.apiUrl.
	APIURL string
	// Token is the valid token until [Server.SetToken] replaces it.
	Token string

	t       testing.TB
	url     string
	root    string
	gitPath string

	mu           sync.Mutex
	validToken   string
	repositories map[string]bool // by owner/name
	pulls        []PullRequest
	apiDown      bool
	gitDown      bool
	limit        *RateLimit
	hook         func(Write) Action
	changed      chan struct{}
}

// New starts a server without repositories, which stops when the test ends.
func New(tb testing.TB) *Server {
	tb.Helper()
	const token = "ghp_fake0token0for0tests"
	s := &Server{
		Token: token, t: tb, root: tb.TempDir(), gitPath: findGit(tb),
		validToken: token, repositories: map[string]bool{}, changed: make(chan struct{}),
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+apiPrefix+"/repos/{owner}/{name}/pulls", s.api(s.createPull))
	mux.HandleFunc("GET "+apiPrefix+"/repos/{owner}/{name}/pulls", s.api(s.listPulls))
	mux.HandleFunc("/{owner}/{name}/info/refs", s.serveGit)
	mux.HandleFunc("/{owner}/{name}/{service}", s.serveGit)
	mux.HandleFunc("/{owner}/{name}/info/lfs/objects/batch", s.serveLFSBatch)
	mux.HandleFunc("/{owner}/{name}/info/lfs/objects/{oid}", s.serveLFSObject)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer s.update(func() {})
		mux.ServeHTTP(w, r)
	}))
	s.url = "http://" + server.Listener.Addr().String()
	s.APIURL = s.url + apiPrefix
	server.Start()
	tb.Cleanup(server.Close)
	return s
}

// Changed returns a channel that is closed at the next request or change. Take
// it before looking at the state that is being waited for.
func (s *Server) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// SetToken makes token the only one that the API and git accept.
func (s *Server) SetToken(token string) { s.update(func() { s.validToken = token }) }

// SetAPIDown makes every REST call fail with 503, or ends that.
func (s *Server) SetAPIDown(down bool) { s.update(func() { s.apiDown = down }) }

// SetGitDown makes every fetch and push fail with 503, or ends that.
func (s *Server) SetGitDown(down bool) { s.update(func() { s.gitDown = down }) }

// WriteKind says what a [Write] does.
type WriteKind string

// The kinds of write.
const (
	Push              WriteKind = "push"
	CreatePullRequest WriteKind = "create pull request"
)

// Write is an authorized request to change a repository.
type Write struct {
	Kind WriteKind
	// Repository is owner/name.
	Repository string
	// Applied is false in the hook's call before the write, and true in the one after it.
	Applied bool
}

// Action is a hook's decision.
type Action int

const (
	// Proceed goes on as GitHub would.
	Proceed Action = iota
	// Drop closes the connection without a reply. A write not yet applied never is.
	Drop
)

// OnWrite sets the hook that is called before each write and, if it changed
// something, again after it, before the reply is sent. The hook may block and
// may call the server's methods. A write that it lets proceed is applied even if
// the client has died meanwhile. Nil removes it.
func (s *Server) OnWrite(hook func(Write) Action) { s.update(func() { s.hook = hook }) }

// write runs apply between the two calls of the hook, holding back its reply.
func (s *Server) write(w http.ResponseWriter, write Write, apply func(http.ResponseWriter) (applied bool)) {
	s.consultHook(write)
	reply := httptest.NewRecorder()
	if write.Applied = apply(reply); write.Applied {
		s.update(func() {})
		s.consultHook(write)
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // the client may be dead
}

func (s *Server) consultHook(write Write) {
	s.mu.Lock()
	hook := s.hook
	s.mu.Unlock()
	if hook != nil && hook(write) == Drop {
		panic(http.ErrAbortHandler)
	}
}
