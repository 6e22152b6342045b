package runner

import (
	"context"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

// The labels that steer the DecisionEngine. Letter case does not matter.
const (
	// labelSkip keeps OpenSwarm away from an issue.
	labelSkip = "swarm:skip"
	// LabelStuck marks an issue that OpenSwarm has given up.
	LabelStuck = "swarm:stuck"

	repoLabelPrefix = "repo:"
	// workflowLabelPrefix names a workflow to follow in place of the pair pipeline.
	workflowLabelPrefix = "workflow:"
)

// Source supplies candidates: a tracker, or the built-in backlog.
type Source interface {
	// Candidates returns all open work, and any other entry that OpenSwarm has an
	// unfinished task for. It returns an error rather than a part of the list.
	Candidates(ctx context.Context) ([]Candidate, error)
}

// Progress is how far a candidate has come at its source.
type Progress string

// The kinds of progress.
const (
	Todo       Progress = "todo"
	InProgress Progress = "in_progress"
	InReview   Progress = "in_review"
	NotReady   Progress = "not_ready" // in triage or the source's own backlog
	Closed     Progress = "closed"    // done, cancelled or deleted
)

// Candidate is work that a source offers.
type Candidate struct {
	Source task.Source
	// SourceTitle is what people call a tracker.
	SourceTitle string
	// Key never changes. Identifier is what people call it, such as "ENG-12".
	Key, Identifier string
	URL             string
	// Text has neither the Remarks nor their files.
	Text task.Text
	// Remarks are the comments of the team and its bots, oldest first.
	Remarks []Remark
	// Version, unless it is 0, changes whenever anything that the source has filled in does.
	Version uint64

	Progress Progress
	Assigned bool
	// Labels has a label of a group twice: under its own name, and as "group:name".
	Labels []string
	// RequiredLabel, if set, must be among Labels. RequiredLabelKey is the config key that asks for it.
	RequiredLabel, RequiredLabelKey string
	// HandOver is zero unless someone has handed the issue to OpenSwarm by name. It then needs no RequiredLabel.
	HandOver HandOver
	// Objection, if set, says why the source does not let the label or the hand-over count.
	Objection task.Reason
	// TrackerProject is the name of the project at its tracker, if it has one.
	TrackerProject string
	// Path is set by a source that knows the project, and ends all mapping.
	Path string
	// Repository names the repository that the issue belongs to, if any. Such an issue maps by Path or not at all.
	Repository string

	// Priority is 1 for urgent down to 4 for low, and 0 for none.
	Priority  int
	Due       time.Time
	CreatedAt time.Time

	// Blockers has the identifiers of the open issues that block this one.
	Blockers []string
	// Stack is set if the issue need not wait for its Blockers.
	Stack        Stack
	OpenChildren bool

	// Record is what OpenSwarm has stored about the candidate.
	Record Record
}

// Remark is a comment on an issue.
type Remark struct {
	task.Comment
	Files []task.Attachment `json:"files,omitempty"`
	// At is by the source's clock.
	At time.Time `json:"at"`
	// ByBot says that its author is no person. Allowed says that the author's word needs no approval.
	ByBot   bool `json:"byBot,omitempty"`
	Allowed bool `json:"allowed,omitempty"`
}

// HandOver is the latest act by which someone has asked OpenSwarm to take an issue.
type HandOver struct {
	// At is by the source's clock.
	At time.Time
	By string
	// Approves says that the act counts as an approval of the issue as it is now.
	Approves bool
}

// Stack is the work of all of an issue's blockers, in a pull request on which the issue can build.
type Stack struct {
	// Path is the project that has the pull request. An issue of any other project waits.
	Path string
	// Tasks are the ids of the blockers' tasks.
	Tasks []string
}

// Record is OpenSwarm's own history with a candidate. It is zero for a new one.
type Record struct {
	TaskID string
	Status task.Status
	Reason task.Reason
	// RunOpen says that a run has begun and not ended.
	RunOpen bool
	// Claimed says that OpenSwarm started the issue and has not handed it back.
	Claimed bool
	// TakenOver says that a person has become the assignee, or moved it on, since OpenSwarm started it.
	TakenOver bool
	// Revived says that a person has acted at the source since the task ended, so as to have more done.
	Revived bool
}

// Project is a repository that OpenSwarm may work on.
type Project struct {
	Name string
	// Path has no symbolic links, and identifies the project.
	Path string
	// TrackerProject, if set, is the tracker's project whose issues belong here.
	TrackerProject string
}
