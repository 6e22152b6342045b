package tracker

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// StateGone is the [Issue.State] of an issue that is archived or deleted. Restoring it then counts as a change.
const StateGone = "gone"

// Issue is an issue with all of its labels, blockers and comments.
type Issue struct {
	// Key never changes. Identifier, such as "ENG-12" or "acme/api#12", is what people call the issue.
	// It becomes the task's id if it ends in a separator and a number, as those two do. Any other gets an id like "T1".
	Key, Identifier string
	// URL is where a person can see the issue. It is required.
	URL         string
	Title, Body string
	// Uploads are the files that come with Body, at a tracker that is a [Downloader]. Neither their addresses nor Body
	// may have a signature that changes between reads, since that would void the task's approval.
	Uploads []task.Attachment

	// Scope is the team or repository that has the issue, in the adapter's own terms. Only the adapter reads it.
	Scope string
	// State is the adapter's id for the issue's state. It is stored, and a change to it revives a task.
	State string
	// Progress is what State means to OpenSwarm. An empty one counts as [runner.NotReady].
	Progress runner.Progress
	// Targets is zero for an issue whose scope is not configured.
	Targets Targets

	// Assignee is the id of the person who has the issue, or of all of them in one text. It is empty if nobody has.
	// An assignee keeps OpenSwarm from taking the issue while it is in progress.
	Assignee string
	Labels   []Label
	// Project is the name of the issue's project at the tracker, if it has one. The issue goes to the repository of that
	// name, or to the one that the config maps it to. A label "repo:NAME" chooses too. With only one repository allowed,
	// an issue needs neither.
	Project string
	// Repository, if set, is a code host's name for the repository that the issue belongs to. It alone then decides.
	Repository string

	// Priority is 1 for urgent down to 4 for low, and 0 for none.
	Priority int
	// Due may be zero. CreatedAt is required.
	Due, CreatedAt time.Time
	// Blockers are the issues that block this one or once did, sorted by identifier.
	Blockers     []Blocker
	OpenChildren bool
	// Parent is zero for an issue that is no sub-issue.
	Parent Parent
	// Links are what the issue refers to at other services, such as an error report or a design.
	Links []task.Link
	// Comments are oldest first.
	Comments []Comment

	// Endorsement is nil at a tracker where only members can write.
	Endorsement *Endorsement

	// Delegated says that the issue is with OpenSwarm's own user, at a tracker where it has one.
	Delegated bool
	// HandOver is zero unless someone has turned to that user about the issue.
	HandOver HandOver
}

// Blocker is an issue that has to be done before another.
type Blocker struct {
	Key, Identifier, Title string
	// State is what people call its state, such as "Done" or "Canceled".
	State  string
	Closed bool
}

// Parent is the issue of which another is a sub-issue.
type Parent struct {
	Key, Identifier, Title, Body string
	// Uploads are as in [Issue.Uploads].
	Uploads []task.Attachment
}

// HandOver is the latest act by which anyone but an outsider has turned to OpenSwarm's own user about an issue:
// a delegation that still stands, a mention, or a message in a session.
type HandOver struct {
	// At is by the tracker's clock. A later act has a later time.
	At time.Time
	By Actor
	// Stop says that the act asks OpenSwarm to stop. StoppedAt is when any act last did, or zero.
	Stop      bool
	StoppedAt time.Time
	// MovedSince says that the issue's state has changed after the act, whoever changed it.
	MovedSince bool
	// EditedSince says that anyone who is not [Allowed] may have changed what agents get, after the act.
	EditedSince bool
}

// isFresh reports whether the act asks for work, and is the last word on whether the issue is ready for it.
func (h HandOver) isFresh() bool { return !h.At.IsZero() && !h.Stop && !h.MovedSince }

// Actor is whoever has done something to an issue.
type Actor struct {
	Name string
	Role Role
}

// Role says how far an actor is trusted.
type Role int

// The roles.
const (
	// Outsider is anyone who is no member or has no write access, or whose access cannot be told.
	// It includes a bot that speaks for such a person.
	Outsider Role = iota
	// Bot is an integration, an automation or another agent.
	Bot
	Member
	// Allowed is a member whom the config's allowedUsers names.
	Allowed
	// Self is OpenSwarm's own user. It is never the owner of a personal key.
	Self
)

// IsMember reports whether the actor is a person who belongs to the team.
func (a Actor) IsMember() bool { return a.Role == Member || a.Role == Allowed }

// Targets are the states into which OpenSwarm moves an issue. Only InReview may be empty.
type Targets struct {
	Todo, InProgress, InReview, Done string
}

// afterWork returns the state for an issue whose task has succeeded.
func (t Targets) afterWork() string { return cmp.Or(t.InReview, t.Done) }

// Endorsement says who stands behind an issue, at a tracker where outsiders can write too.
type Endorsement struct {
	// ID identifies the latest event that added [Info.Label].
	// It is empty if there is no such event, or if an outsider added the label.
	ID string
	// OutsiderCanEdit says that the issue's author is an outsider.
	OutsiderCanEdit bool
}

// Label is a label that is on an issue.
type Label struct {
	// ID and Group are the adapter's own.
	ID, Group string
	// Names has all the names that people may call the label. A label in a group must also answer to "group:name",
	// which is how the config and the docs spell it: "swarm/skip" has the names "swarm/skip" and "swarm:skip".
	Names []string
}

// IsCalled reports whether name is one of the label's names, in any letter case.
func (l Label) IsCalled(name string) bool {
	return slices.ContainsFunc(l.Names, func(own string) bool { return strings.EqualFold(own, name) })
}

// HasLabel reports whether one of the issue's labels [Label.IsCalled] name.
func (i Issue) HasLabel(name string) bool {
	return slices.ContainsFunc(i.Labels, func(label Label) bool { return label.IsCalled(name) })
}

// Comment is a remark on an issue, or a message in one of its sessions.
type Comment struct {
	// ID is the [NewComment.ID] of a comment that OpenSwarm wrote. Any other has an id that never changes.
	ID     string
	Author Actor
	Body   string
	// Uploads are as in [Issue.Uploads].
	Uploads   []task.Attachment
	CreatedAt time.Time
}
