package engine

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// applyDecision brings an existing task into line with what its source now says.
func (tx *Txn) applyDecision(
	ctx context.Context, t *store.Task, candidate *runner.Candidate, decision runner.Decision,
) error {
	if err := tx.hear(ctx, t, candidate); err != nil {
		return err
	}
	code := decision.Reason.Code
	switch {
	case t.Status.GivenUp() && decision.Taken():
		return tx.revive(ctx, t, candidate, decision)
	case t.Status.Ended(), code == task.ReasonUnderWay, code == task.ReasonBackoff:
		return nil
	case code == task.ReasonIssueClosed:
		return tx.CancelForClosedIssue(ctx, t)
	case t.Status == task.Waiting && t.Code == task.ReasonBackoff && t.Until.After(tx.Now):
		return nil // holding it now would cut the backoff short when the hold lifts
	case decision.Taken():
		return tx.keepTaken(ctx, t, candidate, decision)
	case t.Status == task.Waiting && t.Equal(decision.Reason):
		return nil
	}
	return tx.Hold(ctx, t, task.Waiting, decision.Reason)
}

// revive restarts a task that was given up, after a person has acted on its issue. Whoever can edit an issue can do
// that, so the old approval does not carry over.
func (tx *Txn) revive(ctx context.Context, t *store.Task, candidate *runner.Candidate, decision runner.Decision) error {
	t.Approval.ApprovedDigest = ""
	if _, err := tx.refresh(ctx, t, candidate, decision); err != nil {
		return err
	}
	if _, err := tx.acceptHandOver(ctx, t, candidate); err != nil {
		return err
	}
	err := tx.Restart(ctx, t, "Taken up again after a change in "+candidate.SourceTitle+".")
	if err != nil || t.Code != task.ReasonTextChanged {
		return err
	}
	return tx.RequestApproval(ctx, t)
}

// keepTaken updates a task whose issue is still to be worked on.
func (tx *Txn) keepTaken(
	ctx context.Context, t *store.Task, candidate *runner.Candidate, decision runner.Decision,
) error {
	relisted := t.Rank != decision.Rank || t.Identifier != candidate.Identifier || t.URL != candidate.URL ||
		(t.Source.IsTracker() && !slices.Equal(t.Options.After, candidate.Stack.Tasks))
	reworded, err := tx.refresh(ctx, t, candidate, decision)
	if err != nil {
		return err
	}
	handedOver, err := tx.acceptHandOver(ctx, t, candidate)
	switch {
	case err != nil:
		return err
	case reworded && t.Approval.Shown:
		// Whoever has seen or approved the task hears at once, however many requests are open.
		if err := tx.Enqueue(ctx, t); err != nil || t.Status != task.AwaitingApproval {
			return err
		}
		return tx.RequestApproval(ctx, t)
	case reworded, t.Status == task.Waiting && t.Until.IsZero(), t.Status == task.AwaitingApproval && isApproved(t):
		return tx.Enqueue(ctx, t)
	case relisted, handedOver:
		return tx.SaveTask(ctx, t)
	}
	return nil
}

// refresh copies what the source says onto t, and reports whether that changes what an approval covers: the text,
// the project or the workflow. The caller saves t.
func (tx *Txn) refresh(
	ctx context.Context, t *store.Task, candidate *runner.Candidate, decision runner.Decision,
) (reworded bool, err error) {
	t.Rank, t.Identifier, t.URL = decision.Rank, candidate.Identifier, candidate.URL
	if !t.Source.IsTracker() {
		return false, nil
	}
	t.Options.After = candidate.Stack.Tasks
	rerouted := isRerouted(t, decision)
	if rerouted {
		t.Project, t.Path, t.Approval.ApprovedDigest = decision.Project.Name, decision.Project.Path, ""
		if t.Options.Workflow.ID != decision.Workflow {
			t.Workflow, t.Options.Workflow = decision.Workflow, store.WorkflowOptions{ID: decision.Workflow}
		}
	}
	textChanged, err := tx.SetText(ctx, t, t.Conversation.Text(candidate))
	if textChanged && err == nil && len(t.Conversation.Doubtful) > 0 { // one request is to cover everything
		t.Conversation.ForgetDoubts()
		_, err = tx.SetText(ctx, t, t.Conversation.Text(candidate))
	}
	reworded = rerouted || textChanged
	t.Approval.Reworded = t.Approval.Reworded || (reworded && t.Approval.Shown)
	return reworded, err
}

// HasWorktree reports whether t has been given a worktree, which ties it to its project and its workflow for good.
func HasWorktree(t *store.Task) bool { return t.Progress.BaseCommit != "" }

// isRerouted reports whether a decision gives t another project or workflow, and t can still follow.
func isRerouted(t *store.Task, decision runner.Decision) bool {
	isTied := HasWorktree(t) || t.Options.Follows != ""
	return !isTied && (decision.Project.Path != t.Path || decision.Workflow != t.Options.Workflow.ID)
}

// CancelClosed cancels the tasks of the candidates that are closed.
func (e *Engine) CancelClosed(ctx context.Context, candidates []runner.Candidate) error {
	return e.Update(ctx, func(tx *Txn) error {
		for _, candidate := range candidates {
			t, err := tx.TaskFrom(ctx, candidate.Source, candidate.Key)
			if err == nil && candidate.Progress == runner.Closed && !t.Status.Ended() {
				err = tx.CancelForClosedIssue(ctx, &t)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// CancelForClosedIssue gives up a task whose issue has been closed or deleted.
func (tx *Txn) CancelForClosedIssue(ctx context.Context, t *store.Task) error {
	return tx.GiveUp(ctx, t, task.Cancelled, task.Reasonf(task.ReasonIssueClosed,
		"The issue was closed or deleted, so the task was cancelled. Reopen the issue to have it done."))
}

// IsAsAdmitted reports whether the issue of a task, which has just been read again, is still what was admitted.
func (e *Engine) IsAsAdmitted(
	ctx context.Context, cfg *config.Config, id string, candidate runner.Candidate,
) (bool, error) {
	alone := []runner.Candidate{candidate}
	decisions, err := decide(ctx, e.Store.Queries, cfg, e.Now(), alone)
	if err != nil {
		return false, err
	}
	t, err := e.Store.Task(ctx, id) // reading the issue has passed its new comments on
	if err != nil {
		return false, err
	}
	_, digest := CleanText(e.Secrets, t.Conversation.Text(&candidate))
	hasNewBlocker := slices.ContainsFunc(alone[0].Stack.Tasks, func(blocker string) bool {
		return !slices.Contains(t.Options.After, blocker)
	})
	return decisions[0].Taken() && digest == t.Approval.TextDigest && !isRerouted(&t, decisions[0]) && !hasNewBlocker, nil
}

// Readmit undoes the admission of t, and treats its issue as a heartbeat would.
func (tx *Txn) Readmit(ctx context.Context, cfg *config.Config, t *store.Task, candidate runner.Candidate) error {
	if err := tx.ForgetRun(ctx, t); err != nil {
		return err
	}
	CloseRun(t)
	if err := tx.Enqueue(ctx, t); err != nil {
		return err
	}
	alone := []runner.Candidate{candidate}
	decisions, err := decide(ctx, tx.Queries, cfg, tx.Now, alone)
	if err != nil {
		return err
	}
	decision := decisions[0]
	if decision.Taken() {
		decision.Rank = t.Rank // alone, it would always be the first
	}
	return tx.applyDecision(ctx, t, &alone[0], decision)
}
