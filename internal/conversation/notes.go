package conversation

import "time"

// Notes are what is remembered of people's and automations' acts on an issue, whichever task has it.
type Notes struct {
	// Started says that OpenSwarm has started on the issue, and Assignee is who had the issue then.
	Started  bool   `json:"started,omitempty"`
	Assignee string `json:"assignee,omitempty"`

	// FinishedAt is when OpenSwarm handed in its work.
	// Restores counts how often it has since undone an automation's move.
	FinishedAt time.Time `json:"finishedAt,omitzero"`
	Restores   int       `json:"restores,omitempty"`
	// SentBackBy names the person who has moved the finished issue back, if their word needs no approval.
	SentBackBy string `json:"sentBackBy,omitempty"`
	// ToldToMove says that people have been told that the issue, though in Todo, was not sent back.
	ToldToMove bool `json:"toldToMove,omitempty"`

	// Delegated and HandOverAt are as they were last seen.
	Delegated  bool      `json:"delegated,omitempty"`
	HandOverAt time.Time `json:"handOverAt,omitzero"`
	// HandOverDigest stands for the issue as it was when that hand-over was first seen.
	HandOverDigest string `json:"handOverDigest,omitempty"`
	// CalledBack says that the hand-over has asked for more work, and that only OpenSwarm has moved the issue since.
	CalledBack bool `json:"calledBack,omitempty"`
}

// IsTakenOverBy reports whether the assignee has got it after OpenSwarm had started.
func (n Notes) IsTakenOverBy(assignee string) bool {
	return n.Started && assignee != "" && assignee != n.Assignee
}
