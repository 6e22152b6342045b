package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// SetText stores what a task asks for, and reports whether that differs from before. The caller saves t.
func (tx *Txn) SetText(ctx context.Context, t *store.Task, text task.Text) (changed bool, err error) {
	text, digest := CleanText(tx.Secrets, text)
	if digest == t.Approval.TextDigest {
		return false, nil
	}
	t.Title, t.Approval.TextDigest, t.Progress.TopFiles = text.Title, digest, nil
	return true, tx.SaveText(ctx, t.ID, text)
}

// CleanText returns text as it is stored, and the digest of what voids an approval if it changes.
func CleanText(secrets *redact.Secrets, text task.Text) (cleaned task.Text, digest string) {
	cleaned = task.Text{
		Title: secrets.Clean(text.Title), Body: secrets.Clean(text.Body),
		Comments: cleanComments(secrets, text.Comments), Attachments: cleanFiles(secrets, text.Attachments),
		Background: cleanBackground(secrets, text.Background), Outsiders: text.Outsiders,
	}
	cleaned.Outsiders.Comments = cleanComments(secrets, text.Outsiders.Comments)
	cleaned.Outsiders.Attachments = cleanFiles(secrets, text.Outsiders.Attachments)

	covered := []string{cleaned.Title, cleaned.Body}
	for _, comment := range cleaned.Comments {
		covered = append(covered, comment.Body)
	}
	for _, file := range cleaned.Attachments {
		covered = append(covered, "\xff"+file.Key()) // cleaned text is UTF-8, so no comment begins like this
	}
	// Cleaned text has no NUL, so the parts cannot run into one another.
	return cleaned, fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(covered, "\x00"))))
}

func cleanComments(secrets *redact.Secrets, comments []task.Comment) []task.Comment {
	var cleaned []task.Comment
	for _, comment := range comments {
		comment.Author, comment.Body = secrets.Clean(comment.Author), secrets.Clean(comment.Body)
		cleaned = append(cleaned, comment)
	}
	return cleaned
}

func cleanFiles(secrets *redact.Secrets, files []task.Attachment) []task.Attachment {
	var cleaned []task.Attachment
	for _, file := range files {
		file.Name, file.URL = secrets.Clean(file.Name), secrets.Clean(file.URL)
		cleaned = append(cleaned, file)
	}
	return cleaned
}

func cleanBackground(secrets *redact.Secrets, background task.Background) task.Background {
	cleanRelative := func(issue task.Relative) task.Relative {
		return task.Relative{
			Identifier: secrets.Clean(issue.Identifier), Title: secrets.Clean(issue.Title), Body: secrets.Clean(issue.Body),
			State: secrets.Clean(issue.State), Attachments: cleanFiles(secrets, issue.Attachments),
		}
	}
	cleaned := task.Background{Parent: cleanRelative(background.Parent)}
	for _, blocker := range background.Blockers {
		cleaned.Blockers = append(cleaned.Blockers, cleanRelative(blocker))
	}
	for _, link := range background.Links {
		cleaned.Links = append(cleaned.Links, task.Link{Title: secrets.Clean(link.Title), URL: secrets.Clean(link.URL)})
	}
	for _, label := range background.Labels {
		cleaned.Labels = append(cleaned.Labels, secrets.Clean(label))
	}
	return cleaned
}
