package bot

import (
	"context"
	"time"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/chatops/inbox"
	"github.com/openswarm/openswarm/pkg/task"
)

// threadAfterlife is how long after a task's end its thread is still searched for missed messages.
const threadAfterlife = 24 * time.Hour

// OwnsThread reports whether the thread belongs to a task's card.
func (h handler) OwnsThread(ctx context.Context, threadID string) (bool, error) {
	taskID, err := h.store.TaskOfThread(ctx, h.channel, threadID)
	return taskID != "", err
}

// ActiveThreads lists the threads of the tasks that are open, or have ended lately.
func (h handler) ActiveThreads(ctx context.Context) ([]string, error) {
	return h.store.ActiveThreads(ctx, h.channel, time.Now().Add(-threadAfterlife))
}

// threadReply answers the task's question, or else steers it. It never resumes a
// task that stopped for another reason: a remark must not grant a budget.
func (b *Bot) threadReply(ctx context.Context, reply inbox.Command) (chatops.Message, error) {
	id, err := b.store.TaskOfThread(ctx, b.channel, reply.ThreadID)
	if err != nil {
		return chatops.Message{}, err
	}
	t, err := b.control.Task(ctx, id)
	if err != nil {
		return chatops.Message{}, err
	}
	c := b.begin("a reply in the thread of "+id, reply)
	c.id, c.text = id, reply.Args
	asked, err := b.store.LastEventAmong(ctx, id, task.EventNeedsInput)
	if err != nil {
		return chatops.Message{}, err
	}
	if !c.predates(asked) && t.Status == task.NeedsInput && t.Code == task.ReasonQuestion {
		return b.resume(ctx, c)
	}
	return b.steer(ctx, c)
}
