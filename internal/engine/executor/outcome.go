package executor

import (
	"cmp"
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// Endings are a kind's own ways to store a flow's outcome. Only First is required.
type Endings struct {
	// First is the flow's first stage, to which late steering sends a run that was about to end.
	First string
	// SteerableToTheEnd says that late steering also holds up a success. Work that is published takes no steering
	// after [Stage.CloseSteering].
	SteerableToTheEnd bool
	// Also stores more with the stage's results, before it is decided where they lead.
	Also Conclusion
	// Succeed replaces the end of the task after [flow.Done], and Fail replaces all that follows a failure.
	Succeed, Fail Conclusion
	// AfterFailure is what a person can do about a task that has failed for good.
	AfterFailure []task.Action
}

// Conclude returns the conclusion of a stage that a flow has ended with outcome.
func (s *Stage) Conclude(outcome flow.Outcome, endings Endings) Conclusion {
	return func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
		if err := s.storeResults(ctx, tx, t, outcome); err != nil {
			return err
		}
		if endings.Also != nil {
			if err := endings.Also(ctx, tx, t); err != nil {
				return err
			}
		}
		fails := outcome.Kind == flow.FailAttempt || outcome.Kind == flow.FailTask
		mayBeSteered := fails || (outcome.Kind == flow.Done && endings.SteerableToTheEnd)
		switch {
		case mayBeSteered && len(t.Progress.Steering) > 0:
			t.Stage = endings.First
			return tx.Record(ctx, t, task.EventNote,
				"The run would have ended here, but goes on with the steering that has just come.")
		case fails && endings.Fail != nil:
			return endings.Fail(ctx, tx, t)
		case fails:
			return s.fail(ctx, tx, t, outcome, endings.AfterFailure)
		case outcome.Kind == flow.Done && endings.Succeed != nil:
			return endings.Succeed(ctx, tx, t)
		}
		return proceed(ctx, tx, t, outcome)
	}
}

// storeResults stores everything in an outcome except where the task goes next.
func (s *Stage) storeResults(ctx context.Context, tx *engine.Txn, t *store.Task, outcome flow.Outcome) error {
	progress := &t.Progress
	progress.Steering = progress.Steering[len(s.Task.Progress.Steering):] // what came during the stage is for the next
	progress.Answer, progress.Moved, progress.Publishing = "", false, false
	engine.ResetStalls(t)
	if outcome.Checks != nil {
		t.Checks = slices.Clone(outcome.Checks)
		for i := range t.Checks {
			t.Checks[i].Detail = tx.Secrets.Clean(t.Checks[i].Detail)
		}
	}
	if err := tx.SetFlowState(ctx, t.ID, outcome.State); err != nil {
		return err
	}
	for _, gate := range outcome.Passed {
		if err := tx.PassGate(ctx, t.ID, gate); err != nil {
			return err
		}
	}
	finished := task.Event{Kind: task.EventStageFinished, Text: outcome.Summary}
	if outcome.Kind == flow.Done {
		finished.Text = cmp.Or(t.Branch, "done") // the summary goes into the report
	}
	for _, event := range append([]task.Event{finished}, outcome.Events...) {
		if err := tx.Record(ctx, t, event.Kind, event.Text); err != nil {
			return err
		}
	}
	return nil
}

// proceed moves t on as an outcome says. The outcome must not be a failure.
func proceed(ctx context.Context, tx *engine.Txn, t *store.Task, outcome flow.Outcome) error {
	switch outcome.Kind {
	case flow.Next:
		t.Stage = outcome.Stage
		return nil
	case flow.Ask:
		t.Stage = outcome.Stage
		if outcome.Stage == "" {
			engine.CloseRun(t)
		}
		return tx.Park(ctx, t, outcome.Reason)
	case flow.Spawn:
		return tx.Spawn(ctx, t, outcome.Subtasks, outcome.Stage)
	case flow.Done:
		return Succeed(ctx, tx, t, outcome.Summary)
	default:
		return tx.Park(ctx, t,
			task.Reasonf(task.ReasonInternal, "The flow ended a stage with the unknown outcome %q.", outcome.Kind))
	}
}

// Succeed ends t as succeeded, with a report that begins with summary.
func Succeed(ctx context.Context, tx *engine.Txn, t *store.Task, summary string) error {
	if err := tx.EndWithReport(ctx, t, task.Succeeded, task.Reason{}, summary); err != nil {
		return err
	}
	return tx.CountRun(ctx, t, false)
}

// fail costs t an attempt. The task then waits for its next attempt or, if there is to be none, is given up.
func (s *Stage) fail(
	ctx context.Context, tx *engine.Txn, t *store.Task, outcome flow.Outcome, waysOn []task.Action,
) error {
	t.Attempts++
	reason, limit := outcome.Reason, int(s.Project.MaxAttempts)
	var err error
	hasOneAttempt := t.Origin() == task.FromRun || t.ForegroundNode != "" || t.IsReplay()
	if outcome.Kind == flow.FailTask || hasOneAttempt || t.Attempts >= limit {
		reason.Text = engine.WithNetworkAdvice(reason.Text, t)
		err = tx.EndWithReport(ctx, t, task.Failed, reason.Offering(waysOn...), reason.Text)
	} else {
		wait := task.Reasonf(task.ReasonBackoff,
			"Attempt %d of %d failed, and the next follows a backoff. %s", t.Attempts, limit, reason.Text)
		wait.Until = tx.Now.Add(engine.Backoff(s.Machine.Config(), t.Attempts))
		engine.CloseRun(t)
		err = tx.Move(ctx, t, task.Waiting, wait, task.EventAttemptFailed,
			wait.Text+"\n\n"+engine.DescribeChecks(t.Checks...))
	}
	if err != nil {
		return err
	}
	return tx.CountRun(ctx, t, true)
}
