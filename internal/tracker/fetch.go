package tracker

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/openswarm/openswarm/pkg/linear"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// snapshot is what one round of requests found.
type snapshot struct {
	// began is from before the first request.
	began  time.Time
	flows  workflows
	issues []linear.Issue
	// confirming has the issues that were read by id after their tasks were known to
	// be given up. Only such a read is recent enough to revive one.
	confirming []string
}

// survey lists the open issues, and reads by id those that the list leaves in doubt.
func (t *Tracker) survey(ctx context.Context) ([]runner.Candidate, error) {
	began := time.Now()
	flows, err := t.refreshWorkflows(ctx)
	if err != nil {
		return nil, err
	}
	open, err := t.client.OpenIssues(ctx, slices.Sorted(maps.Keys(flows)))
	if err != nil {
		return nil, err
	}
	if open, err = t.withoutOurs(ctx, open); err != nil {
		return nil, err
	}
	listed := indexByID(open)
	unlisted, confirming, err := t.inDoubt(ctx, flows, listed)
	if err != nil {
		return nil, err
	}
	fresh, err := t.lookUp(ctx, slices.Concat(unlisted, confirming))
	if err != nil {
		return nil, err
	}

	latest := maps.Clone(listed)
	maps.Copy(latest, indexByID(fresh))
	issues := slices.SortedFunc(maps.Values(latest), func(a, b linear.Issue) int { return a.CreatedAt.Compare(b.CreatedAt) })
	candidates, err := t.takeIn(ctx, snapshot{began: began, flows: flows, issues: issues, confirming: confirming})
	return slices.DeleteFunc(candidates, func(c runner.Candidate) bool {
		_, isListed := listed[c.Key]
		return !isListed && !slices.Contains(unlisted, c.Key)
	}), err
}

// inDoubt returns the ids of the issues that have an unfinished task and are not
// listed, and of those that a person seems to have acted on since they were given up.
func (t *Tracker) inDoubt(ctx context.Context, flows workflows, listed map[string]linear.Issue) (unlisted, confirming []string, err error) {
	tasks, err := t.store.UnfinishedFrom(ctx, task.FromLinear)
	if err != nil {
		return nil, nil, err
	}
	for i := range tasks {
		id, status := tasks[i].SourceKey, tasks[i].Status
		issue, isListed := listed[id]
		if !status.Ended() && !isListed {
			unlisted = append(unlisted, id)
		}
		if !status.GivenUp() {
			continue
		}
		memory, err := t.store.LinearIssue(ctx, id)
		if err != nil {
			return nil, nil, err
		}
		// One that was last seen off the list needs no request: its return will show.
		hasLeft := !isListed && flows.lists(memory.SeenState)
		if !memory.Touched && (hasLeft || isListed && actedOn(memory, issue)) {
			confirming = append(confirming, id)
		}
	}
	return unlisted, confirming, nil
}

// reread returns a candidate for each id, at the same index.
func (t *Tracker) reread(ctx context.Context, ids []string) ([]runner.Candidate, error) {
	began := time.Now()
	flows, err := t.workflows(ctx)
	if err != nil {
		return nil, err
	}
	issues, err := t.lookUp(ctx, ids)
	if err != nil {
		return nil, err
	}
	return t.takeIn(ctx, snapshot{began: began, flows: flows, issues: issues})
}

// lookUp returns an issue for each id, at the same index. One that no longer
// exists comes back as archived, with nothing but its id.
func (t *Tracker) lookUp(ctx context.Context, ids []string) ([]linear.Issue, error) {
	found, err := t.client.Issues(ctx, ids)
	if err != nil {
		return nil, err
	}
	byID := indexByID(found)
	issues := make([]linear.Issue, len(ids))
	for i, id := range ids {
		var exists bool
		if issues[i], exists = byID[id]; !exists {
			issues[i] = linear.Issue{ID: id, Archived: true}
		}
	}
	return issues, nil
}

func indexByID(issues []linear.Issue) map[string]linear.Issue {
	index := make(map[string]linear.Issue, len(issues))
	for _, issue := range issues {
		index[issue.ID] = issue
	}
	return index
}
