package bot

import (
	"context"
	"fmt"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/workflows"
	"github.com/openswarm/openswarm/pkg/task"
)

const listedRuns = 20

func (b *Bot) listWorkflows(ctx context.Context, _ call) (chatops.Message, error) {
	installed, err := workflows.For(b.control).Workflows(ctx)
	return state("", installed), err
}

func (b *Bot) workflowRuns(ctx context.Context, _ call) (chatops.Message, error) {
	runs, err := workflows.For(b.control).WorkflowRuns(ctx)
	if len(runs) == 0 {
		return chatops.Message{Head: "No workflow has been run. `!workflow list` shows those that can be."}, err
	}
	latest := runs[:min(len(runs), listedRuns)]
	return chatops.Message{
		Head: b.chat.Bold("Workflow runs") + fmt.Sprintf(": the latest %d of %d", len(latest), len(runs)),
		Body: listOf(latest, func(t task.Task) string {
			return fmt.Sprintf("%s (%s): %s", control.Headline(t), t.Workflow, tag(t.Status))
		}),
	}, err
}

func (b *Bot) workflowStatus(ctx context.Context, c call) (chatops.Message, error) {
	id, err := workflows.For(b.control).SearchRuns(ctx, c.id)
	if err != nil {
		return chatops.Message{}, err
	}
	detail, err := b.control.Show(ctx, id)
	if err != nil || detail.Run == nil {
		return chatops.Message{}, err
	}
	return b.withButtons(ctx, chatops.Message{
		Head: b.heading("🔎", detail.Task, "follows "+b.line(detail.Workflow)+", and "+detail.Status.Predicate()),
		Body: lines(detail.Run.String(), control.DescribeHold(detail.Reason)), Monospace: true, Tail: b.advice(detail.Actions),
	}, detail.Task), nil
}

// onRun wraps a command about a task, so that it takes any name of a run that FindRun accepts.
func onRun(act action) action {
	return func(b *Bot, ctx context.Context, c call) (_ chatops.Message, err error) {
		c.id, err = workflows.For(b.control).FindRun(ctx, c.id)
		if err != nil {
			return chatops.Message{}, err
		}
		return act(b, ctx, c)
	}
}

func (b *Bot) resumeRun(ctx context.Context, c call) (chatops.Message, error) {
	if err := b.checkObstacleSeen(ctx, c); err != nil {
		return chatops.Message{}, err
	}
	t, err := workflows.For(b.control).ResumeRun(ctx, c.id, c.goAhead())
	return b.confirm(ctx, t, "goes on"), err
}
