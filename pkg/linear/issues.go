package linear

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// issuesPerPage is as many as Linear's limit on a query's complexity allows.
const issuesPerPage = 50

// Issue is an issue with all of its labels, blockers and comments.
type Issue struct {
	// ID never changes. Identifier, such as "ENG-12", changes with the team.
	ID, Identifier     string
	TeamID             string
	URL                string
	Title, Description string

	State State
	// Archived is true for an issue in the trash, too.
	Archived bool
	// AssigneeID is empty if nobody has the issue.
	AssigneeID string
	// Delegated says that the issue is delegated to the viewer.
	Delegated bool
	// Project is the name of its project, if it has one.
	Project string
	Labels  []Label

	// Priority is 1 for urgent down to 4 for low, and 0 for none.
	Priority int
	// Due is midnight UTC of its due date, if it has one.
	Due       time.Time
	CreatedAt time.Time

	// Blockers are sorted by identifier, and include the closed ones.
	Blockers     []Blocker
	OpenChildren bool
	// Parent is zero for an issue that is no sub-issue.
	Parent Parent
	// Attachments are at most ten, sorted by URL.
	Attachments []Attachment
	// Comments are oldest first. The placeholder with which Linear starts a session's thread is not among them.
	Comments []Comment
	// HasSessions says that one of its threads is the session of some agent.
	HasSessions bool
}

// Blocker is an issue that blocks another.
type Blocker struct {
	ID, Identifier, Title, StateName string
	// Closed is true for an issue that is archived or in the trash, too.
	Closed bool
}

// Parent is the issue of which another is a sub-issue.
type Parent struct {
	ID, Identifier, Title, Description string
}

// Comment is a remark on an issue.
type Comment struct {
	ID     string
	Author Actor
	Body   string
	// EditedAt is zero unless the author has changed Body.
	CreatedAt, EditedAt time.Time
}

// OpenIssues returns the teams' issues that are in an [Unstarted] or [Started]
// state. It returns an error rather than a part of the list.
func (c *Client) OpenIssues(ctx context.Context, teamIDs []string) ([]Issue, error) {
	if len(teamIDs) == 0 {
		return nil, nil
	}
	return c.collect(ctx, func(after string) ([]issueNode, pageInfo, error) {
		reply, err := listOpenIssues(ctx, c.api, teamIDs, issuesPerPage, after)
		return reply.Issues.Nodes, reply.Issues.PageInfo, err
	})
}

// UnplannedIssues returns the teams' issues in a [Triage] or [Backlog] state that are delegated to
// the viewer, or whose description or comments contain its display name after an @, or its profile's URL.
func (c *Client) UnplannedIssues(ctx context.Context, teamIDs []string, viewer Viewer) ([]Issue, error) {
	return c.collect(ctx, func(after string) ([]issueNode, pageInfo, error) {
		reply, err := listUnplannedIssues(ctx, c.api, teamIDs, "@"+viewer.DisplayName, viewer.URL, issuesPerPage, after)
		return reply.Issues.Nodes, reply.Issues.PageInfo, err
	})
}

// Issues returns the issues with the given ids, archived ones too, in no
// particular order. It leaves out those that do not exist.
func (c *Client) Issues(ctx context.Context, ids []string) ([]Issue, error) {
	var issues []Issue
	for batch := range slices.Chunk(ids, issuesPerPage) {
		found, err := c.collect(ctx, func(after string) ([]issueNode, pageInfo, error) {
			reply, err := listIssuesByID(ctx, c.api, batch, len(batch), after)
			return reply.Issues.Nodes, reply.Issues.PageInfo, err
		})
		if err != nil {
			return nil, err
		}
		issues = append(issues, found...)
	}
	return issues, nil
}

func (c *Client) collect(ctx context.Context, fetch fetchPage[issueNode]) ([]Issue, error) {
	nodes, err := allPages(fetch)
	if err != nil {
		return nil, err
	}
	issues := make([]Issue, 0, len(nodes))
	for i := range nodes {
		if err := c.fetchOverflow(ctx, &nodes[i]); isKind(err, NotFound) {
			continue // it was deleted since its page was read
		} else if err != nil {
			return nil, err
		}
		issue, err := nodes[i].issue()
		if err != nil {
			return nil, err
		}
		issues = append(issues, issue)
	}
	return issues, nil
}

