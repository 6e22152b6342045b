package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// preapprovedSources are the sources whose tasks follow from a person's own command,
// or from work that a person has approved. The tasks of any other source need approval.
var preapprovedSources = []task.Source{
	task.FromRun, task.FromOrder, task.FromSchedule, task.FromOperation, task.FromPlan, task.FromPullRequest,
}

// NeedsApproval reports whether a new run of t must wait for a person.
func (tx *Txn) NeedsApproval(t *store.Task) bool {
	exempt := slices.Contains(preapprovedSources, t.Source) || t.Progress.RunID != 0 || tx.Settings.IsAutoApproving()
	return !exempt && t.Approval.ApprovedDigest != t.Approval.TextDigest
}

func approvalReason(t *store.Task) task.Reason {
	if t.Approval.Reworded {
		return task.Reasonf(task.ReasonTextChanged,
			"Its text has changed since it was shown. Read it again, then `approve %s` or `reject %[1]s`.", t.ID)
	}
	return task.Reasonf(task.ReasonApproval, "It waits for `approve %s` or `reject %[1]s`.", t.ID)
}

// RequestApproval asks people to approve t.
func (tx *Txn) RequestApproval(ctx context.Context, t *store.Task) error {
	t.Announced, t.Approval.Shown = true, true
	return tx.SaveAndRecord(ctx, t, task.EventApprovalRequested, t.Text)
}

// SetText stores what a task asks for, and reports whether that differs from before. The caller saves t.
func (tx *Txn) SetText(ctx context.Context, t *store.Task, text task.Text) (changed bool, err error) {
	text, digest := CleanText(tx.Secrets, text)
	if digest == t.Approval.TextDigest {
		return false, nil
	}
	t.Title, t.Approval.TextDigest, t.Progress.TopFiles = text.Title, digest, nil
	return true, tx.SaveText(ctx, t.ID, text)
}

// CleanText returns text as it is stored, and the digest of what an approval covers.
func CleanText(secrets *redact.Secrets, text task.Text) (cleaned task.Text, digest string) {
	cleaned = task.Text{Title: secrets.Clean(text.Title), Body: secrets.Clean(text.Body)}
	covered := []string{cleaned.Title, cleaned.Body}
	for _, comment := range text.Comments {
		comment = task.Comment{Author: secrets.Clean(comment.Author), Body: secrets.Clean(comment.Body)}
		cleaned.Comments = append(cleaned.Comments, comment)
		covered = append(covered, comment.Body)
	}
	for _, file := range text.Attachments {
		file.Name, file.URL = secrets.Clean(file.Name), secrets.Clean(file.URL)
		cleaned.Attachments = append(cleaned.Attachments, file)
		covered = append(covered, "\xff"+file.Key()) // cleaned text is UTF-8, so no comment begins like this
	}
	// Cleaned text has no NUL, so the parts cannot run into one another.
	return cleaned, fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(covered, "\x00"))))
}

// Approve allows a task to start, with its text as it is now. readAt is the chat service in which the person reads
// requests, if any: they cannot approve text that is still on its way there.
func (e *Engine) Approve(ctx context.Context, id, by string, readAt store.Destination) (store.Task, error) {
	return e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error { return tx.approve(ctx, t, by, readAt) })
}

// ApproveText is [Engine.Approve], provided that the task's text still has the given digest.
func (e *Engine) ApproveText(ctx context.Context, id, digest, by string) (store.Task, error) {
	return e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error {
		if digest != t.Approval.TextDigest {
			return Refuse("the text of %s has just changed; read it again, then approve it", t.ID)
		}
		return tx.approve(ctx, t, by, "")
	})
}

func (tx *Txn) approve(ctx context.Context, t *store.Task, by string, readAt store.Destination) error {
	if t.Status != task.AwaitingApproval && t.Code != task.ReasonAutoStopped {
		return Refuse("nothing to approve: %s", DescribeStatus(t))
	}
	if t.Approval.Reworded {
		unsettled, err := tx.TasksUnsettledAt(ctx, readAt, tx.Now)
		if err != nil {
			return err
		}
		if slices.Contains(unsettled, t.ID) {
			return Refuse("the text of %s has just changed. Read the new request, then `approve %[1]s`.", t.ID)
		}
	}
	digest := t.Approval.TextDigest
	t.Approval = store.Approval{TextDigest: digest, ApprovedDigest: digest, Shown: true, OrderedAt: tx.Now}
	if err := tx.Enqueue(ctx, t); err != nil {
		return err
	}
	return tx.Record(ctx, t, task.EventApproved, "Approved by "+by+".")
}

// Reject gives up a task that awaits approval.
func (e *Engine) Reject(ctx context.Context, id, by string) (store.Task, error) {
	return e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error {
		switch {
		case t.Status.Ended():
			return Refuse("nothing to reject: %s", DescribeStatus(t))
		case t.Status != task.AwaitingApproval:
			return Refuse("%s does not await approval: it is %s. Give it up with `cancel %[1]s`.", t.ID, t.Status)
		}
		status := task.Rejected
		if t.Progress.Started {
			status = task.Cancelled // its issue has to be handed back
		}
		return tx.GiveUp(ctx, t, status,
			task.Reasonf(task.ReasonRejected, "Rejected by %s. `retry %s` brings it back.", by, t.ID))
	})
}
