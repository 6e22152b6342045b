package fate

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
)

// readReviews reads what people with write access have said, and counts the rounds of it.
func (e *examination) readReviews(ctx context.Context) error {
	comments, err := e.repository.Comments(ctx, e.pull.Number)
	if err != nil {
		return err
	}
	for _, comment := range comments {
		// The token may be a person's, so only the marker shows that a comment is ours.
		if comment.Marker != "" || comment.Bot {
			continue
		}
		isWriter, err := e.isWriter(ctx, comment.Author)
		if err != nil {
			return err
		}
		if isWriter {
			e.feedback = append(e.feedback, comment)
		}
	}
	e.found.ReviewRounds = new(countRounds(e.feedback, e.commits, e.found.EndedAt))
	return nil
}

// isWriter reports whether login is a person's, who may write to the repository.
func (e *examination) isWriter(ctx context.Context, login string) (bool, error) {
	if login == "" || strings.HasSuffix(login, codehost.BotSuffix) || e.isListedBot(login) {
		return false, nil
	}
	if writes, known := e.writers[login]; known {
		return writes, nil
	}
	writes, err := e.repository.CanWrite(ctx, login)
	if err == nil {
		e.writers[login] = writes
	}
	return writes, err
}

// isListedBot reports whether the config names login as a bot. On Gitea a bot has an account like any person's.
func (e *examination) isListedBot(login string) bool {
	return slices.ContainsFunc(e.Machine.Config().PRProcessor.ReviewBots, func(listed string) bool {
		return strings.EqualFold(strings.TrimSuffix(listed, codehost.BotSuffix), login)
	})
}

// countRounds counts the heads of a pull request on which there was feedback before its end.
func countRounds(feedback []codehost.Comment, commits []codehost.Commit, endedAt time.Time) int {
	heads := map[string]bool{}
	for _, comment := range feedback {
		if !comment.CreatedAt.After(endedAt) {
			heads[headAt(comment, commits)] = true
		}
	}
	return len(heads)
}

// headAt returns the head on which a comment was made. Only a review names it.
func headAt(comment codehost.Comment, commits []codehost.Commit) string {
	if comment.Commit != "" {
		return comment.Commit
	}
	var head string
	for _, commit := range commits {
		if head == "" || commit.CommittedAt.Before(comment.CreatedAt) {
			head = commit.SHA
		}
	}
	return head
}
