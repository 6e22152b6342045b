package engine

import (
	"context"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// ReportProblem records what is wrong with a service. Unless it is an outage, which mends itself, people are
// alerted: once, until [Engine.ReportWorking].
func (e *Engine) ReportProblem(ctx context.Context, subject string, problem task.Reason) error {
	return e.Update(ctx, func(tx *Txn) error { return tx.ReportProblem(ctx, subject, problem) })
}

// ReportWorking clears a service's problem, if it has one. While a write to the service is still being tried, the
// problem stays until that write lands: a key may be good for reading and not for writing.
func (e *Engine) ReportWorking(ctx context.Context, subject string) error {
	return e.Update(ctx, func(tx *Txn) error {
		known, err := tx.Condition(ctx, subject)
		if err != nil || known.Code == "" {
			return err
		}
		next, err := tx.NextEffects(ctx)
		isBeingTried := func(effect store.Effect) bool { return string(effect.Destination) == subject && effect.Tries > 0 }
		if err != nil || slices.ContainsFunc(next, isBeingTried) {
			return err
		}
		return tx.ClearCondition(ctx, subject)
	})
}

// ForgetProblem clears the problem of a service that has been turned off.
func (e *Engine) ForgetProblem(ctx context.Context, subject string) error {
	return e.Update(ctx, func(tx *Txn) error { return tx.ClearCondition(ctx, subject) })
}

// ReportProblem is [Engine.ReportProblem] within the transaction.
func (tx *Txn) ReportProblem(ctx context.Context, subject string, problem task.Reason) error {
	problem.Text = tx.Secrets.Clean(problem.Text)
	known, err := tx.Condition(ctx, subject)
	if err != nil || !replaces(problem, known.Reason) {
		return err
	}
	if err := tx.SaveCondition(ctx, store.Condition{Subject: subject, Reason: problem}); err != nil {
		return err
	}
	if problem.Code == known.Code || problem.Code == task.ReasonOutage {
		return nil
	}
	// By the time that a destination could take an alert about itself, the alert would be untrue.
	return tx.broadcastExcept(ctx, task.Event{Kind: task.EventAlert, Text: problem.Text}, store.Destination(subject))
}

// replaces reports whether a new problem is to be stored in place of the known one.
func replaces(problem, known task.Reason) bool {
	switch {
	case problem.Equal(known):
		return false
	case problem.Code == task.ReasonOutage: // an outage says nothing of a problem that needs a person
		return known.Code == "" || known.Code == task.ReasonOutage
	case problem.Code == task.ReasonRateLimited && known.Code == task.ReasonRateLimited: // the later limit holds
		return !known.Until.After(problem.Until)
	}
	return true
}

// personMayHaveMended reports whether a person can put such a problem right without telling OpenSwarm.
func personMayHaveMended(code task.ReasonCode) bool {
	return code == task.ReasonCredentials || code == task.ReasonMissingAgent || code == task.ReasonOutage
}

// LiftPauses retries now every task that waits for a provider.
// That includes a task whose rate limit has not ended, since a person may have bought more, or changed accounts.
func (e *Engine) LiftPauses(ctx context.Context) error {
	return e.Update(ctx, func(tx *Txn) error {
		return tx.liftPauses(ctx, func(code task.ReasonCode) bool {
			return personMayHaveMended(code) || code == task.ReasonRateLimited
		})
	})
}

// liftPauses retries now every task that waits for one of the chosen problems.
// The problems stay on record, so that finding them unchanged raises no second alert.
func (tx *Txn) liftPauses(ctx context.Context, chosen func(task.ReasonCode) bool) error {
	conditions, err := tx.Conditions(ctx)
	if err != nil {
		return err
	}
	for _, condition := range conditions {
		if !chosen(condition.Code) {
			continue
		}
		condition.Until = time.Time{}
		if err := tx.SaveCondition(ctx, condition); err != nil {
			return err
		}
	}
	return tx.RequeueWaiting(ctx, chosen)
}

// RequeueWaiting puts back in the queue each waiting task whose reason is among the chosen.
func (tx *Txn) RequeueWaiting(ctx context.Context, chosen func(task.ReasonCode) bool) error {
	waiting, err := tx.TasksIn(ctx, task.Waiting)
	if err != nil {
		return err
	}
	for i := range waiting {
		if !chosen(waiting[i].Code) {
			continue
		}
		if err := tx.Enqueue(ctx, &waiting[i]); err != nil {
			return err
		}
	}
	return nil
}
