package engine

import (
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Steer passes a person's words to the next stage of a task, and of its unfinished subtasks.
func (e *Engine) Steer(ctx context.Context, id, text, by string) (store.Task, error) {
	return e.order(ctx, id, func(c *change, t *store.Task) error {
		switch {
		case t.Status.Ended():
			return refuse("too late to steer: %s", standing(t))
		case t.Progress.Publishing:
			return refuse("too late to steer: %s is being published.", t.ID)
		}
		return errors.Join(c.steer(ctx, t, text, by), c.lookAt(ctx, t))
	})
}

// steer reaches the subtasks that were given up too, since they have to be retried. For one
// that is being published, it is left to the parent's Worker.
func (c *change) steer(ctx context.Context, t *store.Task, text, by string) error {
	t.Progress.Steering = append(t.Progress.Steering, c.secrets.Clean(text))
	if err := c.move(ctx, t, t.Status, t.Reason, task.EventSteered, "Steered by "+by+": "+text); err != nil {
		return err
	}
	subtasks, err := c.Subtasks(ctx, t.ID)
	for i := range subtasks {
		if sub := &subtasks[i]; err == nil && sub.Status != task.Succeeded && !sub.Progress.Publishing {
			err = c.steer(ctx, sub, text, by)
		}
	}
	return err
}

// closeSteering is the point of no return. Steering either is stored before it,
// and sends the stage round again, or is refused.
func (d *driver) closeSteering(ctx context.Context) error {
	return d.note(ctx, func(t *store.Task) error {
		if len(t.Progress.Steering) > len(d.task.Progress.Steering) {
			return &setbackError{again: true, reason: task.Reason{Text: "Steering arrived just before publishing."}}
		}
		t.Progress.Publishing = true
		return nil
	})
}
