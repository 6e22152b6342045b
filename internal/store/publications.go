package store

import (
	"slices"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

// Publication records a task's writes to a code host, each before it is sent. What a crash, a cancel
// or a lost reply leaves there can then be found again.
type Publication struct {
	// Host is the code host's name, and HostTitle what people call it.
	Host      string `json:"host"`
	HostTitle string `json:"hostTitle"`
	// Repository is the repository's name on that host.
	Repository string `json:"repository"`
	// RunID and Tree identify the work that is being published.
	RunID int64  `json:"runId"`
	Tree  string `json:"tree"`
	// Marker is hidden in the pull request's body.
	Marker string `json:"marker"`
	// Pushes were all attempted. Any of them may have landed.
	Pushes []BranchPush `json:"pushes"`
	// Branch is set once a push is known to have landed, and URL once the pull request is known.
	Branch string `json:"branch,omitempty"`
	URL    string `json:"url,omitempty"`

	// AbandonedAt is when the task was last given up, and Report what people have since been told of it.
	AbandonedAt time.Time `json:"abandonedAt,omitzero"`
	Report      string    `json:"report,omitempty"`
}

// BranchPush is a push of a commit to a branch.
type BranchPush struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
}

// AddPush records a push, unless it is recorded already.
func (p *Publication) AddPush(push BranchPush) {
	if !slices.Contains(p.Pushes, push) {
		p.Pushes = append(p.Pushes, push)
	}
}

// PublishedTrees returns the trees that hold none of a task's unpublished work. The last tree of a
// pull request's task is not among them: a merge ends that task in the middle of any repair.
func (t *Task) PublishedTrees() []string {
	trees := []string{t.Progress.BaseTree}
	if t.Source == task.FromPullRequest && t.Progress.RepairedTree != "" {
		return append(trees, t.Progress.RepairedTree)
	}
	if t.Source != task.FromPullRequest && t.Status == task.Succeeded && t.Progress.Tree != "" {
		return append(trees, t.Progress.Tree)
	}
	return trees
}
