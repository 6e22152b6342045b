// Package replay is the kind of task that an eval makes. It does a past change again as the pair pipeline, a workflow or
// one bare call would. Where that would publish, give up or ask, the work is graded by the hidden tests instead.
package replay

import (
	"cmp"
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/budget"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/eval"
	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/kind/pair"
	"github.com/openswarm/openswarm/internal/kind/workflow"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/store/evalstore"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// Kind returns the kind's entry in the list of integrations.
func Kind() executor.Kind {
	return executor.Kind{
		Kind: engine.Kind{Name: "replay", Handles: (*store.Task).IsReplay, Hold: budgetHold, AfterEvent: stopAtBudget},
		NewRun: func() executor.Run {
			return repowork.NewRun(run{ofWorkflow: workflow.NewDescriber()}.describe)
		},
	}
}

type run struct {
	ofWorkflow func(context.Context, *repowork.Stage) (repowork.Work, error)
}

func (r run) describe(ctx context.Context, stage *repowork.Stage) (repowork.Work, error) {
	describe := pair.Describe
	switch {
	case stage.Task.Options.Replay.Arm.Bare:
		describe = describeBare
	case stage.Task.Workflow != "":
		describe = r.ofWorkflow
	}
	work, err := describe(ctx, stage)
	if err != nil || stage.Task.Parent != "" { // a subtask hands its work to its parent, as ever
		return work, err
	}
	work.Publish = func(context.Context, gatekeeper.Admitted) (repowork.Finish, error) { return nil, nil } //nolint:nilnil // It goes nowhere.
	work.MakesBranch = false
	work.Redirect = func(outcome flow.Outcome) (flow.Outcome, executor.Conclusion) {
		return redirect(stage.Task.Stage, outcome)
	}
	if work.Stages == nil {
		work.Stages = map[string]func(context.Context) (executor.Conclusion, error){}
	}
	work.Stages[stageGrade] = func(ctx context.Context) (executor.Conclusion, error) { return grade(ctx, stage) }
	return work, nil
}

// gateOfReason has the gate that stands behind a reason for which a flow stops.
var gateOfReason = map[task.ReasonCode]string{
	task.ReasonReviewRejected: flow.GateReview, task.ReasonDisagreement: flow.GateReview, task.ReasonNoVerdict: flow.GateReview,
	task.ReasonProtectedPath: flow.GateGuards, task.ReasonNoProof: flow.GateProof, task.ReasonRedBase: flow.GateTests,
}

// redirect notes what a stage has done, and sends a run that would end or ask on to be graded.
func redirect(stage string, outcome flow.Outcome) (flow.Outcome, executor.Conclusion) {
	gate, why := outcome.FailedGate, outcome.Reason
	if slices.ContainsFunc(outcome.Events, func(event task.Event) bool { return event.Kind == task.EventFeedback }) {
		gate = cmp.Or(gate, stage) // a workflow's step
	}
	isHandedIn, goesOn := outcome.Kind == flow.Done, outcome.Kind == flow.Next || outcome.Kind == flow.Spawn
	if isHandedIn {
		outcome.Summary = "handed in"
	}
	if !goesOn {
		outcome.Kind, outcome.Stage = flow.Next, stageGrade
	}
	return outcome, func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
		return evalstore.EditRecord(ctx, tx.Tx, t.ID, func(record *eval.Record) {
			record.BeganAt, record.EndedAt = cmp.Or(record.BeganAt, tx.Now), tx.Now
			switch {
			case goesOn && gate != "":
				record.SentBackBy = append(record.SentBackBy, gate)
			case !goesOn && !isHandedIn:
				record.HeldBy = cmp.Or(gateOfReason[why.Code], gate, stillUnmet(record, why), eval.TheAgent)
				record.Why = task.Reason{Code: why.Code, Text: tx.Secrets.Clean(why.Text)}
			}
		})
	}
}

// stillUnmet returns the gate that last sent the work back, if the run has ended for want of progress on that.
func stillUnmet(record *eval.Record, why task.Reason) string {
	forWantOfProgress := []task.ReasonCode{task.ReasonStuck, task.ReasonMaxIterations, task.ReasonNoChanges, task.ReasonEscalated}
	if len(record.SentBackBy) == 0 || !slices.Contains(forWantOfProgress, why.Code) {
		return ""
	}
	return record.SentBackBy[len(record.SentBackBy)-1]
}

// budgetHold keeps a replay that found its eval's budget reserved from starting again while that is still so.
func budgetHold(ctx context.Context, tx *engine.Txn, t *store.Task) (task.Reason, error) {
	if t.Code != task.ReasonBudgetReserved {
		return task.Reason{}, nil
	}
	standing, err := budget.ReadEval(ctx, tx.Queries, t.Options.Replay.Eval)
	if hold := standing.Hold(); hold.Code == task.ReasonBudgetReserved {
		return hold, err
	}
	return task.Reason{}, err
}

// stopAtBudget gives up the replays that have not begun, once one has ended with the eval's budget spent.
func stopAtBudget(ctx context.Context, tx *engine.Txn, t *store.Task, event task.Event) error {
	if event.Kind != task.EventSucceeded && event.Kind != task.EventFailed {
		return nil
	}
	standing, err := budget.ReadEval(ctx, tx.Queries, t.Options.Replay.Eval)
	if hold := standing.Hold(); err == nil && hold.Code == task.ReasonEvalBudget {
		return giveUp(ctx, tx, t.Options.Replay.Eval, hold, func(other *store.Task) bool { return other.Progress.RunID == 0 })
	}
	return err
}
