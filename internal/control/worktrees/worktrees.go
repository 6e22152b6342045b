package worktrees

import (
	"context"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

// inspectionTimeout bounds a look at a worktree, in which an agent may be making a pipe just then.
const inspectionTimeout = 20 * time.Second

// Worktree is a task's checkout on disk.
type Worktree struct {
	Task task.Task `json:"task"`
	Dir  string    `json:"dir"`
	// Unpublished says that the worktree has files or commits that are nowhere else, or that it cannot be read.
	Unpublished bool `json:"unpublished"`
	// RemovalAt is zero while the task needs the worktree.
	RemovalAt time.Time `json:"removalAt,omitzero"`
	// RemovalFailure says why the last try to remove it has failed.
	RemovalFailure string `json:"removalFailure,omitempty"`
}

// Worktrees returns the worktrees that exist, newest first.
func (s Service) Worktrees(ctx context.Context) ([]Worktree, error) {
	tasks, err := s.core.Store().TasksWithWorktrees(ctx)
	if err != nil {
		return nil, err
	}
	worktrees, git, retention := []Worktree{}, s.core.Workspaces(), s.core.Config().Retention.WorktreeDays.Days()
	for _, t := range tasks {
		worktree := git.WorktreeUntil(t.ID, t.Path, t.Options.Replay.Base)
		if !worktree.HasFiles() {
			continue
		}
		removal, err := s.core.Store().Removal(ctx, t.ID)
		if err != nil {
			return nil, err
		}
		worktrees = append(worktrees, Worktree{
			Task: s.core.View(t), Dir: worktree.Dir,
			Unpublished: hasUnpublished(ctx, &t, worktree), RemovalAt: removal.DueAt(retention),
			RemovalFailure: removal.Failure,
		})
	}
	return worktrees, nil
}

// hasUnpublished reports whether a worktree has unpublished work, or cannot be read.
// It trusts the last stage's record that there is such work, but otherwise inspects the worktree.
func hasUnpublished(ctx context.Context, t *store.Task, worktree *workspace.Worktree) bool {
	if t.Progress.Tree != "" && !slices.Contains(t.PublishedTrees(), t.Progress.Tree) {
		return true
	}
	work, err := findUnpublished(ctx, t, worktree)
	return err != nil || !work.IsEmpty()
}

func findUnpublished(
	ctx context.Context, t *store.Task, worktree *workspace.Worktree,
) (workspace.UnpublishedWork, error) {
	if t.Progress.BaseCommit == "" || !worktree.HasFiles() {
		return workspace.UnpublishedWork{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, inspectionTimeout)
	defer cancel()
	return worktree.FindUnpublished(ctx, t.PublishedTrees())
}

// WorktreeContents is a worktree with what only it holds.
type WorktreeContents struct {
	Task task.Task
	Dir  string
	Work workspace.UnpublishedWork
}

// WorktreeContents reads a task's worktree as it is now. The Work is empty if the task has none.
func (s Service) WorktreeContents(ctx context.Context, id string) (WorktreeContents, error) {
	t, err := s.core.Find(ctx, id)
	if err != nil {
		return WorktreeContents{}, err
	}
	worktree := s.core.WorktreeOf(t)
	work, err := findUnpublished(ctx, &t, worktree)
	return WorktreeContents{Task: s.core.View(t), Dir: worktree.Dir, Work: work}, err
}

// RemoveWorktree asks the daemon to remove an ended task's worktree, after saving its unpublished work.
func (s Service) RemoveWorktree(ctx context.Context, id string) (task.Task, error) {
	return control.PublicTask(s.core.Engine().RemoveWorktree(ctx, id))
}
