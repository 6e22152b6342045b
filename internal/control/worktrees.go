package control

import (
	"context"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

// Worktree is a task's checkout on disk.
type Worktree struct {
	Task task.Task `json:"task"`
	Dir  string    `json:"dir"`
	// Unpublished says that it has work that is on no branch. Removal keeps that as a snapshot.
	Unpublished bool `json:"unpublished"`
	// RemovalAt is zero while its task needs it.
	RemovalAt time.Time `json:"removalAt,omitzero"`
}

// Worktrees returns those that exist, newest first.
func (s *Service) Worktrees(ctx context.Context) ([]Worktree, error) {
	tasks, err := s.store.TasksWithWorktrees(ctx)
	if err != nil {
		return nil, err
	}
	worktrees, git, retention := []Worktree{}, s.Workspaces(), s.config().Retention.WorktreeDays.Days()
	for _, t := range tasks {
		worktree := git.Worktree(t.ID, t.Path)
		if !worktree.HasFiles() {
			continue
		}
		removal, err := s.store.Removal(ctx, t.ID)
		if err != nil {
			return nil, err
		}
		changed := t.Progress.Tree != "" && t.Progress.Tree != t.Progress.BaseTree
		published := t.Status == task.Succeeded || (t.Source == task.FromPullRequest && !t.Progress.RepairDue)
		worktrees = append(worktrees, Worktree{Task: s.view(t), Dir: worktree.Dir, Unpublished: changed && !published, RemovalAt: removal.DueAt(retention)})
	}
	return worktrees, nil
}

// RemoveWorktree has the daemon remove that of an ended task.
func (s *Service) RemoveWorktree(ctx context.Context, id string) (task.Task, error) {
	return public(s.engine.RemoveWorktree(ctx, id))
}
