// Package fakegithub is a stateful GitHub for tests: real git over smart HTTP,
// Git LFS, pull requests and their comments, a CI that runs a script, and webhooks.
// It listens on loopback, and needs git 2.38 to merge.
package fakegithub

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// TokenUser is whom the token belongs to: a person who may write to every repository.
const TokenUser = "token-owner"

// Server is a running fake. Its methods are safe for concurrent use.
type Server struct {
	// APIURL is the REST base, for github.apiUrl.
	APIURL string
	// Token is the valid token until [Server.SetToken] replaces it.
	Token string

	t           testing.TB
	url, logURL string
	root        string
	gitPath     string
	// background runs work that the end of the test cancels and waits for.
	background func(work func(context.Context))

	// mu also guards every Repository.
	mu           sync.Mutex
	validToken   string
	repositories map[string]*Repository // by owner/name
	pulls        []*pull
	lastID       int64
	apiDown      bool
	gitDown      bool
	forbidden    map[string]bool // by part of a path
	limit        *RateLimit
	calls, used  int
	hook         func(Write) Action
	webhook      webhook
	changed      chan struct{}
}

// New starts a server without repositories, which stops when the test ends.
func New(tb testing.TB) *Server {
	tb.Helper()
	const token = "ghp_fake0token0for0tests"
	s := &Server{
		Token: token, t: tb, root: tb.TempDir(), gitPath: findGit(tb),
		validToken: token, repositories: map[string]*Repository{}, forbidden: map[string]bool{}, changed: make(chan struct{}),
	}
	ctx, cancel := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	s.background = func(work func(context.Context)) { workers.Go(func() { work(ctx) }) }
	tb.Cleanup(func() {
		cancel()
		workers.Wait()
	})

	logs := httptest.NewServer(http.HandlerFunc(s.serveLog))
	tb.Cleanup(logs.Close)
	mux := http.NewServeMux()
	mux.HandleFunc("/{owner}/{name}/info/refs", s.serveGit)
	mux.HandleFunc("/{owner}/{name}/{service}", s.serveGit)
	mux.HandleFunc("/{owner}/{name}/info/lfs/objects/batch", s.serveLFSBatch)
	mux.HandleFunc("/{owner}/{name}/info/lfs/objects/{oid}", s.serveLFSObject)
	s.routeAPI(mux)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer s.update(func() {})
		mux.ServeHTTP(w, r)
	}))
	s.url, s.logURL = "http://"+server.Listener.Addr().String(), logs.URL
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

// await waits until holds, which is called under the lock, or reports that ctx ended.
func (s *Server) await(ctx context.Context, holds func() bool) bool {
	for {
		s.mu.Lock()
		done, changed := holds(), s.changed
		s.mu.Unlock()
		if done {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// newID needs the lock. Like GitHub's, its numbers do not fit in 32 bits.
func (s *Server) newID() int64 {
	s.lastID++
	return 1<<32 + s.lastID
}

// SetToken makes token the only one that the API and git accept.
func (s *Server) SetToken(token string) { s.update(func() { s.validToken = token }) }

// SetAPIDown makes every REST call fail with 503, or ends that.
func (s *Server) SetAPIDown(down bool) { s.update(func() { s.apiDown = down }) }

// SetForbidden answers 403 to requests whose path holds part, such as "/rules/" or "receive-pack", or ends that.
func (s *Server) SetForbidden(part string, forbidden bool) {
	s.update(func() { s.forbidden[part] = forbidden })
}

// SetFineGrained makes the token a fine-grained one, which cannot read check runs, or ends that.
func (s *Server) SetFineGrained(fineGrained bool) { s.SetForbidden("/check-runs", fineGrained) }

// SetGitDown makes every fetch and push fail with 503, or ends that.
func (s *Server) SetGitDown(down bool) { s.update(func() { s.gitDown = down }) }
