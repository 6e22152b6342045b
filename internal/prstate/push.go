package prstate

import (
	"cmp"
	"slices"
	"time"
)

// maxSameChange bounds [Push.SameChange].
const maxSameChange = 50

// Push is our last push to a pull request after the one that opened it.
type Push struct {
	Commit string    `json:"commit"`
	Parent string    `json:"parent"`
	At     time.Time `json:"at"`
	// SameChange has the earlier heads, oldest first, from which Commit differs only by merges of the base that
	// OpenSwarm had git make with no conflict and no edit.
	SameChange []string `json:"sameChange,omitempty"`
}

// Gated is how the commits of one of our pull requests have fared with our own gates.
type Gated struct {
	// Commit is the last head that OpenSwarm has pushed.
	Commit string `json:"commit"`
	// Concern says why a person should look at one of the commits up to it. It is empty if none gave cause.
	Concern string `json:"concern,omitempty"`
}

// ConcernOfOthers is the concern about a head that has commits which went through none of our gates.
const ConcernOfOthers = "it has commits that OpenSwarm has not checked"

// Addition is a commit that OpenSwarm has added to a pull request.
type Addition struct {
	Commit, Parent string
	At             time.Time
	// Concern is as in [Gated], for this commit alone.
	Concern string
	// OnlyMergesBase says that git made the commit alone, by merging the base.
	OnlyMergesBase bool
}

// Add records a commit that has been pushed.
func (m *Memory) Add(added Addition) {
	push := Push{Commit: added.Commit, Parent: added.Parent, At: added.At}
	if added.OnlyMergesBase {
		push.SameChange = m.HeadsLike(added.Parent)
		push.SameChange = push.SameChange[max(len(push.SameChange)-maxSameChange, 0):]
	}
	m.Push = push
	m.History.Add(added.Commit)
	m.Gated = Gated{Commit: added.Commit, Concern: cmp.Or(m.ConcernAbout(added.Parent), added.Concern)}
}

// HeadsLike returns head, after the earlier heads that make the same change.
func (m *Memory) HeadsLike(head string) []string {
	if head != m.Push.Commit {
		return []string{head}
	}
	return append(slices.Clone(m.Push.SameChange), head)
}

// ConcernAbout says why a person should look at the pull request when it is at head, or returns "".
func (m *Memory) ConcernAbout(head string) string {
	if head != m.Gated.Commit {
		return ConcernOfOthers
	}
	return m.Gated.Concern
}
