package stack

import (
	"context"
	"errors"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
)

// OfIssue returns what an issue's open blockers offer to build on. It is zero if the issue must wait for them.
func OfIssue(ctx context.Context, db store.Queries, cfg *config.Config, issue *runner.Candidate) (runner.Stack, error) {
	if len(issue.Blockers) == 0 {
		return runner.Stack{}, nil
	}
	existing, err := db.TaskFrom(ctx, issue.Source, issue.Key)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return runner.Stack{}, err
	}
	var stacked store.Task
	for _, identifier := range issue.Blockers {
		blocker, err := db.Task(ctx, identifier)
		if sentBack := blocker.Conversation.IssueKey; sentBack != "" {
			blocker, err = db.TaskFrom(ctx, blocker.Source, sentBack)
		}
		if errors.Is(err, store.ErrNotFound) {
			return runner.Stack{}, nil
		}
		if err != nil {
			return runner.Stack{}, err
		}
		pull, err := storedCarrier(ctx, db, &blocker)
		// An issue stays open for a moment after the merge, which must not stop a task that has built on its work.
		hasJustLanded := pull.State == prstate.Merged && slices.Contains(existing.Options.After, blocker.ID)
		if err != nil || blocker.Source != issue.Source || (pull.State != prstate.Open && !hasJustLanded) {
			return runner.Stack{}, err
		}
		stacked.Path, stacked.Options.After = blocker.Path, append(stacked.Options.After, blocker.ID)
	}
	standing, err := Of(ctx, db, cfg.ProjectAt(stacked.Path), &stacked)
	if err != nil || standing.Hold.Code != "" {
		return runner.Stack{}, err
	}
	return runner.Stack{Path: stacked.Path, Tasks: stacked.Options.After}, nil
}
