package bot

import (
	"context"
	"time"

	"github.com/openswarm/openswarm/pkg/discord"
	"github.com/openswarm/openswarm/pkg/task"
)

// threadAfterlife is how long after a task's end its thread is still searched for missed messages.
const threadAfterlife = 24 * time.Hour

func (b *Bot) isThread(ctx context.Context, channelID string) (bool, error) {
	taskID, err := b.store.TaskOfThread(ctx, b.channelID, channelID)
	return taskID != "", err
}

func (b *Bot) activeThreads(ctx context.Context) ([]string, error) {
	return b.store.ActiveThreads(ctx, b.channelID, time.Now().Add(-threadAfterlife))
}

// threadReply answers the task's question, or else steers it. It never resumes a
// task that stopped for another reason: a remark must not grant a budget.
func (b *Bot) threadReply(ctx context.Context, reply discord.Command) (discord.Message, error) {
	id, err := b.store.TaskOfThread(ctx, b.channelID, reply.ThreadID)
	if err != nil {
		return discord.Message{}, err
	}
	t, err := b.control.Task(ctx, id)
	if err != nil {
		return discord.Message{}, err
	}
	c := b.begin("a reply in the thread of "+id, reply)
	c.id, c.text = id, reply.Args
	asked, err := b.store.LastEventAmong(ctx, id, task.EventNeedsInput)
	if err != nil {
		return discord.Message{}, err
	}
	if !c.predates(asked) && t.Status == task.NeedsInput && t.Code == task.ReasonQuestion {
		return b.resume(ctx, c)
	}
	return b.steer(ctx, c)
}
