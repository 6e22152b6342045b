package repowork

import (
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/lesson/selection"
)

// lessonsSection returns the part of a prompt that has the task's lessons, or "". named are files that the flow knows of.
func (s *Stage) lessonsSection(ctx context.Context, named []string) (string, error) {
	filesAtHand := func() ([]string, error) {
		files := slices.Concat(named, s.analyst().impactOfText(ctx).Files)
		progress := s.Task.Progress
		if progress.Tree == "" || progress.Tree == progress.BaseTree {
			return files, nil
		}
		changed, err := s.Worktree.ChangedPaths(ctx, progress.BaseTree, progress.Tree)
		return append(files, changed...), err
	}
	chosen, err := selection.ForTask(ctx, s.Engine.Store.Queries, s.Project, &s.Task, filesAtHand)
	if err != nil || len(chosen) == 0 {
		return "", err
	}
	ids := make([]string, len(chosen))
	for i, one := range chosen {
		ids[i] = one.ID()
	}
	s.Log.Printf("Lessons in the prompt: %s\n", strings.Join(ids, ", "))
	return lesson.ForPrompt(chosen), nil
}
