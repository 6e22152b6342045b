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

// liftPauses has all that waits for a mendable problem tried again now. The
// problems stay on record, so that finding them unchanged raises no second alert.
func (c *change) liftPauses(ctx context.Context) error {
	conditions, err := c.Conditions(ctx)
	if err != nil {
		return err
	}
	for _, condition := range conditions {
		if mendable(condition.Code) {
			condition.Until = time.Time{}
			if err := c.SaveCondition(ctx, condition); err != nil {
				return err
			}
		}
	}
	waiting, err := c.TasksIn(ctx, task.Waiting)
	if err != nil {
		return err
	}
	for i := range waiting {
		if mendable(waiting[i].Code) {
			if err := c.enqueue(ctx, &waiting[i]); err != nil {
				return err
			}
		}
	}
	return nil
}
