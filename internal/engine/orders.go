package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// The queue's order is the DecisionEngine's ranks, from 1, between these two.
const (
	rankOrdered  = 0
	rankUnranked = math.MaxInt32
)

// RefusalError is an order that does not fit the task. Its text is for the person who gave it.
type RefusalError struct {
	Text string
}

func (e *RefusalError) Error() string { return e.Text }

func refuse(format string, args ...any) error {
	return &RefusalError{Text: fmt.Sprintf(format, args...)}
}

// UnknownTask returns the refusal for an id that names no task.
func UnknownTask(id string) error {
	return refuse("there is no task %s; `tasks` lists them, and `why %[1]s` explains an issue that was passed over", id)
}

// AddToBacklog creates a task in the built-in backlog.
func (e *Engine) AddToBacklog(ctx context.Context, project config.Project, text task.Text, order store.Order) (store.Task, error) {
	t := store.Task{Task: task.Task{Source: task.FromBacklog, Project: project.Name, Path: project.Path}, Rank: rankUnranked, Order: order}
	err := e.update(ctx, func(c *change) error { return c.create(ctx, &t, text) })
	return t, err
}

// AddOrder creates a task that a person has ordered, and so approved. It goes
// ahead of the queue, and ends as a task from the backlog would.
func (e *Engine) AddOrder(ctx context.Context, project config.Project, text task.Text, order store.Order, by string) (store.Task, error) {
	t := store.Task{Task: task.Task{Source: task.FromOrder, Project: project.Name, Path: project.Path}, Rank: rankOrdered, Order: order}
	err := e.update(ctx, func(c *change) error {
		t.Approval.OrderedAt = c.now
		if err := c.create(ctx, &t, text); err != nil {
			return err
		}
		return c.record(ctx, &t, task.EventApproved, "Ordered by "+by+".")
	})
	return t, err
}

// order applies a person's order to one task, and returns the task as it then stands.
func (e *Engine) order(ctx context.Context, id string, apply func(*change, *store.Task) error) (store.Task, error) {
	var t store.Task
	err := e.update(ctx, func(c *change) error {
		var err error
		if t, err = c.Task(ctx, id); errors.Is(err, store.ErrNotFound) {
			return UnknownTask(id)
		} else if err != nil {
			return err
		}
		return apply(c, &t)
	})
	return t, err
}

// standing says where a task stands, for a refusal.
func standing(t *store.Task) string {
	return strings.TrimSpace(fmt.Sprintf("%s is %s. %s", t.ID, t.Status, t.Text))
}

// Approve allows the task to start, with its text as it is now. A person who reads
// requests at the destination readAt, if any, cannot approve text that is still on its way there.
func (e *Engine) Approve(ctx context.Context, id, by string, readAt store.Destination) (store.Task, error) {
	return e.order(ctx, id, func(c *change, t *store.Task) error { return c.approve(ctx, t, by, readAt) })
}

// ApproveText is [Engine.Approve], if the task's text still has the given digest.
func (e *Engine) ApproveText(ctx context.Context, id, digest, by string) (store.Task, error) {
	return e.order(ctx, id, func(c *change, t *store.Task) error {
		if digest != t.Approval.TextDigest {
			return refuse("the text of %s has just changed; read it again, then approve it", t.ID)
		}
		return c.approve(ctx, t, by, "")
	})
}

func (c *change) approve(ctx context.Context, t *store.Task, by string, readAt store.Destination) error {
	if t.Status != task.AwaitingApproval && t.Code != task.ReasonAutoStopped {
		return refuse("nothing to approve: %s", standing(t))
	}
	if t.Approval.Reworded {
		unsettled, err := c.TasksUnsettledAt(ctx, readAt, c.now)
		if err != nil {
			return err
		}
		if slices.Contains(unsettled, t.ID) {
			return refuse("the text of %s has just changed. Read the new request, then `approve %[1]s`.", t.ID)
		}
	}
	t.Approval = store.Approval{TextDigest: t.Approval.TextDigest, ApprovedDigest: t.Approval.TextDigest, Shown: true, OrderedAt: c.now}
	if err := c.enqueue(ctx, t); err != nil {
		return err
	}
	return c.record(ctx, t, task.EventApproved, "Approved by "+by+".")
}

