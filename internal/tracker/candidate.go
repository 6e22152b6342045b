package tracker

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// These bound what comes with an issue and is no part of its size, so that nobody can keep an issue out with it.
const (
	maxOutsiderComments = 20
	maxOutsiderBytes    = 10_000
	maxParentBytes      = 50_000
)

// candidate describes an issue, all but its path.
func (s *Syncer) candidate(ctx context.Context, db store.Queries, sight sighting) (runner.Candidate, error) {
	issue, memory := sight.issue, sight.memory
	candidate := runner.Candidate{
		Source: s.Source(), Key: issue.Key, Identifier: issue.Identifier, URL: issue.URL,
		Text:     task.Text{Title: issue.Title, Body: issue.Body, Attachments: issue.Uploads, Background: background(issue)},
		Progress: cmp.Or(issue.Progress, runner.NotReady), Assigned: issue.Assignee != "", Labels: sight.labels(),
		TrackerProject: issue.Project, Repository: issue.Repository,
		SourceTitle: s.info.Title, RequiredLabel: s.info.Label, RequiredLabelKey: s.info.LabelKey,
		Objection: objectionTo(issue, memory, s.info.Label),
		Priority:  issue.Priority, Due: issue.Due, CreatedAt: issue.CreatedAt,
		OpenChildren: issue.OpenChildren && sight.task.Split.Commit == "", // its own subtasks' sub-issues do not hold it
		Record: runner.Record{
			Claimed:   sight.unsettled || issue.State == memory.WorkingState,
			TakenOver: memory.IsTakenOverBy(issue.Assignee),
			Revived:   memory.Touched && !sight.unsettled,
		},
	}
	for _, blocker := range issue.Blockers {
		if !blocker.Closed {
			candidate.Blockers = append(candidate.Blockers, blocker.Identifier)
		}
	}
	if err := addComments(ctx, db, &candidate, issue.Comments); err != nil {
		return candidate, err
	}
	sight.addHandOver(&candidate)
	return candidate, nil
}

// labels returns the names of the issue's labels. Our own must not hold back a task that a person has started again.
func (s sighting) labels() []string {
	startedAgain := s.memory.Touched || !s.task.Status.GivenUp()
	hideStuck := s.unsettled || (s.memory.Labelled && startedAgain)
	var names []string
	for _, label := range s.issue.Labels {
		if !hideStuck || !label.IsCalled(runner.LabelStuck) {
			names = append(names, label.Names...)
		}
	}
	return names
}

// addHandOver lets a hand-over count. Until the issue is next moved, it is due for work in any open state.
func (s sighting) addHandOver(candidate *runner.Candidate) {
	handOver := s.issue.HandOver
	if handOver.At.IsZero() {
		return
	}
	if handOver.Stop && s.task.ID == "" {
		candidate.Objection = task.Reasonf(task.ReasonWithdrawn, "It was stopped. Hand it over again to have it done.")
	}
	isAddedTo := slices.ContainsFunc(candidate.Remarks, func(remark runner.Remark) bool {
		return remark.At.After(handOver.At) && !remark.Allowed && !remark.ByBot
	})
	candidate.HandOver = runner.HandOver{
		At: handOver.At, By: handOver.By.Name,
		Approves: handOver.By.Role == Allowed && !handOver.Stop && !handOver.EditedSince && !isAddedTo,
	}
	if handOver.isFresh() && candidate.Progress != runner.Closed && s.issue.Targets.Todo != "" {
		candidate.Progress = runner.Todo
	}
}

// addComments sorts the comments by who wrote them, and leaves out OpenSwarm's own.
// Those are recognised by id, since the token's user may well comment too.
func addComments(ctx context.Context, db store.Queries, candidate *runner.Candidate, comments []Comment) error {
	var byOutsiders []Comment
	for _, comment := range comments {
		ours, err := db.IsEffect(ctx, comment.ID)
		switch role := comment.Author.Role; {
		case err != nil:
			return err
		case ours, role == Self:
		case role == Outsider:
			byOutsiders = append(byOutsiders, comment)
		default:
			candidate.Remarks = append(candidate.Remarks, runner.Remark{
				Comment: comment.forTask(), Files: comment.Uploads, At: comment.CreatedAt,
				ByBot: role == Bot, Allowed: role == Allowed,
			})
		}
	}
	outsiders := &candidate.Text.Outsiders
	for _, comment := range byOutsiders[max(len(byOutsiders)-maxOutsiderComments, 0):] {
		comment.Body = flow.Clip(comment.Body, maxOutsiderBytes)
		outsiders.Comments = append(outsiders.Comments, comment.forTask())
		outsiders.Attachments = append(outsiders.Attachments, comment.Uploads...)
	}
	return nil
}

func (c Comment) forTask() task.Comment {
	return task.Comment{Author: cmp.Or(c.Author.Name, "unknown"), Body: c.Body, Key: c.ID}
}

// background leaves out the labels that are meant for OpenSwarm, which tell an agent nothing.
func background(issue Issue) task.Background {
	parent := issue.Parent
	around := task.Background{
		Parent: task.Relative{
			Identifier: parent.Identifier, Title: parent.Title, Body: flow.Clip(parent.Body, maxParentBytes),
			Attachments: parent.Uploads,
		},
		Links: issue.Links,
	}
	for _, blocker := range issue.Blockers {
		around.Blockers = append(around.Blockers,
			task.Relative{Identifier: blocker.Identifier, Title: blocker.Title, State: blocker.State})
	}
	for _, label := range issue.Labels {
		name := label.Names[len(label.Names)-1]
		group, _, _ := strings.Cut(strings.ToLower(name), ":")
		if !slices.Contains([]string{"swarm", "swarm-status", "repo", "workflow"}, group) {
			around.Labels = append(around.Labels, name)
		}
	}
	return around
}
