package bot

import (
	"context"
	"fmt"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/workflows"
	"github.com/openswarm/openswarm/pkg/task"
)

// confirm says that a command was carried out, and where its task then stands.
func (b *Bot) confirm(ctx context.Context, t task.Task, done string) chatops.Message {
	reply := chatops.Message{Head: b.heading("👌", t, done), Body: control.DescribeHold(t.Reason), Tail: b.advice(t.Actions)}
	return b.withButtons(ctx, reply, t)
}

func (b *Bot) approve(ctx context.Context, c call) (chatops.Message, error) {
	if err := b.checkRequestSeen(ctx, c); err != nil {
		return chatops.Message{}, err
	}
	t, err := b.control.ApproveFromChat(ctx, c.id, c.by, b.channel.Service)
	return b.confirm(ctx, t, "is approved"), err
}

func (b *Bot) approveAll(ctx context.Context, c call) (chatops.Message, error) {
	if err := b.checkRequestSeen(ctx, c); err != nil {
		return chatops.Message{}, err
	}
	approved, err := b.control.ApproveAllFromChat(ctx, c.by, b.channel.Service)
	return chatops.Message{
		Head: fmt.Sprintf("👌 Approved: %d", len(approved)), Body: listOf(approved, control.Headline),
	}, err
}

func (b *Bot) reject(ctx context.Context, c call) (chatops.Message, error) {
	if err := b.checkRequestSeen(ctx, c); err != nil {
		return chatops.Message{}, err
	}
	t, err := b.control.Reject(ctx, c.id, c.by)
	return b.confirm(ctx, t, "is rejected"), err
}

func (b *Bot) cancel(ctx context.Context, c call) (chatops.Message, error) {
	t, err := b.control.Cancel(ctx, c.id, c.by)
	return b.confirm(ctx, t, "is being stopped"), err
}

func (b *Bot) retry(ctx context.Context, c call) (chatops.Message, error) {
	t, err := b.control.Retry(ctx, c.id, c.goAhead())
	return b.confirm(ctx, t, "will be tried again"), err
}

func (b *Bot) resume(ctx context.Context, c call) (chatops.Message, error) {
	if err := b.checkObstacleSeen(ctx, c); err != nil {
		return chatops.Message{}, err
	}
	t, err := b.control.Resume(ctx, c.id, c.goAhead())
	return b.confirm(ctx, t, "goes on"), err
}

func (b *Bot) steer(ctx context.Context, c call) (chatops.Message, error) {
	t, err := b.control.Steer(ctx, c.id, c.text, c.by)
	return b.confirm(ctx, t, "will get that at the Worker's next turn"), err
}

func (b *Bot) followUp(ctx context.Context, c call) (chatops.Message, error) {
	t, err := b.control.FollowUp(ctx, c.id, c.text, c.by, b.offers(c.files)...)
	return b.confirmOrder(ctx, t), err
}

// order creates an approved task to be done now. The task follows a workflow if the call names one.
func (b *Bot) order(ctx context.Context, c call) (chatops.Message, error) {
	path, err := b.control.ProjectPath(c.project)
	if err != nil {
		return chatops.Message{}, err
	}
	work := control.Work{Text: control.ParseText(c.text), Files: b.offers(c.files), Path: path, Workflow: c.workflow}
	t, err := b.control.AddApproved(ctx, work, c.by)
	reply := b.confirmOrder(ctx, t)
	if work.Workflow != "" {
		reply.Tail = lines(workflows.CriteriaReminder(work.Text), reply.Tail)
	}
	return reply, err
}

// confirmOrder confirms an order, and says how to steer the task while it has no thread yet.
func (b *Bot) confirmOrder(ctx context.Context, t task.Task) chatops.Message {
	reply := b.confirm(ctx, t, "is ordered, in "+b.line(t.Project))
	reply.Tail = lines(reply.Tail, "It gets a thread when it starts. Until then, `!steer "+t.ID+" TEXT` adds to it.")
	return reply
}
