package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// GoAhead is a person's word for a task to go on.
type GoAhead struct {
	By string
	// Text is their answer, or their steering. It may be empty, unless the task has asked a question.
	Text string
	// Question, if set, is the task's Question as the person has seen it.
	Question int
	// CouldName says that the person has a way to give Question, so that a refusal need not be remembered.
	CouldName bool
	// Foreground, if set, is the only process that is to start the task.
	Foreground *Foreground
}

// Resume lets a task that needs input go on. The answer reaches its next stage.
func (e *Engine) Resume(ctx context.Context, id string, word GoAhead) (store.Task, error) {
	return e.letGoOn(ctx, id, word, func(tx *Txn, t *store.Task) error { return tx.resume(ctx, t, word) })
}

// GoOn is [Engine.Resume] or, for a task that was given up, [Engine.Retry].
func (e *Engine) GoOn(ctx context.Context, id string, word GoAhead) (store.Task, error) {
	return e.letGoOn(ctx, id, word, func(tx *Txn, t *store.Task) error {
		if t.Status.GivenUp() {
			return tx.retry(ctx, t, word)
		}
		return tx.resume(ctx, t, word)
	})
}

// letGoOn is [Engine.UpdateTask], but refuses a word that may be meant for an earlier question.
// The refusal shows the present question, so the same person's next word is taken if they cannot name it.
func (e *Engine) letGoOn(
	ctx context.Context, id string, word GoAhead, apply func(*Txn, *store.Task) error,
) (store.Task, error) {
	var refusal error
	t, err := e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error {
		switch {
		case t.Status != task.NeedsInput:
		case word.Question != 0 && word.Question != t.Question:
			return questionHasChanged(t)
		case word.Question != 0 || !mayHaveMissedQuestion(t, word.By):
		case word.CouldName:
			return questionIsUnnamed(t)
		default:
			refusal = questionHasChanged(t)
			t.Progress.ShownQuestion = append(t.Progress.ShownQuestion, word.By)
			return tx.SaveTask(ctx, t)
		}
		return tx.applyFor(ctx, word.Foreground, t, apply)
	})
	return t, cmp.Or(err, refusal)
}

// mayHaveMissedQuestion reports whether a person may take t to be still at a question that someone else has answered.
func mayHaveMissedQuestion(t *store.Task, person string) bool {
	progress := t.Progress
	return progress.AnsweredBy != "" && progress.AnsweredBy != person && !slices.Contains(progress.ShownQuestion, person)
}

func questionHasChanged(t *store.Task) error {
	return &RefusalError{Text: describeNewQuestion(t), Actions: t.Actions}
}

func questionIsUnnamed(t *store.Task) error {
	actions := slices.Clone(t.Actions)
	for i, action := range actions {
		if action.Verb == task.Resume && action.Target == t.ID {
			actions[i].Question = t.Question
		}
	}
	return &RefusalError{Text: describeNewQuestion(t) + fmt.Sprintf("\nName it as question %d.", t.Question), Actions: actions}
}

func describeNewQuestion(t *store.Task) string {
	since := ""
	if t.Progress.AnsweredBy != "" {
		since = " since the answer by " + t.Progress.AnsweredBy
	}
	return fmt.Sprintf("The question of %s has changed%s, so your reply was not passed on. "+
		"Send it again if it fits this one:\n%s", t.ID, since, t.Text)
}

func (tx *Txn) resume(ctx context.Context, t *store.Task, word GoAhead) error {
	answer, by := strings.TrimSpace(word.Text), word.By
	switch {
	case t.Status != task.NeedsInput:
		return RefuseAsItStands("only a task that needs input can be resumed", t)
	case (t.Code == task.ReasonQuestion || t.Code == task.ReasonDisagreement) && answer == "":
		return RefuseAsItStands("an answer is missing", t)
	}
	waitedFor := t.Progress.WaitedFor
	t.Progress.WaitedFor = task.Reason{}
	if t.Code == task.ReasonTakenOver && waitedFor.Code != "" && answer == "" {
		return tx.Park(ctx, t, waitedFor) // going on would pass for the consent that it had asked for
	}
	t.Approval.OrderedAt = tx.Now
	if awaitsSubtasks(t) {
		return tx.resumeParent(ctx, t, answer, by)
	}
	return tx.answer(ctx, t, answer, by)
}

// answer queues a task that needs input, with a person's words for its next stage.
func (tx *Txn) answer(ctx context.Context, t *store.Task, answer, by string) error {
	t.Progress.Answer = strings.TrimSpace(t.Progress.Answer + "\n\n" + tx.Secrets.Clean(answer))
	t.Progress.AnsweredBy = by
	if answer != "" || t.Progress.Takeover.Submitted == nil { // words are for a Worker
		t.Progress.Takeover.HandBack()
	}
	ResetStalls(t)
	reopenGates(t)
	if err := tx.grantWhatWasAsked(ctx, t, answer); err != nil {
		return err
	}
	if err := tx.liftPauses(ctx, personMayHaveMended); err != nil {
		return err
	}
	if err := tx.Enqueue(ctx, t); err != nil {
		return err
	}
	if err := tx.Record(ctx, t, task.EventResumed, "Resumed by "+by+". "+answer); err != nil {
		return err
	}
	return tx.updateFamily(ctx, t)
}

// reopenGates makes a resumed task choose its commands again.
// If the task is between two runs, all of its gates are chosen again.
func reopenGates(t *store.Task) {
	t.Progress.Gates.RunID = 0
	if t.Progress.RunID == 0 {
		t.Progress.Gates = store.Gates{}
	}
}

// grantWhatWasAsked gives a resumed task what it was waiting for. A resume with words is no consent to what was
// offered, since the words may well say no.
func (tx *Txn) grantWhatWasAsked(ctx context.Context, t *store.Task, answer string) error {
	progress := &t.Progress
	protected, recipe := progress.ProtectedAsked, progress.Offered
	progress.ProtectedAsked, progress.Offered = nil, config.Recipe{}
	switch {
	case t.Code == task.ReasonProtectedPath && answer == "":
		progress.ProtectedAllowed = append(progress.ProtectedAllowed, protected...)
	case t.Code == task.ReasonCannotTest && answer != "":
		progress.StartAnyway = true
	case t.Code == task.ReasonCannotTest && recipe.Test != "":
		return tx.EditProjectMemory(ctx, t.Path, func(memory *store.ProjectMemory) { memory.Adopted = recipe })
	case t.Code == task.ReasonTaskBudget:
		return tx.grantBudget(ctx, t)
	}
	return nil
}

// grantBudget gives t a whole new budget, whatever it has spent. A parent and its subtasks share one budget, so all
// of them get it.
func (tx *Txn) grantBudget(ctx context.Context, t *store.Task) error {
	calls, err := tx.BudgetCalls(ctx, t)
	if err != nil || len(calls) == 0 {
		return err
	}
	grant := func(to *store.Task) error {
		to.Progress.BudgetAfterCall, to.Progress.BudgetWarned = calls[len(calls)-1].ID, false
		if to.Code == task.ReasonTaskBudget {
			return tx.Enqueue(ctx, to)
		}
		return tx.SaveTask(ctx, to)
	}
	if err := grant(t); err != nil || t.Parent == "" {
		return err
	}
	if err := tx.forEachSubtask(ctx, t.Parent, grant); err != nil {
		return err
	}
	parent, err := tx.Task(ctx, t.Parent)
	if err != nil {
		return err
	}
	return grant(&parent)
}
