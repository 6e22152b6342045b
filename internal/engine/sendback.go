package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/openswarm/openswarm/internal/conversation"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// news is what an issue has that its finished task did not.
type news struct {
	// remarks are the people's.
	remarks  []runner.Remark
	reworded bool
}

func (tx *Txn) newsOf(ctx context.Context, finished *store.Task, issue *runner.Candidate) (news, error) {
	remarks, err := tx.freshRemarks(ctx, finished, issue)
	if err != nil {
		return news{}, err
	}
	text, err := tx.Text(ctx, finished.ID)
	now, _ := CleanText(tx.Secrets, issue.Text)
	hasNewFile := slices.ContainsFunc(now.Attachments, func(file task.Attachment) bool {
		return !slices.Contains(text.Attachments, file)
	})
	return news{
		remarks:  slices.DeleteFunc(remarks, func(remark runner.Remark) bool { return remark.ByBot }),
		reworded: text.Title != now.Title || text.Body != now.Body || hasNewFile,
	}, err
}

// AsksForMore reports whether a person has written anything on an issue that its finished task did not have.
func (tx *Txn) AsksForMore(ctx context.Context, finished *store.Task, issue *runner.Candidate) (bool, error) {
	found, err := tx.newsOf(ctx, finished, issue)
	return found.reworded || len(found.remarks) > 0, err
}

// isAllowed reports whether all of the news is known to come from people whose word needs no approval.
func (n news) isAllowed() bool {
	return !n.reworded && !slices.ContainsFunc(n.remarks, func(remark runner.Remark) bool { return !remark.Allowed })
}

// sendBack passes an issue from its finished task to a new one, which it returns. That is a follow-up with the new
// comments, unless the issue now belongs to another project.
func (tx *Txn) sendBack(
	ctx context.Context, finished *store.Task, issue *runner.Candidate, decision runner.Decision,
) (*store.Task, error) {
	found, err := tx.newsOf(ctx, finished, issue)
	if err != nil {
		return nil, err
	}
	t := taskFor(issue, decision)
	t.Conversation.HandOverAt, t.Conversation.Dropped = finished.Conversation.HandOverAt, finished.Conversation.Dropped
	isFollowUp := t.Path == finished.Path
	if isFollowUp {
		t.Options = newFollowUp(finished).Options
		t.Conversation.Dropped = slices.DeleteFunc(conversation.Keys(issue.Remarks), func(key string) bool {
			return slices.Contains(conversation.Keys(found.remarks), key)
		})
	}
	t.ID, err = tx.idOfSuccessor(ctx, issue.Identifier)
	if err != nil {
		return nil, err
	}
	finished.Conversation.IssueKey, finished.SourceKey = issue.Key, issue.Key+" "+finished.ID
	if err := tx.SaveTask(ctx, finished); err != nil {
		return nil, err
	}
	if err := tx.createFor(ctx, t, issue); err != nil {
		return nil, err
	}
	if err := tx.useUpSendingBack(ctx, t, isFollowUp && found.isAllowed()); err != nil {
		return nil, err
	}
	return t, tx.linkFollowUp(ctx, finished, t)
}

// idOfSuccessor returns the first free id like ENG-12-2, or "" if the identifier makes no id.
func (tx *Txn) idOfSuccessor(ctx context.Context, identifier string) (string, error) {
	first := notInID().ReplaceAllString(identifier, "-")
	if !usableID().MatchString(first) {
		return "", nil
	}
	for round := 2; ; round++ {
		id := fmt.Sprintf("%s-%d", first, round)
		if _, err := tx.Task(ctx, id); errors.Is(err, store.ErrNotFound) {
			return id, nil
		} else if err != nil {
			return "", err
		}
	}
}

// useUpSendingBack forgets that the issue of t was sent back, and takes that as the approval of t if it may be one.
func (tx *Txn) useUpSendingBack(ctx context.Context, t *store.Task, mayApprove bool) error {
	memory, err := tx.IssueMemory(ctx, t.Source, t.SourceKey)
	if err != nil {
		return err
	}
	sender := memory.SentBackBy
	memory.Touched, memory.SentBackBy, memory.Started = false, "", false
	if err := tx.SaveIssueMemory(ctx, memory); err != nil || sender == "" || !mayApprove || isApproved(t) {
		return err
	}
	markApproved(t)
	if err := tx.Enqueue(ctx, t); err != nil {
		return err
	}
	return tx.Record(ctx, t, task.EventApproved, "Sent back by "+sender+".")
}

// queueClosingOfSentBack closes an issue that has passed from t to another task, when the pull request of t is merged.
// It does so only if that pull request has the other task's work too.
func (tx *Txn) queueClosingOfSentBack(ctx context.Context, t *store.Task, event task.Event) error {
	latest, err := tx.TaskFrom(ctx, t.Source, t.Conversation.IssueKey)
	if err != nil || event.Kind != task.EventMerged || latest.PullRequestURL != t.PullRequestURL {
		return err
	}
	event.TaskID = latest.ID
	return tx.queueActions(ctx, event, store.Destination(t.Source), store.MoveToDone)
}
