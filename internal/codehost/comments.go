package codehost

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/marker"
)

// BotSuffix ends the login of an app or a workflow. An adapter adds it where its host
// does not, and no person's login may end in it.
const BotSuffix = "[bot]"

// CommentKind says where on a pull request a comment is.
type CommentKind string

// The kinds of comment.
const (
	Review       CommentKind = "review"
	Inline       CommentKind = "inline"
	Conversation CommentKind = "conversation"
)

// ReviewState is the verdict of a [Review].
type ReviewState string

// The verdicts of a review.
const (
	Approved         ReviewState = "APPROVED"
	ChangesRequested ReviewState = "CHANGES_REQUESTED"
	Commented        ReviewState = "COMMENTED"
	Dismissed        ReviewState = "DISMISSED"
)

// Comment is something that was said on a pull request. Start one with [NewComment].
type Comment struct {
	// Key, such as review:12, is unique over all kinds, which ID is not.
	Key  string
	Kind CommentKind
	// ThreadID is what a reply to an [Inline] comment goes to. Other kinds of comment have no ThreadID.
	ID, ThreadID int64
	// Author is empty for a deleted account. A bot's login ends in [BotSuffix].
	// Alias is another login of the same bot, if it has two.
	Author, Alias string
	Bot           bool
	// Body is without the marker.
	Body, Path, DiffHunk, URL string
	// Line is where the comment was made, if the line has since changed.
	Line        int
	ReviewState ReviewState
	// Commit is the head on which a [Review] was given.
	Commit    string
	CreatedAt time.Time
	// Marker is the [Post.ID] that ends the body, if any. Anyone can type one.
	Marker string
}

// NewComment returns a comment with its key, and with the host's body split into text and marker.
func NewComment(kind CommentKind, id int64, body string) Comment {
	comment := Comment{Key: fmt.Sprintf("%s:%d", kind, id), Kind: kind, ID: id}
	comment.Body, comment.Marker = marker.Cut(body)
	return comment
}

// SortComments puts comments in the order that [Repo.Comments] promises.
func SortComments(comments []Comment) {
	slices.SortStableFunc(comments, func(a, b Comment) int { return a.CreatedAt.Compare(b.CreatedAt) })
}

// Verdicts returns each author's latest review among comments, if its state is the given one.
// A review that only comments leaves the earlier verdict standing.
func Verdicts(comments []Comment, state ReviewState) []Comment {
	var latest []Comment
	for _, comment := range comments {
		if comment.ReviewState == "" || comment.ReviewState == Commented {
			continue
		}
		latest = slices.DeleteFunc(latest, func(earlier Comment) bool { return earlier.Author == comment.Author })
		latest = append(latest, comment)
	}
	return slices.DeleteFunc(latest, func(review Comment) bool { return review.ReviewState != state })
}

// WantChanges returns the people and bots whose latest verdict among comments is to ask for changes.
func WantChanges(comments []Comment) (logins []string) {
	for _, review := range Verdicts(comments, ChangesRequested) {
		logins = append(logins, review.Author)
	}
	return logins
}

// Post is a comment to make on the pull request Number.
type Post struct {
	Number int
	// ThreadID is the inline thread to reply in. Zero is the conversation.
	ThreadID int64
	// ID tells this post from all others on the pull request. It is required.
	Body, ID string
}

// PostOnce makes the comment with its ID in a hidden marker.
// If the pull request already has comments with that marker, it returns the earliest instead, so it is safe to repeat.
// A reply that its thread cannot take goes to the conversation. A body that is too long loses its end.
func PostOnce(ctx context.Context, repo Repo, post Post) (Comment, error) {
	if post.ID == "" {
		return Comment{}, repo.Info().Errorf(Refused, "A comment needs an ID, so that it is not posted twice.")
	}
	comments, err := repo.Comments(ctx, post.Number)
	if err != nil {
		return Comment{}, err
	}
	if i := slices.IndexFunc(comments, func(c Comment) bool { return c.Marker == post.ID }); i >= 0 {
		return comments[i], nil
	}

	body := marker.Append(post.Body, post.ID)
	if post.ThreadID != 0 {
		reply, err := repo.AddReply(ctx, post.Number, post.ThreadID, body)
		if !IsKind(err, NotFound, Refused) {
			return reply, err
		}
	}
	return repo.AddComment(ctx, post.Number, body)
}
