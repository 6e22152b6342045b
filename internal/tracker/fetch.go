package tracker

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/openswarm/openswarm/pkg/runner"
)

// snapshot is what one round of requests found.
type snapshot struct {
	// began is a time before the first request.
	began  time.Time
	issues []Issue
	// confirming has the issues that were read by key after their tasks were known to be given up.
	// Only such a read is recent enough to revive a task.
	confirming []string
}

// survey lists the open issues, and reads by key each issue that the list leaves in doubt.
func (s *Syncer) survey(ctx context.Context) ([]runner.Candidate, error) {
	began := time.Now()
	open, err := s.tracker.OpenIssues(ctx)
	if err != nil {
		return nil, err
	}
	open, err = s.withoutOurs(ctx, open)
	if err != nil {
		return nil, err
	}
	listed := indexByKey(open)
	unlisted, confirming, err := s.inDoubt(ctx, listed)
	if err != nil {
		return nil, err
	}
	fresh, err := s.lookUp(ctx, slices.Concat(unlisted, confirming))
	if err != nil {
		return nil, err
	}

	latest := maps.Clone(listed)
	maps.Copy(latest, indexByKey(fresh))
	issues := slices.SortedFunc(maps.Values(latest), func(a, b Issue) int { return a.CreatedAt.Compare(b.CreatedAt) })
	candidates, err := s.takeIn(ctx, snapshot{began: began, issues: issues, confirming: confirming})
	return slices.DeleteFunc(candidates, func(c runner.Candidate) bool {
		_, isListed := listed[c.Key]
		return !isListed && !slices.Contains(unlisted, c.Key)
	}), err
}

// inDoubt returns the keys of two groups of issues. The unlisted have an unfinished task, and are not in the list.
// The confirming were given up, and a person seems to have acted on them since.
func (s *Syncer) inDoubt(
	ctx context.Context, listed map[string]Issue,
) (unlisted, confirming []string, err error) {
	tasks, err := s.store.UnfinishedFrom(ctx, s.Source())
	if err != nil {
		return nil, nil, err
	}
	for i := range tasks {
		key, status := tasks[i].SourceKey, tasks[i].Status
		issue, isListed := listed[key]
		if !status.Ended() && !isListed {
			unlisted = append(unlisted, key)
		}
		if !status.GivenUp() {
			continue
		}
		memory, err := s.store.IssueMemory(ctx, s.Source(), key)
		if err != nil {
			return nil, nil, err
		}
		// An issue that was last seen off the list needs no request: its return will show in the list.
		hasLeft := !isListed && s.tracker.Lists(memory.SeenState)
		if !memory.Touched && (hasLeft || isListed && actedOn(memory, issue)) {
			confirming = append(confirming, key)
		}
	}
	return unlisted, confirming, nil
}

// reread returns a candidate for each key, at the same index.
func (s *Syncer) reread(ctx context.Context, keys []string) ([]runner.Candidate, error) {
	began := time.Now()
	issues, err := s.lookUp(ctx, keys)
	if err != nil {
		return nil, err
	}
	return s.takeIn(ctx, snapshot{began: began, issues: issues})
}

// lookUp returns an issue for each key, at the same index.
// An issue that no longer exists comes back as gone, with nothing but its key.
func (s *Syncer) lookUp(ctx context.Context, keys []string) ([]Issue, error) {
	found, err := s.tracker.Issues(ctx, keys)
	if err != nil {
		return nil, err
	}
	byKey := indexByKey(found)
	issues := make([]Issue, len(keys))
	for i, key := range keys {
		issue, exists := byKey[key]
		if !exists {
			issue = Issue{Key: key, State: StateGone, Progress: runner.Closed}
		}
		issues[i] = issue
	}
	return issues, nil
}

func indexByKey(issues []Issue) map[string]Issue {
	index := make(map[string]Issue, len(issues))
	for _, issue := range issues {
		index[issue.Key] = issue
	}
	return index
}
