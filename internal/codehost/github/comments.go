package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
)

type commentJSON struct {
	ID           int64     `json:"id"`
	User         userJSON  `json:"user"`
	Body         string    `json:"body"`
	URL          string    `json:"html_url"`
	CreatedAt    time.Time `json:"created_at,omitzero"`
	SubmittedAt  time.Time `json:"submitted_at,omitzero"`
	State        string    `json:"state,omitempty"`
	Commit       string    `json:"commit_id,omitempty"`
	ReviewID     int64     `json:"pull_request_review_id,omitempty"`
	InReplyTo    int64     `json:"in_reply_to_id,omitempty"`
	Path         string    `json:"path,omitempty"`
	DiffHunk     string    `json:"diff_hunk,omitempty"`
	Line         int       `json:"line,omitempty"`
	OriginalLine int       `json:"original_line,omitempty"`
}

func (c commentJSON) comment(kind codehost.CommentKind) codehost.Comment {
	comment := codehost.NewComment(kind, c.ID, c.Body)
	comment.Author, comment.Bot = c.User.login(), c.User.isBot()
	comment.URL, comment.CreatedAt = c.URL, cmp.Or(c.SubmittedAt, c.CreatedAt)
	comment.Path, comment.DiffHunk, comment.Line = c.Path, c.DiffHunk, cmp.Or(c.Line, c.OriginalLine)
	comment.ReviewState = codehost.ReviewState(c.State)
	if kind == codehost.Review {
		comment.Commit = c.Commit
	}
	if kind == codehost.Inline {
		comment.ThreadID = cmp.Or(c.InReplyTo, c.ID)
	}
	return comment
}

// Comments returns all that was said on a pull request, oldest first. It leaves
// out a review that is not yet submitted, and the empty one that GitHub wraps
// around each inline comment, our own replies too.
func (r Repository) Comments(ctx context.Context, number int) ([]codehost.Comment, error) {
	read := func(format string) ([]commentJSON, error) {
		c := call{fmt.Sprintf(format, number), fmt.Sprintf("read the comments on #%d", number), readPulls}
		return getList[commentJSON](ctx, r, c)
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

	var comments []codehost.Comment
	pending := map[int64]bool{}
	for _, review := range reviews {
		pending[review.ID] = review.State == "PENDING"
		if !pending[review.ID] && (review.Body != "" || review.State != "COMMENTED") {
			comments = append(comments, review.comment(codehost.Review))
		}
	}
	for _, comment := range inline {
		if !pending[comment.ReviewID] {
			comments = append(comments, comment.comment(codehost.Inline))
		}
	}
	for _, comment := range conversation {
		comments = append(comments, comment.comment(codehost.Conversation))
	}
	aliases := botAliases(reviews, inline)
	for i, comment := range comments {
		comments[i].Alias = aliases[comment.Author]
	}
	codehost.SortComments(comments)
	return comments, nil
}

// botAliases pairs the two logins of a bot that submits its reviews under one and comments on lines under another,
// as Copilot does.
func botAliases(reviews, inline []commentJSON) map[string]string {
	reviewers := map[int64]userJSON{}
	for _, review := range reviews {
		reviewers[review.ID] = review.User
	}
	aliases := map[string]string{}
	for _, comment := range inline {
		author, reviewer := comment.User, reviewers[comment.ReviewID]
		if author.isBot() && reviewer.isBot() && author != reviewer {
			aliases[author.login()], aliases[reviewer.login()] = reviewer.login(), author.login()
		}
	}
	return aliases
}

// CanWrite reports whether the user may push to the repository. A comment's
// author_association does not tell: a member or collaborator may only be a reader.
func (r Repository) CanWrite(ctx context.Context, login string) (bool, error) {
	user := "user " + login
	if login == "" || r.lacks(user) {
		return false, nil
	}
	path := "/collaborators/" + url.PathEscape(login) + "/permission"
	c := call{path, "read the access of " + login, writeContents}
	answer, _, err := get[struct {
		Permission string `json:"permission"`
	}](ctx, r, c)
	if codehost.StatusOf(err) == http.StatusNotFound {
		r.noteLack(user)
		return false, nil
	}
	// GitHub gives the role "maintain" as "write", and "triage" as "read".
	return answer.Permission == "admin" || answer.Permission == "write", err
}
