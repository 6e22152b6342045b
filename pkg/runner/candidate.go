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

// Source supplies candidates: Linear, or the built-in backlog.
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
	// Key never changes. Identifier is what people call it, such as "ENG-12".
	Key, Identifier string
	URL             string
	Text            task.Text

	Progress Progress
	Assigned bool
	Labels   []string
	// RequiredLabel, if set, must be among Labels.
	RequiredLabel string
	// LinearProject is the name of the project in Linear, if it has one.
	LinearProject string
	// Path is set by a source that knows the repository, and ends all mapping.
	Path string

	// Priority is 1 for urgent down to 4 for low, and 0 for none.
	Priority  int
	Due       time.Time
	CreatedAt time.Time

	// Blockers has the identifiers of the open issues that block this one.
	Blockers     []string
	OpenChildren bool

	// Record is what OpenSwarm has stored about the candidate.
	Record Record
}

// Record is OpenSwarm's own history with a candidate. It is zero for a new one.
type Record struct {
	Status task.Status
	Reason task.Reason
	// RunOpen says that a run has begun and not ended.
	RunOpen bool
	// Claimed says that OpenSwarm started the issue and has not handed it back.
	Claimed bool
	// Revived says that a person has acted at the source since it was given up.
	Revived bool
}

// Project is a repository that OpenSwarm may work on.
type Project struct {
	Name string
	// Path has no symbolic links, and identifies the project.
	Path string
	// LinearProject, if set, is the Linear project whose issues belong here.
	LinearProject string
}
