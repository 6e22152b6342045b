package tracker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// actedOn reports whether an issue differs from how we left it, in a way that revives its task.
func actedOn(memory store.IssueMemory, issue Issue) bool {
	return issue.State != memory.SeenState || (memory.Labelled && !issue.HasLabel(runner.LabelStuck))
}

// history is what OpenSwarm knows of an issue, apart from what the tracker says.
type history struct {
	memory store.IssueMemory
	// status is empty if the issue has no task.
	status task.Status
	// unsettled says that a write of ours may have landed after the issue was read,
	// or is yet to. Nothing in the snapshot can then be put down to a person.
	unsettled bool
	// split says that the issue's task has subtasks, whose sub-issues must not hold the task back.
	split bool
}

// takeIn brings the memory of each issue up to date, and returns the issue's candidate at the same index.
// It works in one transaction, so that tasks and effects do not change meanwhile.
func (s *Syncer) takeIn(ctx context.Context, seen snapshot) ([]runner.Candidate, error) {
	candidates := make([]runner.Candidate, len(seen.issues))
	paths := s.projectPaths(ctx, seen.issues)
	err := s.store.Update(ctx, func(tx *store.Tx) error {
		unsettled, err := tx.TasksUnsettledAt(ctx, s.Destination(), seen.began)
		if err != nil {
			return err
		}
		for i, issue := range seen.issues {
			past, err := s.recall(ctx, tx, issue.Key, unsettled)
			if err != nil {
				return err
			}
			if memory := past.remember(issue, slices.Contains(seen.confirming, issue.Key)); memory != past.memory {
				if err := tx.SaveIssueMemory(ctx, memory); err != nil {
					return err
				}
				past.memory = memory
			}
			candidates[i] = s.candidate(issue, past)
			candidates[i].Path = paths[strings.ToLower(issue.Repository)]
			candidates[i].Text.Comments, err = commentsForAgents(ctx, tx, issue)
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return candidates, nil
}

// projectPaths returns [Options.Origins] if any of the issues belongs to a repository.
func (s *Syncer) projectPaths(ctx context.Context, issues []Issue) map[string]string {
	if !slices.ContainsFunc(issues, func(issue Issue) bool { return issue.Repository != "" }) {
		return nil
	}
	return s.origins(ctx)
}

func (s *Syncer) recall(ctx context.Context, tx *store.Tx, key string, unsettledTasks []string) (history, error) {
	its, err := tx.TaskFrom(ctx, s.Source(), key)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return history{}, err
	}
	memory, err := tx.IssueMemory(ctx, s.Source(), key)
	return history{
		memory: memory, status: its.Status, unsettled: slices.Contains(unsettledTasks, its.ID),
		split: its.Split.Commit != "",
	}, err
}

// remember returns the memory as it stands after seeing the issue.
func (h history) remember(issue Issue, confirming bool) store.IssueMemory {
	memory := h.memory
	noteEndorsement(&memory, issue)
	switch {
	case h.unsettled:
	case !h.status.GivenUp():
		memory.SeenState, memory.Labelled = issue.State, memory.Labelled && issue.HasLabel(runner.LabelStuck)
	case confirming && actedOn(memory, issue):
		// A task that ended with its issue closed was never handed back, so it is now.
		memory.Touched, memory.WorkingState = true, ""
	}
	return memory
}

// candidate describes an issue, all but its comments and its path.
func (s *Syncer) candidate(issue Issue, past history) runner.Candidate {
	candidate := runner.Candidate{
		Source: s.Source(), Key: issue.Key, Identifier: issue.Identifier, URL: issue.URL,
		Text:     task.Text{Title: issue.Title, Body: issue.Body},
		Progress: cmp.Or(issue.Progress, runner.NotReady), Assigned: issue.Assignee != "", TrackerProject: issue.Project, Repository: issue.Repository,
		SourceTitle: s.info.Title, RequiredLabel: s.info.Label, RequiredLabelKey: s.info.LabelKey,
		Objection: objectionTo(issue, past.memory, s.info.Label),
		Priority:  issue.Priority, Due: issue.Due, CreatedAt: issue.CreatedAt,
		OpenChildren: issue.OpenChildren && !past.split,
		Record: runner.Record{
			Claimed: past.unsettled || issue.State == past.memory.WorkingState,
			Revived: past.memory.Touched && !past.unsettled,
		},
	}
	for _, blocker := range issue.Blockers {
		if !blocker.Closed {
			candidate.Blockers = append(candidate.Blockers, blocker.Identifier)
		}
	}
	// Our own label must not hold back a task that a person has started again.
	startedAgain := past.memory.Touched || !past.status.GivenUp()
	hideStuck := past.unsettled || (past.memory.Labelled && startedAgain)
	for _, label := range issue.Labels {
		if !hideStuck || !label.IsCalled(runner.LabelStuck) {
			candidate.Labels = append(candidate.Labels, label.Names...)
		}
	}
	return candidate
}

// commentsForAgents returns an issue's comments, without those by outsiders or by OpenSwarm.
// OpenSwarm's comments are recognised by id, since the token's user may well comment too.
func commentsForAgents(ctx context.Context, tx *store.Tx, issue Issue) ([]task.Comment, error) {
	var comments []task.Comment
	for _, comment := range issue.Comments {
		ours, err := tx.IsEffect(ctx, comment.ID)
		if err != nil {
			return nil, err
		}
		if !ours && comment.Author.Role != Outsider {
			comments = append(comments, task.Comment{Author: cmp.Or(comment.Author.Name, "unknown"), Body: comment.Body})
		}
	}
	return comments, nil
}
