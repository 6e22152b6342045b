package fakegithub

import (
	"net/http"
	"net/http/httptest"
)

// WriteKind says what a [Write] does.
type WriteKind string

// The kinds of write.
const (
	Push              WriteKind = "push"
	CreatePullRequest WriteKind = "create pull request"
	EditPullRequest   WriteKind = "edit pull request"
	MergePullRequest  WriteKind = "merge pull request"
	Label             WriteKind = "label"
	RequestReview     WriteKind = "request review"
	Comment           WriteKind = "comment"
	Rerun             WriteKind = "rerun"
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
	replay(w, reply)
}

func (s *Server) consultHook(write Write) {
	s.mu.Lock()
	hook := s.hook
	s.mu.Unlock()
	if hook != nil && hook(write) == Drop {
		panic(http.ErrAbortHandler)
	}
}
