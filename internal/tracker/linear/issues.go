package linear

import (
	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/linear"
)

func (flows workflows) issues(found []linear.Issue) []tracker.Issue {
	issues := make([]tracker.Issue, len(found))
	for i := range found {
		issues[i] = flows.issue(found[i])
	}
	return issues
}

func (flows workflows) issue(found linear.Issue) tracker.Issue {
	team := flows[found.TeamID]
	issue := tracker.Issue{
		Key: found.ID, Identifier: found.Identifier, URL: found.URL, Title: found.Title, Body: found.Description,
		Scope: found.TeamID, State: found.State.ID, Progress: flows.progress(found),
		Targets: tracker.Targets{
			Todo: team.todo.ID, InProgress: team.inProgress.ID, InReview: team.review.ID, Done: team.done.ID,
		},
		Project: found.Project, Priority: found.Priority, Due: found.Due,
		CreatedAt: found.CreatedAt, OpenChildren: found.OpenChildren,
	}
	if found.Assigned {
		issue.Assignee = "someone"
	}
	for _, identifier := range found.Blockers {
		issue.Blockers = append(issue.Blockers, tracker.Blocker{Identifier: identifier})
	}
	if found.Archived { // Linear keeps such an issue's state
		issue.State = tracker.StateGone
	}
	for _, label := range found.Labels {
		issue.Labels = append(issue.Labels, tracker.Label{ID: label.ID, Group: label.Group, Names: label.Names()})
	}
	for _, comment := range found.Comments {
		issue.Comments = append(issue.Comments,
			tracker.Comment{ID: comment.ID, Author: tracker.Actor{Name: comment.Author, Role: tracker.Member}, Body: comment.Body})
	}
	return issue
}
