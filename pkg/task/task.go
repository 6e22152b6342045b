// Package task is the vocabulary that the rest of OpenSwarm shares: tasks,
// their statuses, the reasons for those statuses, and events.
package task

import (
	"time"
)

// Status says where a task stands.
type Status string

// The statuses of a task. Every one but Running and Succeeded comes with a [Reason].
const (
	AwaitingApproval Status = "awaiting_approval" // until a person approves or rejects it
	Queued           Status = "queued"            // until a slot or a limit frees
	Running          Status = "running"
	Waiting          Status = "waiting"     // for a backoff, a provider, an outage, a blocker or subtasks
	NeedsInput       Status = "needs_input" // until a person resumes it
	Succeeded        Status = "succeeded"
	Failed           Status = "failed"    // given up by OpenSwarm
	Rejected         Status = "rejected"  // given up by a person before it ran
	Cancelled        Status = "cancelled" // given up by a person later
)

// GivenUp reports whether only a person's act can start the task again.
func (s Status) GivenUp() bool { return s == Failed || s == Rejected || s == Cancelled }

// Predicate completes a sentence about a task with this status, as in "T2 needs input".
func (s Status) Predicate() string {
	switch s {
	case AwaitingApproval:
		return "awaits approval"
	case NeedsInput:
		return "needs input"
	case Succeeded, Failed:
		return "has " + string(s)
	case Rejected, Cancelled:
		return "was " + string(s)
	default:
		return "is " + string(s)
	}
}

// Ended reports whether the task has succeeded or was given up.
func (s Status) Ended() bool { return s == Succeeded || s.GivenUp() }

// Source names where a task came from: a built-in source, or the name of a tracker.
type Source string

// The built-in sources.
const (
	FromBacklog  Source = "backlog"
	FromSchedule Source = "schedule"
	FromRun      Source = "run"   // the command `run`
	FromOrder    Source = "order" // a person's direct order to the daemon
	// FromPullRequest is a task that repairs a pull request, for as long as that is open.
	FromPullRequest Source = "pull_request"
	FromPlan        Source = "plan" // a subtask
	// FromOperation is a squad's operation. Its Project is the squad, and it has no Path.
	FromOperation Source = "operation"
	// FromEval is a replay of a past change, which only measures its agents.
	FromEval Source = "eval"
)

// IsTracker reports whether s names a tracker, as any source does that is not built in.
func (s Source) IsTracker() bool {
	switch s {
	case "", FromBacklog, FromSchedule, FromRun, FromOrder, FromPullRequest, FromPlan, FromOperation, FromEval:
		return false
	default:
		return true
	}
}

// Task is something to get done. Its JSON form is what commands print.
type Task struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Status Status `json:"status"`
	Reason

	Source Source `json:"source"`
	// Parent is the task of which this is a subtask, if any.
	Parent string `json:"parent,omitempty"`
	// URL is the task's page at its source, if it has one.
	URL string `json:"url,omitempty"`
	// Project is the name of the repository at Path.
	Project string `json:"project"`
	Path    string `json:"path"`

	// Workflow is the id of the workflow that the task follows. It is empty for the pair pipeline.
	Workflow string `json:"workflow,omitempty"`
	// Stage is the stage in progress, or the one at which the run will go on.
	Stage string `json:"stage,omitempty"`
	// Question counts how often the task has stopped for input, and so names the latest stop.
	Question int `json:"question,omitempty"`
	// Attempts counts the runs that the work itself has failed since the last retry.
	Attempts int `json:"attempts"`

	// Branch and PullRequestURL are empty until the task has published.
	Branch         string `json:"branch"`
	PullRequestURL string `json:"pullRequestUrl,omitempty"`
	// Checks say how the work stood with each gate when the last run ended.
	Checks []Check `json:"checks,omitempty"`

	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// Check is the standing of a task's work with one gate, such as its tests.
type Check struct {
	Gate string `json:"gate"`
	// Passed is false for a gate that was off, too.
	Passed bool   `json:"passed"`
	Detail string `json:"detail"`
}
