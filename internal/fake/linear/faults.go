package fakelinear

import (
	"net/http"
	"time"
)

type faults struct {
	down, revoked bool
	limitedUntil  time.Time
	forbidden     map[string]bool
}

// SetDown has every request answered with a 503 page, or no longer.
func (s *Server) SetDown(down bool) { s.update(func() { s.faults.down = down }) }

// SetKeyRevoked has the API key refused, or no longer.
func (s *Server) SetKeyRevoked(revoked bool) { s.update(func() { s.faults.revoked = revoked }) }

// RateLimit refuses every request until the given time, which the replies name.
func (s *Server) RateLimit(until time.Time) {
	s.update(func() { s.faults.limitedUntil = until.Truncate(time.Millisecond) })
}

// Forbid refuses these mutations, named as in [Mutation], and allows all others.
func (s *Server) Forbid(operations ...string) {
	forbidden := map[string]bool{}
	for _, operation := range operations {
		forbidden[operation] = true
	}
	s.update(func() { s.faults.forbidden = forbidden })
}

// Mutation is a write as a hook sees it.
type Mutation struct {
	// Operation is the client's name for it: moveIssue, addLabel, removeLabel,
	// createLabel, createComment, createAttachment, createSubIssue, createBlocking,
	// createActivity, setPlan or setSessionLink.
	Operation string
	// Issue is the identifier of the issue that it writes to, if there is one.
	Issue string
	// Variables are the request's, as JSON. A repeat has the same.
	Variables string
	// Applied is false in the call before the write, and true in the one after.
	Applied bool
}

// Verdict is what a hook has the server do next.
type Verdict int

// The verdicts.
const (
	Proceed Verdict = iota
	// Drop closes the connection without a reply. Before the write, it prevents that too.
	Drop
)

type hooks struct {
	mutation func(Mutation) Verdict
	query    func(operation string)
}

// OnMutation has hook called before each mutation, and again once it is applied
// and before the reply is sent. A refused one gets only the first call. The hook
// may block, and nil removes it.
func (s *Server) OnMutation(hook func(Mutation) Verdict) {
	s.update(func() { s.hooks.mutation = hook })
}

// OnQuery has hook called with each query's name once its answer is fixed and
// before it is sent, so that a test can make the answer stale. Nil removes it.
func (s *Server) OnQuery(hook func(operation string)) { s.update(func() { s.hooks.query = hook }) }

func (h hooks) atMutation(mutation Mutation) {
	if h.mutation != nil && h.mutation(mutation) == Drop {
		panic(http.ErrAbortHandler)
	}
}

func (h hooks) afterQuery(operation string) {
	if h.query != nil {
		h.query(operation)
	}
}
