package store

import (
	"context"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// Split is the state of a task that has subtasks. It is zero for any other task.
type Split struct {
	// Commit and Tree are the tip of the branch that the subtasks share.
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
	// Then is the stage at which the task's flow goes on after the subtasks.
	Then string `json:"then"`
	// Combined says that the task's worktree has the work of all its subtasks.
	Combined bool `json:"combined,omitempty"`
}

// Pending reports whether the task has subtasks whose work it is yet to take over.
func (s Split) Pending() bool { return s.Commit != "" && !s.Combined }

// Part is what a subtask keeps. Any other task has at most Unmerged and Conflict, after a force-push of its base.
type Part struct {
	// Origin is the parent's source.
	Origin task.Source `json:"origin"`
	// After has the subtasks that must succeed first.
	After []string `json:"after,omitempty"`
	// Unmerged is work that has passed its gates, but must move onto another base.
	Unmerged string `json:"unmerged,omitempty"`
	// Conflict is the last conflict that was left in the task's files.
	Conflict *Conflict `json:"conflict,omitempty"`
	// Summary is the subtask's account of its finished work.
	Summary string `json:"summary,omitempty"`
}

// Conflict is a merge that has left markers, with the git objects by which the markers are recognised.
type Conflict struct {
	flow.Merge
	Work     string `json:"work"`
	Others   string `json:"others"`
	Ancestor string `json:"ancestor"`
}

// Origin is the task's source or, for a subtask, its parent's.
func (t *Task) Origin() task.Source {
	if t.Parent != "" {
		return t.Part.Origin
	}
	return t.Source
}

// Subtasks returns a task's subtasks, each after the subtasks that it depends on.
func (q Queries) Subtasks(ctx context.Context, parentID string) ([]Task, error) {
	return All(ctx, q, taskColumns, selectTasks+`WHERE parent = $1 ORDER BY number`, parentID)
}