// fetchOverflow fetches the rest of each of an issue's lists that did not fit into the issue's page.
func (c *Client) fetchOverflow(ctx context.Context, node *issueNode) (err error) {
	labels, relations, comments := &node.Labels, &node.InverseRelations, &node.Comments
	labels.Nodes, err = remainingPages(labels.Nodes, labels.PageInfo, func(after string) ([]labelNode, pageInfo, error) {
		reply, err := moreLabels(ctx, c.api, node.Id, after)
		return reply.Issue.Labels.Nodes, reply.Issue.Labels.PageInfo, err
	})
	if err != nil {
		return err
	}
	relations.Nodes, err = remainingPages(relations.Nodes, relations.PageInfo,
		func(after string) ([]relationNode, pageInfo, error) {
			reply, err := moreRelations(ctx, c.api, node.Id, after)
			return reply.Issue.InverseRelations.Nodes, reply.Issue.InverseRelations.PageInfo, err
		})
	if err != nil {
		return err
	}
	comments.Nodes, err = remainingPages(comments.Nodes, comments.PageInfo,
		func(after string) ([]commentNode, pageInfo, error) {
			reply, err := moreComments(ctx, c.api, node.Id, after)
			return reply.Issue.Comments.Nodes, reply.Issue.Comments.PageInfo, err
		})
	return err
}

func (n *issueNode) issue() (Issue, error) {
	issue := Issue{
		ID: n.Id, Identifier: n.Identifier, TeamID: n.Team.Id, URL: n.Url, Title: n.Title, Description: n.Description,
		State: n.State.state(), Archived: n.Trashed || !n.ArchivedAt.IsZero(),
		AssigneeID: n.Assignee.Id, Delegated: n.Delegate.IsMe, Project: n.Project.Name,
		Priority: int(n.Priority), CreatedAt: n.CreatedAt,
		Blockers: blockers(n.InverseRelations.Nodes), OpenChildren: len(n.Children.Nodes) > 0,
		Parent: Parent{
			ID: n.Parent.Id, Identifier: n.Parent.Identifier, Title: n.Parent.Title, Description: n.Parent.Description,
		},
		Comments:    oldestFirst(n.Comments.Nodes),
		HasSessions: slices.ContainsFunc(n.Comments.Nodes, func(c commentNode) bool { return c.AgentSession.Id != "" }),
	}
	for _, link := range n.Attachments.Nodes {
		issue.Attachments = append(issue.Attachments, Attachment{IssueID: n.Id, URL: link.Url, Title: link.Title})
	}
	slices.SortFunc(issue.Attachments, func(a, b Attachment) int { return cmp.Compare(a.URL, b.URL) })
	for _, label := range n.Labels.Nodes {
		issue.Labels = append(issue.Labels, Label{ID: label.Id, Name: label.Name, Group: label.Parent.Name})
	}
	if n.DueDate == "" {
		return issue, nil
	}
	var err error
	issue.Due, err = time.Parse(time.DateOnly, n.DueDate)
	if err != nil {
		return Issue{}, &Error{
			Kind: Outage, Message: fmt.Sprintf("%s has the unreadable due date %q", n.Identifier, n.DueDate),
		}
	}
	return issue, nil
}

func blockers(relations []relationNode) []Blocker {
	var found []Blocker
	for _, relation := range relations {
		if relation.Type != "blocks" {
			continue
		}
		other := relation.Issue
		found = append(found, Blocker{
			ID: other.Id, Identifier: other.Identifier, Title: other.Title, StateName: other.State.Name,
			Closed: other.Trashed || !other.ArchivedAt.IsZero() || StateType(other.State.Type).Closed(),
		})
	}
	slices.SortFunc(found, func(a, b Blocker) int { return cmp.Compare(a.Identifier, b.Identifier) })
	return found
}

func oldestFirst(nodes []commentNode) []Comment {
	slices.SortFunc(nodes, func(a, b commentNode) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.Id, b.Id))
	})
	var comments []Comment
	for _, node := range nodes {
		if node.IsArtificialAgentSessionRoot {
			continue
		}
		author := newActor(node.User, node.BotActor, node.ExternalUser.Name)
		comments = append(comments, Comment{
			ID: node.Id, Author: author, Body: node.Body, CreatedAt: node.CreatedAt, EditedAt: node.EditedAt,
		})
	}
	return comments
}

// IssueText returns the title and description of the issue with an identifier such as ENG-12, in any state.
func (c *Client) IssueText(ctx context.Context, identifier string) (title, description string, found bool, err error) {
	reply, err := getIssueText(ctx, c.api, identifier)
	if isKind(err, NotFound) {
		return "", "", false, nil
	}
	return reply.Issue.Title, reply.Issue.Description, err == nil, err
}
