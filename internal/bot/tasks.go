package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/discord"
	"github.com/openswarm/openswarm/pkg/task"
)

// confirm says that an order was carried out, and where its task then stands.
func (b *Bot) confirm(t task.Task, done string) discord.Message {
	return discord.Message{Head: b.heading("👌", t, done), Body: asTyped(control.DescribeReason(t.Reason))}
}

func (b *Bot) approve(ctx context.Context, c call) (discord.Message, error) {
	if err := b.checkSeen(ctx, c); err != nil {
		return discord.Message{}, err
	}
	t, err := b.control.ApproveFromDiscord(ctx, c.id, c.by)
	return b.confirm(t, "is approved"), err
}

func (b *Bot) approveAll(ctx context.Context, c call) (discord.Message, error) {
	if err := b.checkSeen(ctx, c); err != nil {
		return discord.Message{}, err
	}
	approved, err := b.control.ApproveAllFromDiscord(ctx, c.by)
	return discord.Message{Head: fmt.Sprintf("👌 Approved: %d", len(approved)), Body: listOf(approved, control.Headline)}, err
}

// checkSeen refuses a missed approval that would cover a task or a text that came after it was written.
func (b *Bot) checkSeen(ctx context.Context, c call) error {
	if c.missedAt.IsZero() {
		return nil
	}
	pending, pendingErr := b.store.TasksIn(ctx, task.AwaitingApproval)
	untold, untoldErr := b.store.TasksUnsettledAt(ctx, store.Discord, c.missedAt)
	for _, t := range pending {
		covered := c.id == "" || strings.EqualFold(c.id, t.ID) || strings.EqualFold(c.id, t.Identifier)
		if covered && (t.CreatedAt.After(c.missedAt) || (t.Approval.Reworded && slices.Contains(untold, t.ID))) {
			return &engine.RefusalError{Text: fmt.Sprintf(
				"that was sent while the bot was away, and %s is new or has changed since. Read its request, then `approve %[1]s`.", t.ID)}
		}
	}
	return errors.Join(pendingErr, untoldErr)
}

func (b *Bot) reject(ctx context.Context, c call) (discord.Message, error) {
	t, err := b.control.Reject(ctx, c.id, c.by)
	return b.confirm(t, "is rejected"), err
}

func (b *Bot) cancel(ctx context.Context, c call) (discord.Message, error) {
	t, err := b.control.Cancel(ctx, c.id, c.by)
	return b.confirm(t, "is being stopped"), err
}

func (b *Bot) retry(ctx context.Context, c call) (discord.Message, error) {
	t, err := b.control.Retry(ctx, c.id, c.by)
	return b.confirm(t, "will be tried again"), err
}

func (b *Bot) resume(ctx context.Context, c call) (discord.Message, error) {
	t, err := b.control.Resume(ctx, c.id, c.text, c.by)
	return b.confirm(t, "goes on"), err
}

func (b *Bot) steer(ctx context.Context, c call) (discord.Message, error) {
	t, err := b.control.Steer(ctx, c.id, c.text, c.by)
	return b.confirm(t, "will get that at the Worker's next turn"), err
}

func (b *Bot) dev(ctx context.Context, c call) (discord.Message, error) {
	t, err := b.control.Dev(ctx, c.project, control.Titled(c.text), c.by)
	return b.confirm(t, "is ordered, in "+b.line(t.Project)), err
}
