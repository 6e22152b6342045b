package budget

import (
	"context"
	"math"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/store/evalstore"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// Eval is how an eval stands with its own budget. The zero value is one that has none.
type Eval struct {
	limitUSD, spentUSD, freeUSD float64
	// calling counts the calls that have a share of it.
	calling int
}

// ReadEval returns the standing of the eval with the given id.
func ReadEval(ctx context.Context, db store.Queries, id string) (Eval, error) {
	stored, err := evalstore.Get(ctx, db, id)
	if err != nil || stored.BudgetUSD == 0 {
		return Eval{}, err
	}
	calls, err := evalstore.Calls(ctx, db, id)
	e := Eval{limitUSD: stored.BudgetUSD, spentUSD: store.TotalUsage(calls).CostUSD}
	e.freeUSD, e.calling = unreserved(calls, stored.BudgetUSD)
	return e, err
}

// Hold returns why no call of the eval may begin, or the zero reason.
func (e Eval) Hold() task.Reason {
	switch {
	case e.limitUSD == 0:
	case e.spentUSD+rounding >= e.limitUSD:
		return task.Reasonf(task.ReasonEvalBudget, "The eval has spent its budget of $%g.", e.limitUSD)
	case e.freeUSD <= rounding:
		return task.Reasonf(task.ReasonBudgetReserved, "Other replays have reserved what is left of the eval's budget.")
	}
	return task.Reason{}
}

// evalShare divides what is free of a replay's eval between the slots that have reserved nothing.
func (b Task) evalShare(ctx context.Context, db store.Queries) (float64, error) {
	if !b.Task.IsReplay() {
		return math.Inf(1), nil
	}
	e, err := ReadEval(ctx, db, b.Task.Options.Replay.Eval)
	switch hold := e.Hold(); {
	case err != nil || e.limitUSD == 0:
		return math.Inf(1), err
	case hold.Code == task.ReasonEvalBudget:
		return 0, &flow.StageError{Recovery: flow.AskPerson, Reason: hold}
	case hold.Code != "":
		return 0, &flow.StageError{Recovery: flow.Requeue, Reason: hold}
	}
	running, err := db.TasksIn(ctx, task.Running)
	return e.freeUSD / float64(max(len(running)-e.calling, 1)), err
}
