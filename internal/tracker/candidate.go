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
	isMovedOn := !sight.unsettled && memory.WorkingState != "" && issue.State != memory.WorkingState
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
			TakenOver: memory.IsTakenOverBy(issue.Assignee) || isMovedOn,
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
		if group := label.group(); !slices.Contains(routingGroups, group) && !slices.Contains(ownGroups, group) {
			around.Labels = append(around.Labels, label.fullName())
		}
	}
	return around
}

// The groups of the labels that choose an issue's repository or workflow, and of those that tell how it stands with us.
var (
	routingGroups = []string{"repo", "workflow"}
	ownGroups     = []string{"swarm", "swarm-status"}
)

// fullName returns "group:name" if the label has a group.
func (l Label) fullName() string {
	if i := slices.IndexFunc(l.Names, func(name string) bool { return strings.Contains(name, ":") }); i >= 0 {
		return l.Names[i]
	}
	return cmp.Or(l.Names...)
}

// group returns the label's group in lower case, or its name if it has no group.
func (l Label) group() string {
	group, _, _ := strings.Cut(strings.ToLower(l.fullName()), ":")
	return group
}
