package prstate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/openswarm/openswarm/internal/outcome"
)

// History is what the outcome of one of our pull requests is worked out from, beyond what its host can tell.
// First is empty if an earlier release opened the pull request, and the rest is then incomplete.
type History struct {
	// First is the head with which the pull request was opened. Published is the same, unless a retry has replaced it.
	First     string `json:"first,omitempty"`
	Published string `json:"published,omitempty"`
	// Added has the commits that repairs and follow-ups have pushed since, oldest first.
	Added []string `json:"added,omitempty"`
	// FollowUps are the tasks that have added to the pull request.
	FollowUps []string `json:"followUps,omitempty"`
	// IsFix says whether the work corrects a bug. It is nil if that is not known.
	IsFix   *bool           `json:"isFix,omitempty"`
	FirstCI outcome.FirstCI `json:"firstCi,omitempty"`
	// Missed has, by its name, the first commit of ours on which each check failed that was not red on the base.
	Missed map[string]string `json:"missed,omitempty"`
}

// Publish records the head that the opening task has pushed.
func (h *History) Publish(head string) { h.First, h.Published = cmp.Or(h.First, head), head }

// Add records a commit that OpenSwarm has pushed on top of the head. It is safe to repeat.
func (h *History) Add(commit string) {
	if !slices.Contains(h.Added, commit) {
		h.Added = append(slices.Clip(h.Added), commit)
	}
}

// maxMissed bounds [History.Missed].
const maxMissed = 10

// Miss records that a check has failed on a commit which had passed our own gates.
func (h *History) Miss(check, commit string) {
	if _, known := h.Missed[check]; known || len(h.Missed) >= maxMissed {
		return
	}
	missed := map[string]string{check: commit} // a copy of the history may share the old map
	maps.Copy(missed, h.Missed)
	h.Missed = missed
}

// IsOurs reports whether OpenSwarm has pushed a commit as the pull request's head.
func (h *History) IsOurs(commit string) bool {
	return commit == h.First || commit == h.Published || slices.Contains(h.Added, commit)
}

// IsAllOurs reports whether the pull request, when it is at head, is known to have only commits of ours.
func (m *Memory) IsAllOurs(head string) bool { return m.ConcernAbout(head) != ConcernOfOthers }
