package bot

import (
	"context"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/pkg/discord"
	"github.com/openswarm/openswarm/pkg/task"
)

// taskOrder is an order to one task, as the control service takes it.
type taskOrder func(ctx context.Context, id, by string) (task.Task, error)

func (b *Bot) approve(ctx context.Context, c call) (discord.Message, error) {
	return b.order(ctx, c, b.control.ApproveFromDiscord, "is approved")
}

func (b *Bot) reject(ctx context.Context, c call) (discord.Message, error) {
	return b.order(ctx, c, b.control.Reject, "is rejected")
}

func (b *Bot) cancel(ctx context.Context, c call) (discord.Message, error) {
	return b.order(ctx, c, needingID(b.control.Cancel), "is being stopped")
}

func (b *Bot) retry(ctx context.Context, c call) (discord.Message, error) {
	return b.order(ctx, c, needingID(b.control.Retry), "will be tried again")
}

func (b *Bot) resume(ctx context.Context, c call) (discord.Message, error) {
	id, answer := cutWord(c.args)
	resume := func(ctx context.Context, id, by string) (task.Task, error) {
		return b.control.Resume(ctx, id, unquote(answer), by)
	}
	return b.order(ctx, call{args: id, by: c.by}, needingID(resume), "goes on")
}

func needingID(order taskOrder) taskOrder {
	return func(ctx context.Context, id, by string) (task.Task, error) {
		if id == "" {
			return task.Task{}, errUsage
		}
		return order(ctx, id, by)
	}
}

// order gives an order to the task that the call names, and says where it then stands.
func (b *Bot) order(ctx context.Context, c call, give taskOrder, done string) (discord.Message, error) {
	id, extra := cutWord(c.args)
	if extra != "" {
		return discord.Message{}, errUsage
	}
	t, err := give(ctx, id, c.by)
	if err != nil {
		return discord.Message{}, err
	}
	return discord.Message{Head: b.heading("👌", t, done), Body: asTyped(control.DescribeReason(t.Reason))}, nil
}

func (b *Bot) why(ctx context.Context, c call) (discord.Message, error) {
	id, extra := cutWord(c.args)
	if id == "" || extra != "" {
		return discord.Message{}, errUsage
	}
	why, err := b.control.Why(ctx, id)
	if err != nil {
		return discord.Message{}, err
	}
	standing, reason := "is not a task", control.DescribeReason(why.Reason)
	if why.Status != "" {
		standing = "has the status `" + string(why.Status) + "`"
		if why.Decision != nil {
			reason = lines(reason, fmt.Sprintf("The last heartbeat's decision: %s", control.DescribeReason(why.Decision.Reason)))
		}
	}
	return discord.Message{Head: b.heading("🔎", task.Task{ID: why.ID, Title: why.Title}, standing), Body: asTyped(reason)}, nil
}

// unquote takes off the quotes around the whole of text, also the curly ones that a phone types.
func unquote(text string) string {
	for _, pair := range [][2]string{{`"`, `"`}, {"“", "”"}, {"'", "'"}} {
		inner, opened := strings.CutPrefix(text, pair[0])
		inner, closed := strings.CutSuffix(inner, pair[1])
		if opened && closed && !strings.Contains(inner, pair[1]) {
			return inner
		}
	}
	return text
}
