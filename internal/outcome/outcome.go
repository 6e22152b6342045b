// Package outcome says what became of a pull request that OpenSwarm opened. Its types are stored as JSON,
// so a field keeps its name and meaning, and a new one must work as its zero value.
package outcome

import "time"

// RevertWindow is how long after a merge a revert counts against the pull request.
const RevertWindow = 14 * 24 * time.Hour

// Fate is how a pull request has ended.
type Fate string

// The fates.
const (
	Untouched Fate = "merged_untouched"
	Edited    Fate = "merged_edited"
	// Merged is the fate of a merged pull request of which it is not known whether people edited it.
	Merged   Fate = "merged"
	Closed   Fate = "closed"
	Reverted Fate = "reverted"
)

// Words returns the fate as people say it.
func (f Fate) Words() string {
	switch f {
	case Untouched:
		return "merged untouched"
	case Edited:
		return "merged after edits"
	case Merged:
		return "merged, edits unknown"
	default:
		return string(f)
	}
}

// FirstCI is what CI said of the commit with which a pull request was opened. It is empty if that is not known.
type FirstCI string

// What CI can say. A check that failed and then passed in a rerun is red.
const (
	Green FirstCI = "green"
	Red   FirstCI = "red"
	NoCI  FirstCI = "none"
)

// Outcome is what became of one pull request.
type Outcome struct {
	// EndedAt is the time of the merge, or when the close was seen.
	EndedAt time.Time `json:"-"`
	// Fate is how the pull request ended. A later revert is in Revert.
	Fate    Fate    `json:"fate"`
	FirstCI FirstCI `json:"firstCi,omitempty"`
	// ReviewRounds is nil if it is not known.
	ReviewRounds *int `json:"reviewRounds,omitempty"`

	// Head is the pull request's last commit, and MergeCommit what its merge put on the base.
	Head        string `json:"head,omitempty"`
	MergeCommit string `json:"mergeCommit,omitempty"`
	// Revert is the commit that undid the merge.
	Revert string `json:"revert,omitempty"`
	// Stayed says that the base was searched after the [RevertWindow] had closed, and had no revert.
	Stayed bool `json:"stayed,omitempty"`
}

// FinalFate returns the fate, in which a revert outweighs the way of the merge.
func (o Outcome) FinalFate() Fate {
	if o.Revert != "" {
		return Reverted
	}
	return o.Fate
}