// Reject gives up a task that awaits approval.
func (e *Engine) Reject(ctx context.Context, id, by string) (store.Task, error) {
	return e.order(ctx, id, func(c *change, t *store.Task) error {
		switch {
		case t.Status.Ended():
			return refuse("nothing to reject: %s", standing(t))
		case t.Status != task.AwaitingApproval:
			return refuse("%s does not await approval: it is %s. Give it up with `cancel %[1]s`.", t.ID, t.Status)
		}
		status := task.Rejected
		if t.Progress.Started {
			status = task.Cancelled // its issue has to be handed back
		}
		reason := because(task.ReasonRejected, "Rejected by %s. `retry %s` brings it back.", by, t.ID)
		return c.end(ctx, t, status, reason, reason.Text)
	})
}

// Cancel gives up a task with its subtasks, and stops its agents. Its worktree is kept.
func (e *Engine) Cancel(ctx context.Context, id, by string) (store.Task, error) {
	return e.order(ctx, id, func(c *change, t *store.Task) error {
		if t.Status.Ended() {
			return refuse("nothing to cancel: %s", standing(t))
		}
		reason := because(task.ReasonCancelled, "Cancelled by %s. `retry %s` goes on from its work so far.", by, t.ID)
		return c.end(ctx, t, task.Cancelled, reason, reason.Text)
	})
}

// Retry starts a task that was given up again, from its kept worktree.
func (e *Engine) Retry(ctx context.Context, id, by string) (store.Task, error) {
	return e.order(ctx, id, func(c *change, t *store.Task) error { return c.retry(ctx, t, by) })
}

func (c *change) retry(ctx context.Context, t *store.Task, by string) error {
	if !t.Status.GivenUp() {
		return refuse("only a task that was given up can be retried: %s", standing(t))
	}
	if err := c.checkParentWaits(ctx, t); err != nil {
		return err
	}
	t.Approval.OrderedAt = c.now
	return errors.Join(c.restart(ctx, t, "Retried by "+by+"."), c.tellFamily(ctx, t))
}

// Resume lets a task that needs input go on. The answer reaches its next stage.
func (e *Engine) Resume(ctx context.Context, id, answer, by string) (store.Task, error) {
	return e.order(ctx, id, func(c *change, t *store.Task) error { return c.resume(ctx, t, answer, by) })
}

func (c *change) resume(ctx context.Context, t *store.Task, answer, by string) error {
	answer = strings.TrimSpace(answer)
	switch {
	case t.Status != task.NeedsInput:
		return refuse("only a task that needs input can be resumed: %s", standing(t))
	case t.Code == task.ReasonQuestion && answer == "":
		return refuse("an answer is missing: %s", standing(t))
	}
	if t.Approval.OrderedAt = c.now; awaitsSubtasks(t) {
		return c.resumeParent(ctx, t, answer, by)
	}
	t.Progress.Answer = strings.TrimSpace(t.Progress.Answer + "\n\n" + c.secrets.Clean(answer))
	forgetSetbacks(t)
	allowProtected(t, answer)
	if t.Code == task.ReasonTaskBudget {
		if err := c.grantBudget(ctx, t); err != nil {
			return err
		}
	}
	if err := c.liftPauses(ctx, mendable); err != nil {
		return err
	}
	if err := c.enqueue(ctx, t); err != nil {
		return err
	}
	return errors.Join(c.record(ctx, t, task.EventResumed, "Resumed by "+by+". "+answer), c.tellFamily(ctx, t))
}

// GoOn is [Engine.Resume], or for a task that was given up [Engine.Retry] with the answer as steering.
func (e *Engine) GoOn(ctx context.Context, id, answer, by string) (store.Task, error) {
	return e.order(ctx, id, func(c *change, t *store.Task) error { return c.goOn(ctx, t, answer, by) })
}

func (c *change) goOn(ctx context.Context, t *store.Task, answer, by string) error {
	if !t.Status.GivenUp() {
		return c.resume(ctx, t, answer, by)
	}
	if err := c.retry(ctx, t, by); err != nil || strings.TrimSpace(answer) == "" {
		return err
	}
	return c.steer(ctx, t, strings.TrimSpace(answer), by)
}

// ChangeSettings edits the settings.
func (e *Engine) ChangeSettings(ctx context.Context, edit func(*store.Settings)) error {
	return e.update(ctx, func(c *change) error {
		edit(&c.settings)
		return c.SaveSettings(ctx, c.settings)
	})
}
