package github

import (
	"context"
	"errors"
	"fmt"

	"github.com/openswarm/openswarm/internal/codehost"
)

var errNoComment = errors.New("the answer held no comment")

// AddComment adds body to a pull request's conversation.
func (r Repository) AddComment(ctx context.Context, number int, body string) (codehost.Comment, error) {
	return r.comment(ctx, codehost.Conversation, fmt.Sprintf("/issues/%d/comments", number), body)
}

// AddReply answers in an inline thread. GitHub refuses that while the token's owner has a review under way.
func (r Repository) AddReply(ctx context.Context, number int, threadID int64, body string) (codehost.Comment, error) {
	return r.comment(ctx, codehost.Inline, fmt.Sprintf("/pulls/%d/comments/%d/replies", number, threadID), body)
}

func (r Repository) comment(
	ctx context.Context, kind codehost.CommentKind, path, body string,
) (codehost.Comment, error) {
	c := call{path, "post a comment", "write pull requests"}
	created, err := post[commentJSON](ctx, r, c, struct {
		Body string `json:"body"`
	}{body})
	if err != nil {
		return codehost.Comment{}, err
	}
	if created.ID == 0 {
		return codehost.Comment{}, r.fail(ctx, c, errNoComment)
	}
	return created.comment(kind), nil
}
