package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/pkg/task"
)

// predates reports whether the call was missed, and written before the event.
func (c call) predates(event task.Event) bool {
	return !c.missedAt.IsZero() && event.Time.After(c.missedAt)
}

// checkRequestSeen refuses a missed approval or rejection that would cover a
// task or a text that its author cannot have seen.
func (b *Bot) checkRequestSeen(ctx context.Context, c call) error {
	if c.missedAt.IsZero() {
		return nil
	}
	pending, pendingErr := b.store.TasksIn(ctx, task.AwaitingApproval)
	untold, untoldErr := b.store.TasksUnsettledAt(ctx, b.channel.Service, c.missedAt)
	for _, t := range pending {
		if c.id != "" && !strings.EqualFold(c.id, t.ID) && !strings.EqualFold(c.id, t.Identifier) {
			continue
		}
		request, err := b.store.LastEventAmong(ctx, t.ID, task.EventApprovalRequested)
		if err != nil {
			return err
		}
		// A task without a request can still be known by its id, from a listing.
		unknown := request.ID == 0 && (c.id == "" || t.UpdatedAt.After(c.missedAt))
		if unknown || c.predates(request) || (t.Approval.Reworded && slices.Contains(untold, t.ID)) {
			return &engine.RefusalError{Text: fmt.Sprintf(
				"that was sent while the bot was away, and %s is new or has changed since. Read it, "+
					"then `approve %[1]s` or `reject %[1]s`.", t.ID)}
		}
	}
	return errors.Join(pendingErr, untoldErr)
}

// checkObstacleSeen refuses a missed resume that would answer a later question, or grant a budget that was spent later.
func (b *Bot) checkObstacleSeen(ctx context.Context, c call) error {
	if c.missedAt.IsZero() {
		return nil
	}
	t, err := b.control.Task(ctx, c.id)
	if err != nil {
		return err
	}
	stop, err := b.store.LastEventAmong(ctx, t.ID, task.EventNeedsInput)
	if t.Status == task.NeedsInput && c.predates(stop) {
		return &engine.RefusalError{Text: fmt.Sprintf(
			"that was sent while the bot was away, before %s stopped. Read `why %[1]s`, then send it again.", t.ID)}
	}
	return err
}
