package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// awaitsSubtasks reports whether t has let go of its slot for them.
func awaitsSubtasks(t *store.Task) bool {
	return t.Code == task.ReasonSubtasks || t.Code == task.ReasonSubtaskStopped
}

// spawn creates the subtasks of an outcome, and has t wait for them.
func (c *change) spawn(ctx context.Context, t *store.Task, outcome flow.Outcome) error {
	if !maySpawn(t, outcome.Subtasks) {
		return c.park(ctx, t, because(task.ReasonInternal, "The flow asked for subtasks that the task cannot have."))
	}
	idOf := func(index int) string { return fmt.Sprintf("%s.%d", t.ID, index+1) }
	var listing strings.Builder
	for i, wanted := range outcome.Subtasks {
		sub := store.Task{
			Task:      task.Task{ID: idOf(i), Source: task.FromPlan, Parent: t.ID, Project: t.Project, Path: t.Path},
			SourceKey: uuid.NewString(), // also the id of its sub-issue
			Rank:      t.Rank, Attendant: t.Attendant, Order: t.Order, Approval: store.Approval{OrderedAt: t.Approval.OrderedAt},
			Progress: store.Progress{SharesBudgetWith: t.ID, BudgetAfterCall: t.Progress.BudgetAfterCall, Steering: t.Progress.Steering},
			Part:     store.Part{Origin: t.Source},
		}
		for _, index := range wanted.After {
			sub.Part.After = append(sub.Part.After, idOf(index))
		}
		if err := c.create(ctx, &sub, wanted.Text); err != nil {
			return err
		}
		if err := c.saveFlowState(ctx, sub.ID, wanted.State); err != nil {
			return err
		}
		if fmt.Fprintf(&listing, "\n%s: %s", sub.ID, sub.Title); len(sub.Part.After) > 0 {
			fmt.Fprintf(&listing, " (after %s)", strings.Join(sub.Part.After, ", "))
		}
	}
	t.Split = store.Split{Commit: t.Progress.BaseCommit, Tree: t.Progress.BaseTree, Then: outcome.Stage}
	return errors.Join(c.record(ctx, t, task.EventSplit, listing.String()), c.awaitSubtasks(ctx, t))
}

func maySpawn(t *store.Task, subtasks []flow.Subtask) bool {
	for i, subtask := range subtasks {
		if slices.ContainsFunc(subtask.After, func(index int) bool { return index < 0 || index >= i }) {
			return false
		}
	}
	return len(subtasks) > 0 && t.Parent == "" && t.Split.Commit == "" && t.Source != task.FromPullRequest
}

// awaitSubtasks has parent wait for them, and starts again those that were given up.
func (c *change) awaitSubtasks(ctx context.Context, parent *store.Task) error {
	subtasks, err := c.Subtasks(ctx, parent.ID)
	if err != nil {
		return err
	}
	for i := range subtasks {
		if sub := &subtasks[i]; sub.Status.GivenUp() {
			sub.Approval.OrderedAt = parent.Approval.OrderedAt
			if err := c.restart(ctx, sub, "Retried with "+parent.ID+"."); err != nil {
				return err
			}
		}
	}
	parent.Stage, parent.Reason = stageCombine, task.Reason{}
	return c.alignFamily(ctx, parent)
}

// resumeParent starts again the subtasks that were given up. Any words steer the whole family.
func (c *change) resumeParent(ctx context.Context, parent *store.Task, words, by string) error {
	subtasks, err := c.Subtasks(ctx, parent.ID)
	if err != nil {
		return err
	}
	asking := slices.IndexFunc(subtasks, func(sub store.Task) bool { return sub.Status == task.NeedsInput })
	if asking >= 0 && !slices.ContainsFunc(subtasks, func(sub store.Task) bool { return sub.Status.GivenUp() }) {
		return refuse("%s only waits for its subtask: %s", parent.ID, standing(&subtasks[asking]))
	}
	if err := c.record(ctx, parent, task.EventResumed, "Resumed by "+by+"."); err != nil {
		return err
	}
	if words != "" {
		if err := c.steer(ctx, parent, words, by); err != nil {
			return err
		}
	}
	return c.awaitSubtasks(ctx, parent)
}

