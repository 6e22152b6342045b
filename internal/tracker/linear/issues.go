package linear

import (
	"context"

	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

// converter turns Linear's issues into the tracker's.
type converter struct {
	flows    workflows
	roles    roles
	isUpload func(link string) bool
	// mention and timelines are nil without an app. Only the issues that may have been handed to it have a timeline.
	mention   *mentionPattern
	timelines map[string]linear.Timeline
}

// convert returns an issue for each that was found, and reads whatever else that takes.
func (t *Tracker) convert(ctx context.Context, found []linear.Issue) ([]tracker.Issue, error) {
	flows, err := t.workflowsFor(ctx, found)
	if err != nil {
		return nil, err
	}
	trust, err := t.roles(ctx)
	if err != nil {
		return nil, err
	}
	c := converter{flows: flows, roles: trust, isUpload: t.client.IsUpload}
	if t.HasOwnUser() {
		c.mention, c.timelines, err = t.readTimelines(ctx, found)
		if err != nil {
			return nil, err
		}
	}
	issues := make([]tracker.Issue, len(found))
	for i := range found {
		issues[i] = c.issue(found[i])
	}
	return issues, nil
}

func (c converter) issue(found linear.Issue) tracker.Issue {
	team := c.flows[found.TeamID]
	issue := tracker.Issue{
		Key: found.ID, Identifier: found.Identifier, URL: found.URL, Title: found.Title,
		Scope: found.TeamID, State: found.State.ID, Progress: c.flows.progress(found),
		Targets: tracker.Targets{
			Todo: team.todo.ID, InProgress: team.inProgress.ID, InReview: team.review.ID, Done: team.done.ID,
		},
		Assignee: found.AssigneeID, Project: found.Project, Priority: found.Priority, Due: found.Due,
		CreatedAt: found.CreatedAt, OpenChildren: found.OpenChildren,
		Parent: tracker.Parent{Key: found.Parent.ID, Identifier: found.Parent.Identifier, Title: found.Parent.Title},
	}
	issue.Body, issue.Uploads = extractUploads(found.Description, c.isUpload)
	issue.Parent.Body, issue.Parent.Uploads = extractUploads(found.Parent.Description, c.isUpload)
	if found.Archived { // Linear keeps such an issue's state
		issue.State = tracker.StateGone
	}
	for _, blocker := range found.Blockers {
		issue.Blockers = append(issue.Blockers, tracker.Blocker{
			Key: blocker.ID, Identifier: blocker.Identifier, Title: blocker.Title,
			State: blocker.StateName, Closed: blocker.Closed,
		})
	}
	for _, label := range found.Labels {
		issue.Labels = append(issue.Labels, tracker.Label{ID: label.ID, Group: label.Group, Names: label.Names()})
	}
	for _, attachment := range found.Attachments {
		link, _ := extractUploads(attachment.URL, c.isUpload)
		issue.Links = append(issue.Links, task.Link{Title: attachment.Title, URL: link})
	}
	timeline, involved := c.timelines[found.ID]
	if involved {
		issue.Delegated, issue.HandOver = found.Delegated, c.handOver(found, timeline)
	}
	for _, comment := range withPrompts(found.Comments, timeline.Sessions) {
		issue.Comments = append(issue.Comments, c.comment(comment))
	}
	return issue
}

func (c converter) comment(found linear.Comment) tracker.Comment {
	comment := tracker.Comment{ID: found.ID, Author: c.roles.author(found.Author), CreatedAt: found.CreatedAt}
	comment.Body, comment.Uploads = extractUploads(found.Body, c.isUpload)
	return comment
}
