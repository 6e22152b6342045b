// Package tracker is the seam between OpenSwarm and issue trackers. A [Syncer] holds the rules for
// all of them: it supplies issues as candidates, makes the writes that tasks cause, tells a
// person's changes from its own, and passes on what people say. Each service has an adapter in a package below,
// which implements [Tracker] and passes the suite in trackertest.
package tracker

import (
	"context"
	"fmt"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

// Info names a tracker, for stored data and for messages.
type Info struct {
	// Name, such as "linear", is the integration's. It is also the [task.Source] of
	// the tracker's tasks, and the destination of their effects.
	Name string
	// Title, such as "Linear", is what people call the tracker.
	Title string
	// ReadSubject is the name under which a failure to read issues is stored, and shown by `status`. Use Name, unless
	// the service is a code host too: writes to the code host would then clear the failure. Any other name must be
	// among the Subjects of the service's Spec.
	ReadSubject string
	// Label, if set, is the label without which no issue is taken. LabelKey is its config key.
	Label, LabelKey string
}

// Tracker reads and writes the issues of one service. It is safe for concurrent use.
//
// Every method that takes a context fails with an [*Error], or with the cause of the
// context. Every write must be safe to repeat, since a reply can be lost.
type Tracker interface {
	Info() Info
	// OpenIssues returns the issues that may be due for work. It need not leave out those that are blocked or in
	// review, which the heartbeat passes over. It returns an error rather than a part of the list.
	OpenIssues(ctx context.Context) ([]Issue, error)
	// Lists reports whether OpenIssues returns the issues whose [Issue.State] is state. It makes no request.
	// The [Syncer] looks up an issue that was last seen in such a state and is now missing from the list.
	Lists(state string) bool
	// Issues returns the issues with the given keys in any state and order. It leaves out those that do not exist.
	Issues(ctx context.Context, keys []string) ([]Issue, error)

	// Move puts an issue that has just been read into one of its [Issue.Targets].
	// If the issue no longer exists, Move and Comment fail with [GiveUp].
	Move(ctx context.Context, issue Issue, state string) error
	// AddLabel puts a label on an issue that has just been read, and creates the label if need be.
	AddLabel(ctx context.Context, issue Issue, name string) error
	// RemoveLabel takes every label that [Label.IsCalled] name off an issue that has just been read.
	RemoveLabel(ctx context.Context, issue Issue, name string) error
	// Comment writes a comment, unless the issue has one with its ID.
	Comment(ctx context.Context, comment NewComment) error
}

// TextFinder is a [Tracker] whose identifiers, such as ENG-12, people write into their commits.
type TextFinder interface {
	// IssueText returns an issue's title and body, in any state. It reports false if there is no such issue.
	IssueText(ctx context.Context, identifier string) (text task.Text, found bool, err error)
}

// NewComment is a comment to write.
type NewComment struct {
	// ID is a version 4 UUID. It comes back as [Comment.ID].
	ID       string
	IssueKey string
	// Body is Markdown.
	Body string
}

// Error is a failure of a tracker or of its config, worded for a person.
// [Misconfigured], [Unavailable], [RateLimited] and [GiveUp] make the four kinds.
type Error struct {
	task.Reason
	// Final says that the tracker would refuse this write on every try, so it is given up. No read is final.
	Final bool
}

func (e *Error) Error() string { return e.Text }

// Misconfigured returns a problem that only a person can mend. Reads and writes wait for that.
func Misconfigured(format string, args ...any) *Error {
	return &Error{Reason: task.Reason{Code: task.ReasonCredentials, Text: fmt.Sprintf(format, args...)}}
}

// Unavailable returns a problem that mends itself, such as a server that is down. It raises no alert.
func Unavailable(format string, args ...any) *Error {
	return &Error{Reason: task.Reasonf(task.ReasonOutage, format, args...)}
}

// RateLimited returns the problem of a tracker that takes no requests until the given time, which may be zero.
func RateLimited(until time.Time, text string) *Error {
	return &Error{Reason: task.Reason{Code: task.ReasonRateLimited, Text: text, Until: until}}
}

// GiveUp returns the error for a write that can never land.
func GiveUp(format string, args ...any) *Error {
	return &Error{Reason: task.Reason{Text: fmt.Sprintf(format, args...)}, Final: true}
}
