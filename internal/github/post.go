package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// markerPattern wants the marker at the start of the last line, where a quoted one is not.
var markerPattern = regexp.MustCompile(`(?:^|\n)<!-- openswarm:(\S+) -->\s*$`)

var errNoComment = errors.New("the answer held no comment")

// Post is a comment to make on the pull request Number.
type Post struct {
	Number int
	// ThreadID is the inline thread to reply in. Zero is the conversation.
	ThreadID int64
	// ID tells this post from all others on the pull request. It is required.
	Body, ID string
}

// Post makes the comment with its ID in a hidden marker. If one with that marker
// is already there, it returns the earliest such instead, so it is safe to repeat.
// A reply that its thread cannot take goes to the conversation. A body that GitHub
// would refuse as too long loses its end.
func (r Repository) Post(ctx context.Context, p Post) (Comment, error) {
	if p.ID == "" {
		return Comment{}, &Error{Kind: Refused, Message: "A comment needs an ID, so that it is not posted twice."}
	}
	comments, err := r.Comments(ctx, p.Number)
	if err != nil {
		return Comment{}, err
	}
	if i := slices.IndexFunc(comments, func(c Comment) bool { return c.Marker == p.ID }); i >= 0 {
		return comments[i], nil
	}

	marker := "\n\n<!-- openswarm:" + url.QueryEscape(p.ID) + " -->"
	body := shorten(p.Body, maxBodyRunes-len(marker)) + marker
	if p.ThreadID != 0 {
		reply, err := r.comment(ctx, Inline, fmt.Sprintf("/pulls/%d/comments/%d/replies", p.Number, p.ThreadID), body)
		// It is 422 while the token's owner has a review of their own under way.
		if status := statusOf(err); status != http.StatusNotFound && status != http.StatusUnprocessableEntity {
			return reply, err
		}
	}
	return r.comment(ctx, Conversation, fmt.Sprintf("/issues/%d/comments", p.Number), body)
}

func (r Repository) comment(ctx context.Context, kind CommentKind, path, body string) (Comment, error) {
	c := call{path, "post a comment", "write pull requests"}
	created, err := post[commentJSON](ctx, r, c, struct {
		Body string `json:"body"`
	}{body})
	if err != nil {
		return Comment{}, err
	}
	if created.ID == 0 {
		return Comment{}, r.fail(ctx, c, errNoComment)
	}
	return created.comment(kind), nil
}

// cutMarker splits a body into its text and the ID in its marker, if it has one.
func cutMarker(body string) (text, id string) {
	match := markerPattern.FindStringSubmatch(body)
	if match == nil {
		return body, ""
	}
	id, err := url.QueryUnescape(match[1])
	if err != nil {
		return body, ""
	}
	return strings.TrimRight(strings.TrimSuffix(body, match[0]), "\r\n"), id
}
