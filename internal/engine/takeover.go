package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// TakeOver stops the agents of a task, so that a person can go on with its work. A task that was given up stays so.
// The task's files are still until it has no Node.
func (e *Engine) TakeOver(ctx context.Context, id, by string) (store.Task, error) {
	return e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error {
		if err := e.CheckTakeOver(t); err != nil || t.Status.GivenUp() || t.Code == task.ReasonTakenOver {
			return err
		}
		if err := tx.Disown(ctx, t); err != nil {
			return err
		}
		t.Progress.AnsweredBy, t.Progress.WaitedFor = "", task.Reason{}
		if t.Status == task.NeedsInput && t.Progress.Takeover.Submitted == nil {
			t.Progress.WaitedFor = task.Reason{Code: t.Code, Text: t.Text}
		}
		return tx.Park(ctx, t, task.Reasonf(task.ReasonTakenOver, "Taken over by %s.", by))
	})
}

// CheckTakeOver returns a [*RefusalError] unless t has work that a person can take over.
func (e *Engine) CheckTakeOver(t *store.Task) error {
	switch {
	case t.IsReplay():
		return refuseForReplay(t)
	case e.KindOf(t).NoRepository:
		return Refuse("%s is an operation, which has no repository to work in", t.ID)
	case t.Source == task.FromPullRequest:
		return RefuseWith(task.Cancel.To("stop its repairs", t.ID),
			"%s repairs a pull request. Push to its branch, %s, as you would to any other.", t.ID, t.Branch)
	case t.Parent != "":
		return Refuse("%s is a part of %s, which can be taken over once its parts are done", t.ID, t.Parent)
	case t.Split.Pending():
		return RefuseAsItStands("its work is still in its subtasks", t)
	case t.Status == task.Succeeded:
		return RefuseAsItStands("its work is already published", t)
	case t.Progress.Publishing:
		return Refuse("too late to take over: %s is being published.", t.ID)
	case !HasWorktree(t):
		return RefuseAsItStands("there is no work yet", t)
	}
	return nil
}

// NoteBranch records the branch that a person has been given after [Engine.TakeOver].
func (e *Engine) NoteBranch(ctx context.Context, id string, given store.Takeover) (store.Task, error) {
	return e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error {
		if !isInPersonsHands(t) {
			return RefuseAsItStands("the task has gone on meanwhile", t)
		}
		t.Progress.Takeover = given
		if t.Status.GivenUp() {
			isCheckout := func(action task.Action) bool { return action.Verb == task.Checkout || action.Verb == task.Submit }
			t.Actions = append(slices.DeleteFunc(t.Actions, isCheckout), SubmitAction(t))
		}
		return tx.SaveAndRecord(ctx, t, task.EventNote, "Its work is on the branch "+given.Branch+", in "+given.Dir+".")
	})
}

func isInPersonsHands(t *store.Task) bool { return t.Status.GivenUp() || t.Status == task.NeedsInput }

// CheckSubmittable returns a [*RefusalError] unless a person's edits to t can be handed in now.
func CheckSubmittable(t *store.Task) error {
	switch {
	case t.Status != task.Succeeded && t.Progress.Takeover.Branch == "":
		return RefuseWith(task.Checkout.To("get its work as a branch", t.ID), "%s has not been taken over.", t.ID)
	case !isInPersonsHands(t):
		return RefuseAsItStands("it takes no edits now", t)
	case t.Progress.Takeover.Superseded:
		return RefuseWith(task.Checkout.To("get their work as a new branch, to which you can add your commits", t.ID),
			"the agents have had %s again since %s was made.", t.ID, t.Progress.Takeover.Branch)
	}
	return nil
}

// Submit begins a new run of a task, whose files are a person's commit. They pass the gates of the pair pipeline,
// whatever the task has followed so far, and no agent edits them.
func (e *Engine) Submit(ctx context.Context, id string, word GoAhead, submission flow.Submission) (store.Task, error) {
	return e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error {
		return tx.applyFor(ctx, word.Foreground, t, func(tx *Txn, t *store.Task) error {
			return tx.submit(ctx, t, word.By, submission)
		})
	})
}

func (tx *Txn) submit(ctx context.Context, t *store.Task, by string, submission flow.Submission) error {
	if err := CheckSubmittable(t); err != nil {
		return err
	}
	if t.Workflow != "" {
		t.Workflow, t.Options.Workflow = "", store.WorkflowOptions{}
		if err := tx.SaveFlowState(ctx, t.ID, json.RawMessage("{}")); err != nil {
			return err
		}
	}
	submission.Description = tx.Secrets.Clean(submission.Description)
	for i, subject := range submission.Subjects {
		submission.Subjects[i] = tx.Secrets.Clean(subject)
	}
	CloseRun(t)
	t.Progress.Takeover.Submitted, t.Progress.ProtectedAsked, t.Part.Unmerged = &submission, nil, ""
	t.Approval.OrderedAt, t.Progress.WaitedFor = tx.Now, task.Reason{}
	text := fmt.Sprintf("Edits were submitted by %s, as of %.12s.", by, submission.Commit)
	if t.Status.GivenUp() {
		return tx.Restart(ctx, t, text)
	}
	reopenGates(t)
	if err := tx.Enqueue(ctx, t); err != nil {
		return err
	}
	return tx.Record(ctx, t, task.EventResumed, text)
}
