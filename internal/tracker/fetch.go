package tracker

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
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

// A full read finds what no list of changes tells, such as an issue that was purged.
// The more issues there are, the rarer it is, so that it keeps to a small part of any rate limit.
const (
	shortestFullInterval = time.Hour
	fullIntervalPerIssue = 4 * time.Second
)

// refresh brings the known issues up to date.
func (s *Syncer) refresh(ctx context.Context) (err error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	last, next := s.known.mark, s.known.mark
	next.began = time.Now().Round(0) // the wall clock counts the time for which a laptop has slept
	keys := s.known.takeDoubtful()
	lister, listsChanges := s.tracker.(ChangeLister)
	fullInterval := max(shortestFullInterval, time.Duration(s.known.count())*fullIntervalPerIssue)
	isFull := !listsChanges || next.began.Sub(last.fullAt).Abs() >= fullInterval
	if isFull {
		last.cursor, next.fullAt = time.Time{}, next.began
	}
	var changes []Change
	if listsChanges {
		changes, next.cursor, err = lister.Changes(ctx, last.cursor)
	}
	switch {
	case err != nil:
	case isFull:
		err = s.survey(ctx, next.began)
	default:
		err = s.catchUp(ctx, append(keys, s.known.affectedBy(changes)...), last.began, next.began)
	}
	if err != nil {
		s.known.doubt(keys...)
		return err
	}
	s.known.mark = next
	return nil
}

// survey lists the open issues, and reads by key each issue that the list leaves in doubt.
func (s *Syncer) survey(ctx context.Context, began time.Time) error {
	open, err := s.tracker.OpenIssues(ctx)
	if err != nil {
		return err
	}
	open, err = s.withoutOurs(ctx, open)
	if err != nil {
		return err
	}
	listed := indexByKey(open)
	unlisted, confirming, err := s.inDoubt(ctx, listed)
	if err != nil {
		return err
	}
	fresh, err := s.lookUp(ctx, slices.Concat(unlisted, confirming))
	if err != nil {
		return err
	}

	latest := maps.Clone(listed)
	maps.Copy(latest, indexByKey(fresh))
	issues := slices.Collect(maps.Values(latest))
	candidates, err := s.takeIn(ctx, snapshot{began: began, issues: issues, confirming: confirming})
	if err != nil {
		return err
	}
	var entries []*entry
	for i, issue := range issues {
		if _, isListed := listed[issue.Key]; isListed || slices.Contains(unlisted, issue.Key) {
			entries = append(entries, newEntry(issue, candidates[i], isListed))
		}
	}
	s.known.replace(entries)
	return nil
}

// catchUp reads the issues with the given keys, and those that we have written to since an earlier read.
func (s *Syncer) catchUp(ctx context.Context, keys []string, since, began time.Time) error {
	written, err := s.writtenSince(ctx, since)
	if err != nil {
		return err
	}
	keys = distinct(append(keys, written...))
	confirming, err := s.keysWhere(ctx, keys, task.Status.GivenUp)
	if err != nil {
		return err
	}
	issues, err := s.lookUpWithParents(ctx, keys)
	if err != nil {
		return err
	}
	candidates, err := s.takeIn(ctx, snapshot{began: began, issues: issues, confirming: confirming})
	if err != nil {
		return err
	}
	entries := make([]*entry, len(issues))
	for i, issue := range issues {
		entries[i] = newEntry(issue, candidates[i], s.isOpen(issue))
	}
	s.known.update(entries, nil)
	return s.forgetClosed(ctx)
}

// isOpen reports whether [Tracker.OpenIssues] would have an issue.
func (s *Syncer) isOpen(issue Issue) bool {
	isHandedOver := !issue.HandOver.At.IsZero() && issue.Progress != runner.Closed
	return issue.Targets.Todo != "" && (s.tracker.Lists(issue.State) || isHandedOver)
}

// writtenSince returns the keys of the issues with a write of ours that had not settled at the given time.
func (s *Syncer) writtenSince(ctx context.Context, since time.Time) ([]string, error) {
	ids, err := s.store.TasksUnsettledAt(ctx, s.Destination(), since)
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, id := range ids {
		t, err := s.store.Task(ctx, id)
		if err != nil {
			return nil, err
		}
		if t.Source == s.Source() {
			keys = append(keys, cmp.Or(t.Conversation.IssueKey, t.SourceKey))
		}
	}
	return keys, nil
}

// lookUpWithParents is [Syncer.lookUp] for the issues and the known parents of those, without our own sub-issues.
func (s *Syncer) lookUpWithParents(ctx context.Context, keys []string) ([]Issue, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	issues, err := s.lookUp(ctx, keys)
	if err != nil {
		return nil, err
	}
	var parentKeys []string
	for _, issue := range issues {
		if s.known.has(issue.Parent.Key) && !slices.Contains(keys, issue.Parent.Key) {
			parentKeys = append(parentKeys, issue.Parent.Key)
		}
	}
	parents, err := s.lookUp(ctx, distinct(parentKeys))
	if err != nil {
		return nil, err
	}
	return s.withoutOurs(ctx, append(issues, parents...))
}

// forgetClosed forgets each issue that is not open, unless its task is unfinished or a hand-over awaits a reply.
func (s *Syncer) forgetClosed(ctx context.Context) error {
	var keys []string
	for _, e := range s.known.where(func(e *entry) bool { return !e.isOpen && !e.awaitsReply() }) {
		keys = append(keys, e.candidate.Key)
	}
	keys, err := s.keysWhere(ctx, keys, func(status task.Status) bool { return status == "" || status.Ended() })
	s.known.update(nil, keys)
	return err
}

// keysWhere returns the keys of the issues whose task has a matching status. That is empty for an issue without one.
func (s *Syncer) keysWhere(ctx context.Context, keys []string, matches func(task.Status) bool) ([]string, error) {
	var found []string
	for _, key := range keys {
		t, err := s.taskOf(ctx, s.store.Queries, key)
		if err != nil {
			return nil, err
		}
		if matches(t.Status) {
			found = append(found, key)
		}
	}
	return found, nil
}

// taskOf returns an issue's task, or the zero task.
func (s *Syncer) taskOf(ctx context.Context, db store.Queries, key string) (store.Task, error) {
	t, err := db.TaskFrom(ctx, s.Source(), key)
	if errors.Is(err, store.ErrNotFound) {
		return store.Task{}, nil
	}
	return t, err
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
