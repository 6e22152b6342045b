package flow

import "github.com/openswarm/openswarm/pkg/task"

// FollowUp is what a task goes on from.
type FollowUp struct {
	// Earlier has the texts of the tasks that came before, oldest first.
	Earlier []task.Text
	// WasDeclined says that their pull request was closed without a merge, so that the base lacks their work.
	WasDeclined bool
	// WasSentBack says that the task has the same issue as the one before it, with the comments that have come since.
	WasSentBack bool
}

// RelatedWork is a pull request, or a task that is on its way to one.
type RelatedWork struct {
	// Name is a pull request's #number, or a task's id.
	Name string
	// URL is empty for a task.
	URL   string
	State WorkState
	// Title and Body are outside text.
	Title, Body string
	// Files are some of the paths that it changes, if they are known.
	Files []string
}

// WorkState says how far a [RelatedWork] has come. It completes "which is".
type WorkState string

// The states of related work.
const (
	WorkUnderWay WorkState = "under way"
	WorkOpen     WorkState = "open"
	WorkMerged   WorkState = "merged"
	WorkDeclined WorkState = "closed without a merge"
)
