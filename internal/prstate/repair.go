package prstate

import "github.com/openswarm/openswarm/pkg/flow"

// Repair is what one run is to mend in a pull request.
type Repair struct {
	// Key stands for its causes. Another repair with the same key would do the same.
	Key string `json:"key"`
	// Branch is the pull request's branch, Head the commit at which it was seen, and Base the branch it targets.
	Branch string `json:"branch"`
	Head   string `json:"head"`
	Base   string `json:"base"`
	// MergeBase asks for the base to be merged in. If it has anything new, that is all that the run does.
	MergeBase bool `json:"mergeBase,omitempty"`
	// BelowCommit and BelowHead are set for a stacked pull request: the latest commit of the one below that it is known
	// to have, and that one's head. The base has their changes already, though perhaps squashed.
	BelowCommit string             `json:"belowCommit,omitempty"`
	BelowHead   string             `json:"belowHead,omitempty"`
	Failures    []flow.FailedCheck `json:"failures,omitempty"`
	Comments    []ReviewComment    `json:"comments,omitempty"`
	Labels      []string           `json:"labels,omitempty"`
	// Files are the paths that the pull request changes, or the first of them.
	Files []string `json:"files,omitempty"`

	// Merge is set as the run begins, together with the base's commit that it takes in.
	Merge  *flow.Merge `json:"merge,omitempty"`
	Merged string      `json:"merged,omitempty"`
	// Ancestor and Label are set if the merge did not start from the two sides' own common commit: where it did start,
	// and what its conflicts call the base.
	Ancestor string `json:"ancestor,omitempty"`
	Label    string `json:"label,omitempty"`
}

// ReviewComment is a comment that a repair is to answer.
type ReviewComment struct {
	flow.ReviewComment
	Key string `json:"key"`
	URL string `json:"url"`
	// Thread is 0 for a comment that is not on a line.
	Thread int64 `json:"thread,omitempty"`
	Bot    bool  `json:"bot,omitempty"`
}
