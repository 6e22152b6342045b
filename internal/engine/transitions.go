package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// unsaved is the status of a task that is being created.
const unsaved task.Status = ""

// transitions lists, for each status, the statuses to which a task may move from it. A task may also keep its status
// and get another reason. docs/architecture.md draws this table, and a test checks that the two agree.
var transitions = map[task.Status][]task.Status{
	unsaved: {task.AwaitingApproval, task.Queued, task.Waiting},
	// With approval turned off, a task that awaited it starts without passing through the queue.
	// Any task that has work and has not ended needs input once a person takes it over.
	task.AwaitingApproval: {task.Queued, task.Running, task.Waiting, task.NeedsInput, task.Rejected, task.Cancelled},
	// A task that repairs a pull request succeeds when that is merged, even if the task is not running then.
	task.Queued: {task.AwaitingApproval, task.Running, task.Waiting, task.NeedsInput, task.Succeeded, task.Cancelled},
	// A run that finds its issue reworded has to be approved again.
	task.Running: {
		task.AwaitingApproval, task.Queued, task.Waiting, task.NeedsInput, task.Succeeded, task.Failed, task.Cancelled,
	},
	// A parent that waits for its subtasks needs input once one of them has been given up.
	task.Waiting:    {task.AwaitingApproval, task.Queued, task.Running, task.NeedsInput, task.Succeeded, task.Cancelled},
	task.NeedsInput: {task.AwaitingApproval, task.Queued, task.Waiting, task.Succeeded, task.Cancelled},
	// A task that was given up (failed, rejected or cancelled) starts again as a new task would.
	// A task that has succeeded never starts again.
	task.Failed:    {task.AwaitingApproval, task.Queued, task.Waiting},
	task.Rejected:  {task.AwaitingApproval, task.Queued, task.Waiting},
	task.Cancelled: {task.AwaitingApproval, task.Queued, task.Waiting},
	task.Succeeded: {},
}

// SetStatus stores t with the given status, and records no event. It is the only code that changes a status, and
// refuses a change that the table of transitions lacks.
func (tx *Txn) SetStatus(ctx context.Context, t *store.Task, status task.Status, reason task.Reason) error {
	if status != t.Status && !slices.Contains(transitions[t.Status], status) {
		return fmt.Errorf("%s cannot go from %s to %s; this is a fault in OpenSwarm, so please report it",
			t.ID, t.Status, status)
	}
	reason.Text = tx.Secrets.Clean(reason.Text)
	t.Status, t.Reason, t.UpdatedAt = status, reason, tx.Now
	// A task that comes back to awaiting approval needs a new request for it.
	t.Announced = t.Announced && status == task.AwaitingApproval
	return tx.SaveTask(ctx, t)
}

// Move is [Txn.SetStatus] together with the event that tells of it.
func (tx *Txn) Move(
	ctx context.Context, t *store.Task, status task.Status, reason task.Reason, kind task.EventKind, text string,
) error {
	if err := tx.SetStatus(ctx, t, status, reason); err != nil {
		return err
	}
	return tx.Record(ctx, t, kind, text)
}

// Hold makes t wait, as [task.Queued] or [task.Waiting], with an event that gives the reason.
func (tx *Txn) Hold(ctx context.Context, t *store.Task, status task.Status, reason task.Reason) error {
	return tx.Move(ctx, t, status, reason, task.EventWaiting, reason.Text)
}

// SaveAndRecord stores edits to t that leave its status as it is, with the event that tells of them.
func (tx *Txn) SaveAndRecord(ctx context.Context, t *store.Task, kind task.EventKind, text string) error {
	return tx.Move(ctx, t, t.Status, t.Reason, kind, text)
}
