package tracker

import (
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/pkg/runner"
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

	// Scope is the team or repository that has the issue, in the adapter's own terms. Only the adapter reads it.
	Scope string
	// State is the adapter's id for the issue's state. It is stored, and a change to it revives a task.
	State string
	// Progress is what State means to OpenSwarm. An empty one counts as [runner.NotReady].
	Progress runner.Progress
	// Targets is zero for an issue whose scope is not configured.
	Targets Targets

	// Assigned says that a person has the issue, which keeps OpenSwarm from taking it over while it is in progress.
	Assigned bool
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
	// Blockers has the identifiers of the open issues that block this one, sorted.
	Blockers     []string
	OpenChildren bool
	// Comments are oldest first.
	Comments []Comment

	// Endorsement is nil at a tracker where only members can write.
	Endorsement *Endorsement
}

// Targets are the states into which OpenSwarm moves an issue. Only InReview may be empty.
type Targets struct {
	Todo, InProgress, InReview, Done string
}

// Endorsement says who stands behind an issue, at a tracker where outsiders can write too.
// An outsider is anyone without write access, or whose access cannot be told.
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

// Comment is a remark on an issue.
type Comment struct {
	// ID is the [NewComment.ID] of a comment that OpenSwarm wrote. For any other comment, it does not matter.
	ID           string
	Author, Body string
	// ByOutsider keeps the comment from agents. See [Endorsement].
	ByOutsider bool
}
