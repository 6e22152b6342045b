package prstate

import "time"

// Merge is how far OpenSwarm has come with merging a pull request.
type Merge struct {
	// InLineSince is set while the pull request lacks nothing but its turn, an update or the checks after that update.
	// Of those into one base, the earliest has the turn.
	InLineSince time.Time `json:"inLineSince,omitzero"`
	// Request is the latest request to merge it. It is stored before it is sent.
	Request MergeRequest `json:"request,omitzero"`
}

// MergeRequest asks a host to merge one head.
type MergeRequest struct {
	Head string `json:"head"`
	// BaseChecks names the checks on the base's tip at the time, and BaseFailed the red ones among them.
	BaseChecks []string `json:"baseChecks,omitempty"`
	BaseFailed []string `json:"baseFailed,omitempty"`
	// AcceptedAt is when the host was known to have taken the request.
	AcceptedAt time.Time `json:"acceptedAt,omitzero"`
	// Refusal is the host's reason for turning it down, and RefusedAt the last time that it did.
	Refusal   string    `json:"refusal,omitempty"`
	RefusedAt time.Time `json:"refusedAt,omitzero"`
}

// Landing is our last merge into a branch, until that branch is known to be sound after it.
type Landing struct {
	// URL is the pull request's, and Commit what its merge put on the branch.
	URL    string    `json:"url"`
	Commit string    `json:"commit"`
	At     time.Time `json:"at"`
	// Expected names the checks that the branch had before the merge, and FailedBefore the red ones among them.
	Expected     []string `json:"expected,omitempty"`
	FailedBefore []string `json:"failedBefore,omitempty"`
	// Broken names the checks that have turned red since. Nothing is merged into the branch while there are any.
	Broken []string `json:"broken,omitempty"`
}
