package engine

import (
	"context"
	"time"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// ReportProblem records what is wrong with a service. Unless it is an outage,
// which mends itself, people are alerted: once, until [Engine.ReportWorking].
func (e *Engine) ReportProblem(ctx context.Context, subject string, problem task.Reason) error {
	return e.update(ctx, func(c *change) error { return c.noteProblem(ctx, subject, problem) })
}

// ReportWorking clears a service's problem, if it has one.
func (e *Engine) ReportWorking(ctx context.Context, subject string) error {
	return e.update(ctx, func(c *change) error { return c.ClearCondition(ctx, subject) })
}

func (c *change) noteProblem(ctx context.Context, subject string, problem task.Reason) error {
	problem.Text = c.secrets.Clean(problem.Text)
	known, err := c.Condition(ctx, subject)
	if err != nil || sameReason(known.Reason, problem) {
		return err
	}
	// An outage says nothing of a problem that needs a person, so that one stands.
	if problem.Code == task.ReasonOutage && known.Code != "" && known.Code != task.ReasonOutage {
		return nil
	}
	// Of two limits on one provider, the later one holds.
	if problem.Code == task.ReasonRateLimited && known.Code == problem.Code && known.Until.After(problem.Until) {
		return nil
	}
	if err := c.SaveCondition(ctx, store.Condition{Subject: subject, Reason: problem}); err != nil {
		return err
	}
	if problem.Code == known.Code || problem.Code == task.ReasonOutage {
		return nil
	}
	// By the time that a destination could take an alert about itself, it would be untrue.
	return c.tellAllBut(ctx, task.EventAlert, problem.Text, store.Destination(subject))
}

// Alert tells people of something that is no lasting problem.
func (e *Engine) Alert(ctx context.Context, text string) error {
	return e.update(ctx, func(c *change) error { return c.tell(ctx, task.EventAlert, text) })
}

// mendable reports whether a person may have put a problem right behind our back.
func mendable(code task.ReasonCode) bool {
	return code == task.ReasonCredentials || code == task.ReasonMissingAgent || code == task.ReasonOutage
}

// LiftPauses has all that waits for a provider tried again now, even before the
// end of its rate limit: a person may have bought more, or changed accounts.
func (e *Engine) LiftPauses(ctx context.Context) error {
	return e.update(ctx, func(c *change) error {
		return c.liftPauses(ctx, func(code task.ReasonCode) bool { return mendable(code) || code == task.ReasonRateLimited })
	})
}

// liftPauses has all that waits for the chosen problems tried again now. They stay
// on record, so that finding them unchanged raises no second alert.
func (c *change) liftPauses(ctx context.Context, chosen func(task.ReasonCode) bool) error {
	conditions, err := c.Conditions(ctx)
	if err != nil {
		return err
	}
	for _, condition := range conditions {
		if chosen(condition.Code) {
			condition.Until = time.Time{}
			if err := c.SaveCondition(ctx, condition); err != nil {
				return err
			}
		}
	}
	return c.requeueWaiting(ctx, chosen)
}

func (c *change) requeueWaiting(ctx context.Context, chosen func(task.ReasonCode) bool) error {
	waiting, err := c.TasksIn(ctx, task.Waiting)
	if err != nil {
		return err
	}
	for i := range waiting {
		if chosen(waiting[i].Code) {
			if err := c.enqueue(ctx, &waiting[i]); err != nil {
				return err
			}
		}
	}
	return nil
}
