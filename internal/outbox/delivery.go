// Package outbox delivers effects: the writes to outside services that were queued with a change to a task.
package outbox

import (
	"context"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Delivery is an effect together with the event and the task that it is about.
type Delivery struct {
	store.Effect
	Event task.Event
	// Task is zero for an event about OpenSwarm as a whole.
	Task store.Task
}

// Sender makes an effect's write. It gets the same effect again until it returns nil or an [*Error] that is
// Final, so the write must land only once however often it is tried.
type Sender func(ctx context.Context, delivery Delivery) error

// Error is a failure that a [Sender] has classified. Any other error counts as an outage.
type Error struct {
	// Reason is the destination's problem. Its Until is the earliest next try.
	Reason task.Reason
	// Final says that this write can never land, and that the writes after it may go ahead.
	Final bool
	// cause is set for an error that its sender did not classify.
	cause error
}

func (e *Error) Error() string { return e.Reason.Text }
