package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// CommentKind says which of GitHub's three lists a comment is in.
type CommentKind string

// The kinds of comment.
const (
	Review       CommentKind = "review"
	Inline       CommentKind = "inline"
	Conversation CommentKind = "conversation"
)

// Comment is something that was said on a pull request.
type Comment struct {
	// Key, such as review:12, is unique over all kinds, which ID is not.
	Key  string
	Kind CommentKind
	// ThreadID is what a reply to an [Inline] comment goes to. Others have none.
	ID, ThreadID int64
	// Author is empty for a deleted account. An app's login ends in "[bot]".
	Author string
	Bot    bool
	// Body is without the marker.
	Body, Path, DiffHunk, URL string
	// Line is where the comment was made, if the line has since changed.
	Line int
	// ReviewState is a [Review]'s APPROVED, CHANGES_REQUESTED, COMMENTED or DISMISSED.
	ReviewState string
	CreatedAt   time.Time
	// Marker is the [Post.ID] that ends the body, if any. Anyone can type one.
	Marker string
}

type commentJSON struct {
	ID           int64     `json:"id"`
	User         userJSON  `json:"user"`
	Body         string    `json:"body"`
	URL          string    `json:"html_url"`
	CreatedAt    time.Time `json:"created_at,omitzero"`
	SubmittedAt  time.Time `json:"submitted_at,omitzero"`
	State        string    `json:"state,omitempty"`
	ReviewID     int64     `json:"pull_request_review_id,omitempty"`
	InReplyTo    int64     `json:"in_reply_to_id,omitempty"`
	Path         string    `json:"path,omitempty"`
	DiffHunk     string    `json:"diff_hunk,omitempty"`
	Line         int       `json:"line,omitempty"`
	OriginalLine int       `json:"original_line,omitempty"`
}

func (c commentJSON) comment(kind CommentKind) Comment {
	comment := Comment{
		Key: fmt.Sprintf("%s:%d", kind, c.ID), Kind: kind, ID: c.ID, Author: c.User.Login, Bot: c.User.Type == "Bot",
		Path: c.Path, DiffHunk: c.DiffHunk, URL: c.URL, Line: cmp.Or(c.Line, c.OriginalLine),
		ReviewState: c.State, CreatedAt: cmp.Or(c.SubmittedAt, c.CreatedAt),
	}
	comment.Body, comment.Marker = cutMarker(c.Body)
	if kind == Inline {
		comment.ThreadID = cmp.Or(c.InReplyTo, c.ID)
	}
	return comment
}

// Comments returns all that was said on a pull request, oldest first. It leaves
// out a review that is not yet submitted, and the empty one that GitHub wraps
// around each inline comment, our own replies too.
func (r Repository) Comments(ctx context.Context, number int) ([]Comment, error) {
	read := func(format string) ([]commentJSON, error) {
		return getList[commentJSON](ctx, r, call{fmt.Sprintf(format, number), fmt.Sprintf("read the comments on #%d", number), readPulls})
	}
	// Reviews come first, so that none is seen without its inline comments.
	reviews, err := read("/pulls/%d/reviews")
	if err != nil {
		return nil, err
	}
	inline, err := read("/pulls/%d/comments")
	if err != nil {
		return nil, err
	}
	conversation, err := read("/issues/%d/comments")
	if err != nil {
		return nil, err
	}

	var comments []Comment
	pending := map[int64]bool{}
	for _, review := range reviews {
		pending[review.ID] = review.State == "PENDING"
		if !pending[review.ID] && (review.Body != "" || review.State != "COMMENTED") {
			comments = append(comments, review.comment(Review))
		}
	}
	for _, comment := range inline {
		if !pending[comment.ReviewID] {
			comments = append(comments, comment.comment(Inline))
		}
	}
	for _, comment := range conversation {
		comments = append(comments, comment.comment(Conversation))
	}
	slices.SortStableFunc(comments, func(a, b Comment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return comments, nil
}

// CanWrite reports whether the user may push to the repository. A comment's
// author_association does not tell: a member or collaborator may only be a reader.
func (r Repository) CanWrite(ctx context.Context, login string) (bool, error) {
	user := "user " + login
	if login == "" || r.lacks(user) {
		return false, nil
	}
	answer, _, err := get[struct {
		Permission string `json:"permission"`
	}](ctx, r, call{"/collaborators/" + url.PathEscape(login) + "/permission", "read the access of " + login, "write contents"})
	if statusOf(err) == http.StatusNotFound {
		r.noteLack(user)
		return false, nil
	}
	// GitHub gives the role "maintain" as "write", and "triage" as "read".
	return answer.Permission == "admin" || answer.Permission == "write", err
}
