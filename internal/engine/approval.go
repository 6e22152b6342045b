package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/conversation"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// preapprovedSources are the sources whose tasks follow from a person's own command,
// or from work that a person has approved. The tasks of any other source need approval.
var preapprovedSources = []task.Source{
	task.FromRun, task.FromOrder, task.FromSchedule, task.FromOperation, task.FromPlan, task.FromPullRequest,
	task.FromEval,
}

// NeedsApproval reports whether a new run of t must wait for a person.
func (tx *Txn) NeedsApproval(t *store.Task) bool {
	exempt := slices.Contains(preapprovedSources, t.Source) || t.Progress.RunID != 0 || tx.Settings.IsAutoApproving()
	return !exempt && !isApproved(t)
}

func approvalReason(t *store.Task) task.Reason {
	reason := task.Reasonf(task.ReasonApproval, "It starts once a person has approved it.")
	if t.Approval.Reworded {
		reason = task.Reasonf(task.ReasonTextChanged, "Its text has changed since it was shown, so read it again.")
	}
	return reason.Offering(task.Approve.To("let it start", t.ID), task.Reject.To("give it up", t.ID))
}

// RequestApproval asks people to approve t.
func (tx *Txn) RequestApproval(ctx context.Context, t *store.Task) error {
	t.Announced, t.Approval.Shown = true, true
	return tx.SaveAndRecord(ctx, t, task.EventApprovalRequested, t.Text)
}

// Approve allows a task to start with its text as it is now, or passes on the comments that it holds. readAt is the
// chat service in which the person reads requests, if any: they cannot approve text that is still on its way there.
func (e *Engine) Approve(ctx context.Context, id, by string, readAt store.Destination) (store.Task, error) {
	return e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error {
		if err := tx.checkRequestHasArrived(ctx, t, readAt); err != nil {
			return err
		}
		return tx.approve(ctx, t, by, t.Announced)
	})
}

// VersionOf stands for what an approval of t would cover.
func VersionOf(t *store.Task) string {
	return strings.Join(append([]string{t.Approval.TextDigest}, conversation.Keys(t.Conversation.Held)...), " ")
}

// ApproveText is [Engine.Approve], provided that the task still has the given [VersionOf].
func (e *Engine) ApproveText(ctx context.Context, id, version, by string) (store.Task, error) {
	return e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error {
		if version != VersionOf(t) {
			return Refuse("the text of %s has just changed; read it again, then approve it", t.ID)
		}
		return tx.approve(ctx, t, by, t.Status == task.AwaitingApproval)
	})
}

// checkRequestHasArrived refuses while a request for something new is still on its way to the chat service readAt.
func (tx *Txn) checkRequestHasArrived(ctx context.Context, t *store.Task, readAt store.Destination) error {
	if !holdsComments(t) && (!t.Approval.Reworded || t.Status != task.AwaitingApproval) {
		return nil
	}
	unsettled, err := tx.TasksUnsettledAt(ctx, readAt, tx.Now)
	if err != nil || !slices.Contains(unsettled, t.ID) {
		return err
	}
	return Refuse("the text of %s has just changed; read the new request, then approve it", t.ID)
}

// approve covers what outsiders have written only if wasShown says that the person has had the whole text before them.
func (tx *Txn) approve(ctx context.Context, t *store.Task, by string, wasShown bool) error {
	if holdsComments(t) {
		return tx.approveHeld(ctx, t, by)
	}
	if t.Status != task.AwaitingApproval && t.Code != task.ReasonAutoStopped {
		return RefuseAsItStands("nothing to approve", t)
	}
	if wasShown {
		if err := tx.approveOutsiders(ctx, t); err != nil {
			return err
		}
	}
	markApproved(t)
	t.Approval.OrderedAt = tx.Now
	if err := tx.Enqueue(ctx, t); err != nil {
		return err
	}
	return tx.Record(ctx, t, task.EventApproved, "Approved by "+by+".")
}

func markApproved(t *store.Task) {
	t.Approval.ApprovedDigest, t.Approval.Shown, t.Approval.Reworded = t.Approval.TextDigest, true, false
}

func isApproved(t *store.Task) bool { return t.Approval.ApprovedDigest == t.Approval.TextDigest }

// approveOutsiders lets agents have what outsiders have written.
func (tx *Txn) approveOutsiders(ctx context.Context, t *store.Task) error {
	text, err := tx.Text(ctx, t.ID)
	if err != nil || len(text.Outsiders.Comments) == 0 {
		return err
	}
	text.Outsiders.Approved = true
	return tx.SaveText(ctx, t.ID, text)
}

// Reject gives up a task that awaits approval, or drops the comments that a task holds.
// Unless version is empty, the task must still have that [VersionOf].
func (e *Engine) Reject(ctx context.Context, id, version, by string) (store.Task, error) {
	return e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error {
		switch {
		case t.Status.Ended():
			return RefuseAsItStands("nothing to reject", t)
		case version != "" && version != VersionOf(t):
			return Refuse("the text of %s has just changed; read it again, then decide", t.ID)
		case holdsComments(t):
			return tx.rejectHeld(ctx, t, by)
		case t.Status != task.AwaitingApproval:
			return RefuseWith(GiveUpAction(t), "%s does not await approval: it %s.", t.ID, t.Status.Predicate())
		}
		status := task.Rejected
		if t.Progress.Started {
			status = task.Cancelled // its issue has to be handed back
		}
		reason := task.Reasonf(task.ReasonRejected, "Rejected by %s.", by)
		return tx.GiveUp(ctx, t, status, reason.Offering(task.Retry.To("bring it back", t.ID)))
	})
}
