package tracker

import (
	"context"
	"io"
	"time"
)

// Each interface in this file is something more that a [Tracker] may be able to do. Its methods fail as a Tracker's do.

// PullLinker is a [Tracker] that shows an issue's pull request only if it is told of it.
type PullLinker interface {
	LinkPull(ctx context.Context, issueKey, url string) error
}

// SubIssuer is a [Tracker] that can mirror subtasks. At any other tracker, only the parent's issue is written to.
type SubIssuer interface {
	// CreateSubIssue creates an issue, unless one with its key exists, and returns it.
	CreateSubIssue(ctx context.Context, issue NewSubIssue) (Issue, error)
	// Block records that one sub-issue waits for another.
	Block(ctx context.Context, blockerKey, blockedKey string) error
}

// NewSubIssue is an issue to create under another, in the parent's [Targets.Todo].
type NewSubIssue struct {
	// Key is a version 4 UUID, by which [Tracker.Issues] finds the new issue.
	Key    string
	Parent Issue
	// Body is Markdown.
	Title, Body string
}

// Downloader is a [Tracker] whose issues have uploads.
type Downloader interface {
	// Download opens one of an issue's uploads. The token goes to no host but the tracker's own, and follows no
	// redirect. The error is [GiveUp] if the file cannot be had on any try.
	Download(ctx context.Context, url string) (io.ReadCloser, error)
}

// Historian is a [Tracker] that knows who has moved an issue. At any other, every move is put down to a [Member].
type Historian interface {
	// LastMover returns who has put an issue that has just been read into its state.
	// That is a [Member] without a name if the history does not say.
	LastMover(ctx context.Context, issue Issue) (Actor, error)
}

// ChangeLister is a [Tracker] that can say cheaply which issues have changed.
// Any other has all of its open issues read at each heartbeat.
type ChangeLister interface {
	// Changes returns the issues that have changed since the call that returned cursor, and the cursor for the next
	// call. A new comment or link is a change. It may repeat some. With a zero cursor it returns only a cursor.
	Changes(ctx context.Context, cursor time.Time) (changes []Change, next time.Time, err error)
}

// Change names an issue that has changed, in any state.
type Change struct {
	Key string
	// InScope says that the issue is in a configured scope. Any other matters only if we know of it already.
	InScope bool
}

// Agent is a [Tracker] at which OpenSwarm can have a user of its own, to whom people hand issues.
// A session is a conversation with that user about one issue. Its messages are among the issue's comments.
type Agent interface {
	// HasOwnUser reports whether the config gives OpenSwarm such a user. If not, no other method is called.
	HasOwnUser() bool
	// Calls returns the sessions in which someone has spoken since the previous call: by opening one, with a message or
	// to stop it. It may repeat some. It returns none if the service has sessions turned off.
	Calls(ctx context.Context) ([]Call, error)
	// Session returns the id of an issue's latest session, or "" if it has none.
	Session(ctx context.Context, issueKey string) (string, error)

	// Say adds an activity to a session, unless it has one with that ID.
	Say(ctx context.Context, session string, activity Activity) error
	// ShowPlan replaces a session's plan.
	ShowPlan(ctx context.Context, session string, plan []Step) error
	// ShowPull makes a pull request the session's link.
	ShowPull(ctx context.Context, session, url string) error
}

// Call is a session in which someone waits to hear from OpenSwarm.
type Call struct {
	Session, IssueKey string
	// Unanswered says that the session is new, and has no activity of ours yet.
	Unanswered bool
}

// Activity is what OpenSwarm says in a session.
type Activity struct {
	// ID is a version 4 UUID.
	ID   string
	Kind ActivityKind
	// Body is Markdown.
	Body string
}

// ActivityKind says how a session stands after an activity.
type ActivityKind int

// The kinds of activity.
const (
	// Remark leaves the session at work. So does Progress, which the next activity replaces.
	Remark ActivityKind = iota
	Progress
	// Question has the session wait for a person.
	Question
	// Result and Failure end it.
	Result
	Failure
)

// Step is one entry of a session's plan.
type Step struct {
	Name  string
	State StepState
}

// StepState says how far a step has come.
type StepState int

// The states of a step.
const (
	StepPending StepState = iota
	StepInProgress
	StepCompleted
	StepCancelled
)
