package bot

import (
	"context"
	"fmt"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/pkg/discord"
	"github.com/openswarm/openswarm/pkg/task"
)

const listedRuns = 20

func (b *Bot) workflowRuns(ctx context.Context, _ call) (discord.Message, error) {
	runs, err := b.control.WorkflowRuns(ctx)
	if len(runs) == 0 {
		return discord.Message{Head: "No workflow has been run. `!workflow list` shows those that can be."}, err
	}
	latest := runs[:min(len(runs), listedRuns)]
	return discord.Message{
		Head: fmt.Sprintf("**Workflow runs**: the latest %d of %d", len(latest), len(runs)),
		Body: listOf(latest, func(t task.Task) string {
			return fmt.Sprintf("%s (%s): `%s`", control.Headline(t), t.Workflow, t.Status)
		}),
	}, err
}

func (b *Bot) workflowStatus(ctx context.Context, c call) (discord.Message, error) {
	id, err := b.control.SearchRuns(ctx, c.id)
	if err != nil {
		return discord.Message{}, err
	}
	detail, err := b.control.Show(ctx, id)
	if err != nil || detail.Run == nil {
		return discord.Message{}, err
	}
	return b.withButtons(ctx, discord.Message{
		Head: b.heading("🔎", detail.Task, fmt.Sprintf("follows %s, and has the status `%s`", b.line(detail.Workflow), detail.Status)),
		Body: lines(detail.Run.String(), asTyped(control.DescribeReason(detail.Reason))), Monospace: true,
	}, detail.Task), nil
}

// onRun lets a command about a task name a run in any of its ways.
func onRun(act action) action {
	return func(b *Bot, ctx context.Context, c call) (_ discord.Message, err error) {
		if c.id, err = b.control.FindRun(ctx, c.id); err != nil {
			return discord.Message{}, err
		}
		return act(b, ctx, c)
	}
}

func (b *Bot) resumeRun(ctx context.Context, c call) (discord.Message, error) {
	if err := b.checkObstacleSeen(ctx, c); err != nil {
		return discord.Message{}, err
	}
	t, err := b.control.GoOn(ctx, c.id, c.text, c.by)
	return b.confirm(ctx, t, "goes on"), err
}
