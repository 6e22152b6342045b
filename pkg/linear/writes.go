package linear

import (
	"cmp"
	"context"
)

// Move puts an issue into one of its team's states.
func (c *Client) Move(ctx context.Context, issueID, stateID string) error {
	reply, err := moveIssue(ctx, c.api, issueID, stateID)
	return confirmed(reply.IssueUpdate.Success, err)
}

// NewComment is a comment to write.
type NewComment struct {
	// ID is a version 4 UUID of the caller's choosing.
	ID      string
	IssueID string
	// Body is Markdown.
	Body string
}

// AddComment writes a comment, unless one with its ID exists. It is safe to repeat.
func (c *Client) AddComment(ctx context.Context, comment NewComment) error {
	reply, err := createComment(ctx, c.api, comment.ID, comment.IssueID, comment.Body)
	if !isKind(err, Refused) {
		return confirmed(reply.CommentCreate.Success, err)
	}
	// Linear refuses a repeat as it does any other invalid input.
	found, lookupErr := findComment(ctx, c.api, comment.ID)
	if lookupErr != nil || len(found.Comments.Nodes) > 0 {
		return lookupErr
	}
	return err
}

// NewSubIssue is an issue to create under another.
type NewSubIssue struct {
	// ID is a version 4 UUID of the caller's choosing.
	ID                        string
	ParentID, TeamID, StateID string
	// Description is Markdown.
	Title, Description string
}

// CreateSubIssue creates an issue, unless one with its ID exists, and returns it. It is safe to repeat.
func (c *Client) CreateSubIssue(ctx context.Context, issue NewSubIssue) (Issue, error) {
	reply, err := createSubIssue(ctx, c.api, issue.ID, issue.ParentID, issue.TeamID, issue.StateID, issue.Title,
		issue.Description)
	err = confirmed(reply.IssueCreate.Success, err)
	if err != nil && !isKind(err, Refused) {
		return Issue{}, err
	}
	found, lookupErr := c.Issues(ctx, []string{issue.ID})
	if len(found) == 0 {
		return Issue{}, cmp.Or(lookupErr, err,
			error(&Error{Kind: Outage, Message: "the issue that was just created is not listed yet"}))
	}
	return found[0], nil
}

// Blocking is a relation between two issues.
type Blocking struct {
	// ID is a version 4 UUID of the caller's choosing.
	ID                   string
	BlockerID, BlockedID string
}

// Block adds the relation, unless one with its ID exists. It is safe to repeat.
func (c *Client) Block(ctx context.Context, relation Blocking) error {
	reply, err := createBlocking(ctx, c.api, relation.ID, relation.BlockerID, relation.BlockedID)
	if !isKind(err, Refused) {
		return confirmed(reply.IssueRelationCreate.Success, err)
	}
	if _, lookupErr := findRelation(ctx, c.api, relation.ID); !isKind(lookupErr, NotFound) {
		return lookupErr
	}
	return err
}

// Attachment is a link on an issue.
type Attachment struct {
	IssueID, URL, Title string
}

// Attach adds a link to an issue. It is safe to repeat: Linear keeps one for each URL.
func (c *Client) Attach(ctx context.Context, attachment Attachment) error {
	reply, err := createAttachment(ctx, c.api, attachment.IssueID, attachment.URL, attachment.Title)
	return confirmed(reply.AttachmentCreate.Success, err)
}

func confirmed(success bool, err error) error {
	if err == nil && !success {
		return &Error{Kind: Refused, Message: "the write was not accepted"}
	}
	return err
}
