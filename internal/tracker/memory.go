package tracker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/linear"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// stateGone is remembered for an issue that is archived or deleted. Such an issue
// keeps its state in Linear, and restoring it has to count as a change.
const stateGone = "gone"

func stateOf(issue linear.Issue) string {
	if issue.Archived {
		return stateGone
	}
	return issue.State.ID
}

func isStuck(label linear.Label) bool { return strings.EqualFold(label.Name, runner.LabelStuck) }

func hasStuck(issue linear.Issue) bool { return slices.ContainsFunc(issue.Labels, isStuck) }

// actedOn reports whether an issue differs from how we left it, in a way that revives its task.
func actedOn(memory store.LinearIssue, issue linear.Issue) bool {
	return stateOf(issue) != memory.SeenState || (memory.Labelled && !hasStuck(issue))
}

// history is what OpenSwarm knows of an issue, apart from what Linear says.
type history struct {
	memory store.LinearIssue
	// status is empty if the issue has no task.
	status task.Status
	// unsettled says that a write of ours may have landed after the issue was read,
	// or is yet to. Nothing in the snapshot can then be put down to a person.
	unsettled bool
	// split says that it has subtasks, whose sub-issues must not hold it back.
	split bool
}

// takeIn brings the memory of each issue up to date, and returns its candidate
// at the same index. One transaction keeps tasks and effects still meanwhile.
func (t *Tracker) takeIn(ctx context.Context, seen snapshot) ([]runner.Candidate, error) {
	candidates := make([]runner.Candidate, len(seen.issues))
	err := t.store.Update(ctx, func(tx *store.Tx) error {
		unsettled, err := tx.TasksUnsettledAt(ctx, store.Linear, seen.began)
		if err != nil {
			return err
		}
		for i, issue := range seen.issues {
			past, err := recall(ctx, tx, issue.ID, unsettled)
			if err != nil {
				return err
			}
			if memory := past.remember(issue, slices.Contains(seen.confirming, issue.ID)); memory != past.memory {
				if err := tx.SaveLinearIssue(ctx, memory); err != nil {
					return err
				}
				past.memory = memory
			}
			candidates[i] = t.candidate(issue, seen.flows.progress(issue), past)
			if candidates[i].Text.Comments, err = othersComments(ctx, tx, issue); err != nil {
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

func recall(ctx context.Context, tx *store.Tx, issueID string, unsettledTasks []string) (history, error) {
	its, err := tx.TaskFrom(ctx, task.FromLinear, issueID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return history{}, err
	}
	memory, err := tx.LinearIssue(ctx, issueID)
	return history{memory: memory, status: its.Status, unsettled: slices.Contains(unsettledTasks, its.ID), split: its.Split.Commit != ""}, err
}

// remember returns the memory as it stands after seeing the issue.
func (h history) remember(issue linear.Issue, confirming bool) store.LinearIssue {
	memory := h.memory
	switch {
	case h.unsettled:
	case !h.status.GivenUp():
		memory.SeenState, memory.Labelled = stateOf(issue), memory.Labelled && hasStuck(issue)
	case confirming && actedOn(memory, issue):
		// A task that ended with its issue closed was never handed back, so it is now.
		memory.Touched, memory.WorkingState = true, ""
	}
	return memory
}

// candidate describes an issue, all but its comments.
func (t *Tracker) candidate(issue linear.Issue, progress runner.Progress, past history) runner.Candidate {
	candidate := runner.Candidate{
		Source: task.FromLinear, Key: issue.ID, Identifier: issue.Identifier, URL: issue.URL,
		Text:     task.Text{Title: issue.Title, Body: issue.Description},
		Progress: progress, Assigned: issue.Assigned, RequiredLabel: t.cfg.Label, LinearProject: issue.Project,
		Priority: issue.Priority, Due: issue.Due, CreatedAt: issue.CreatedAt,
		Blockers: issue.Blockers, OpenChildren: issue.OpenChildren && !past.split,
		Record: runner.Record{
			Claimed: past.unsettled || stateOf(issue) == past.memory.WorkingState,
			Revived: past.memory.Touched && !past.unsettled,
		},
	}
	// Our own label must not hold back a task that a person has started again.
	startedAgain := past.memory.Touched || !past.status.GivenUp()
	hideStuck := past.unsettled || (past.memory.Labelled && startedAgain)
	for _, label := range issue.Labels {
		if !hideStuck || !isStuck(label) {
			candidate.Labels = append(candidate.Labels, label.Name)
		}
	}
	return candidate
}

// othersComments leaves out the comments that OpenSwarm wrote. They are known by
// id, since the API key's user may well comment too.
func othersComments(ctx context.Context, tx *store.Tx, issue linear.Issue) ([]task.Comment, error) {
	var comments []task.Comment
	for _, comment := range issue.Comments {
		ours, err := tx.IsEffect(ctx, comment.ID)
		if err != nil {
			return nil, err
		}
		if !ours {
			comments = append(comments, task.Comment{Author: cmp.Or(comment.Author, "unknown"), Body: comment.Body})
		}
	}
	return comments, nil
}
