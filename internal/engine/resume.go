package engine

import (
	"context"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Resume lets a task that needs input go on. The answer reaches its next stage.
func (e *Engine) Resume(ctx context.Context, id, answer, by string) (store.Task, error) {
	return e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error { return tx.resume(ctx, t, answer, by) })
}

// GoOn is [Engine.Resume] or, for a task that was given up, [Engine.Retry] with the answer as steering.
func (e *Engine) GoOn(ctx context.Context, id, answer, by string) (store.Task, error) {
	return e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error { return tx.goOn(ctx, t, answer, by) })
}

// GoOnInForeground is [Engine.GoOn], with the given node as the only one to start the task.
// It also returns the id of the last event before the command.
func (e *Engine) GoOnInForeground(
	ctx context.Context, id, answer, by, node string,
) (resumed store.Task, lastEvent int64, err error) {
	resumed, err = e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) (err error) {
		switch {
		case t.Source != task.FromRun || t.Options.Site != e.Store.Site():
			return notOrderedHere(t)
		case t.Node != "" && t.Status != task.Running:
			return Refuse("the agents of %s are still being stopped; try again in a moment", t.ID)
		}
		lastEvent, err = tx.LastEventID(ctx)
		if err != nil {
			return err
		}
		t.ForegroundNode = node
		return tx.goOn(ctx, t, answer, by)
	})
	return resumed, lastEvent, err
}

func notOrderedHere(t *store.Task) error {
	return Refuse(
		"%s was not ordered from this machine's command line, so it is the daemon's to run; leave out --wait", t.ID)
}

func (tx *Txn) goOn(ctx context.Context, t *store.Task, answer, by string) error {
	if !t.Status.GivenUp() {
		return tx.resume(ctx, t, answer, by)
	}
	answer = strings.TrimSpace(answer)
	if err := tx.retry(ctx, t, by); err != nil || answer == "" {
		return err
	}
	return tx.steer(ctx, t, answer, by)
}

func (tx *Txn) resume(ctx context.Context, t *store.Task, answer, by string) error {
	answer = strings.TrimSpace(answer)
	switch {
	case t.Status != task.NeedsInput:
		return Refuse("only a task that needs input can be resumed: %s", DescribeStatus(t))
	case (t.Code == task.ReasonQuestion || t.Code == task.ReasonDisagreement) && answer == "":
		return Refuse("an answer is missing: %s", DescribeStatus(t))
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