// tellFamily follows a change in the status of t, which has been saved.
func (c *change) tellFamily(ctx context.Context, t *store.Task) error {
	if t.Split.Pending() && t.Status.GivenUp() {
		return c.cancelSubtasks(ctx, t)
	}
	if t.Parent == "" {
		return nil
	}
	parent, err := c.Task(ctx, t.Parent)
	if err != nil || !awaitsSubtasks(&parent) {
		return err
	}
	return c.alignFamily(ctx, &parent)
}

func (c *change) cancelSubtasks(ctx context.Context, parent *store.Task) error {
	reason := because(task.ReasonCancelled, "It was cancelled with %s. `retry %[1]s` goes on from the work so far.", parent.ID)
	subtasks, err := c.Subtasks(ctx, parent.ID)
	for i := range subtasks {
		if err == nil && !subtasks[i].Status.Ended() {
			err = c.end(ctx, &subtasks[i], task.Cancelled, reason, reason.Text)
		}
	}
	return err
}

// alignFamily gives a waiting parent, and its subtasks that wait for others, the status that follows from the rest.
func (c *change) alignFamily(ctx context.Context, parent *store.Task) error {
	subtasks, err := c.Subtasks(ctx, parent.ID)
	if err != nil {
		return err
	}
	var open, stopped []string
	var busy bool
	for i := range subtasks {
		sub := &subtasks[i]
		if sub.Code == task.ReasonBlocked {
			if err := c.enqueue(ctx, sub); err != nil {
				return err
			}
		}
		// A `run` that has nothing left to do does not wait for an answer.
		if sub.Status.GivenUp() || (sub.Status == task.NeedsInput && parent.Attendant != "") {
			stopped = append(stopped, "Its subtask "+standing(sub))
		}
		if sub.Status == task.NeedsInput {
			open = append(open, sub.ID+" (which needs input)")
		} else if sub.Status != task.Succeeded {
			open = append(open, sub.ID)
		}
		busy = busy || sub.Status == task.Running || sub.Status == task.Queued
	}
	waits := because(task.ReasonSubtasks, "It waits for its subtasks: %s.", strings.Join(open, ", "))
	switch {
	case len(open) == 0:
		return c.enqueue(ctx, parent)
	case len(stopped) == 0:
		return c.save(ctx, parent, task.Waiting, waits)
	case busy && parent.Attendant != "": // parking it would end the `run`, and the others with it
		waits.Text += "\n" + strings.Join(stopped, "\n")
		return c.move(ctx, parent, task.Waiting, waits, task.EventWaiting, waits.Text)
	}
	parked := because(task.ReasonSubtaskStopped, "%s\nFinished subtasks are kept. `resume %s` retries those that were given up, and `cancel %[2]s` gives up all.",
		strings.Join(stopped, "\n"), parent.ID)
	if sameReason(parent.Reason, parked) {
		return nil
	}
	return c.park(ctx, parent, parked)
}

// blockerOf returns why a subtask cannot start yet, or the zero reason.
func (c *change) blockerOf(ctx context.Context, t *store.Task) (task.Reason, error) {
	var awaited []string
	for _, id := range t.Part.After {
		switch other, err := c.Task(ctx, id); {
		case err != nil:
			return task.Reason{}, err
		case other.Status.GivenUp():
			return because(task.ReasonBlocked, "It builds on %s, which is %s. `retry %[1]s` lets both go on.", id, other.Status), nil
		case other.Status != task.Succeeded:
			awaited = append(awaited, id)
		}
	}
	if len(awaited) == 0 {
		return task.Reason{}, nil
	}
	return because(task.ReasonBlocked, "It waits for %s.", strings.Join(awaited, ", ")), nil
}

// checkParentWaits refuses to start a subtask again for a parent that would not take its work.
func (c *change) checkParentWaits(ctx context.Context, t *store.Task) error {
	if t.Parent == "" {
		return nil
	}
	parent, err := c.Task(ctx, t.Parent)
	if err != nil || awaitsSubtasks(&parent) {
		return err
	}
	return refuse("%s starts again with the task that it is a part of: %s", t.ID, standing(&parent))
}

// NameSubtask records what a subtask's sub-issue is called, and where it is.
func (e *Engine) NameSubtask(ctx context.Context, id, identifier, url string) error {
	_, err := e.order(ctx, id, func(c *change, t *store.Task) error {
		c.quiet, t.Identifier, t.URL = true, identifier, url
		return c.SaveTask(ctx, t)
	})
	return err
}
