package scheduler

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/stack"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// holdOnNewWork returns why other tasks' work, or too many open pull requests, keep t from beginning a run.
func (a *admission) holdOnNewWork(ctx context.Context, t *store.Task, project config.Project) (task.Reason, error) {
	if t.Progress.RunID != 0 || t.Parent != "" {
		return task.Reason{}, nil
	}
	standing, err := stack.Of(ctx, a.tx.Queries, project, t)
	if err != nil || standing.Hold.Code != "" {
		return standing.Hold, err
	}
	limit := int(project.PullRequest.MaxOpen)
	if t.Path == "" || t.PullRequestURL != "" || isOrderedNow(t) || a.watchedPulls < limit {
		return task.Reason{}, nil
	}
	open, err := a.openPullsIn(ctx, t.Path)
	if err != nil || open < limit {
		return task.Reason{}, err
	}
	reason := task.Reasonf(task.ReasonOpenPulls,
		"%s has as many of OpenSwarm's pull requests open as its pullRequest.maxOpen allows (%d). "+
			"It starts once one is merged or closed.", t.Project, limit)
	return reason.Offering(task.ListPulls.To("see them", "")), nil
}

// openPullsIn counts our open pull requests in the project at path. It reads them at most once in a round.
func (a *admission) openPullsIn(ctx context.Context, path string) (int, error) {
	if a.ownPulls == nil {
		pulls, err := ownOpenPulls(ctx, a.tx.Queries)
		if err != nil {
			return 0, err
		}
		a.ownPulls = map[string]int{}
		for _, pull := range pulls {
			a.ownPulls[pull.Path]++
		}
	}
	return a.ownPulls[path], nil
}

// ownOpenPulls returns the open pull requests that OpenSwarm has opened.
func ownOpenPulls(ctx context.Context, db store.Queries) ([]prstate.Pull, error) {
	pulls, err := db.OpenPulls(ctx)
	return slices.DeleteFunc(pulls, func(pull prstate.Pull) bool { return pull.OpenedBy == "" }), err
}
