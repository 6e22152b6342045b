package bot

import (
	"context"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/control/schedules"
)

func (b *Bot) addSchedule(ctx context.Context, c call) (chatops.Message, error) {
	path, err := b.control.ProjectPath(c.project)
	if err != nil {
		return chatops.Message{}, err
	}
	work := control.Work{Text: control.ParseText(c.text), Path: path, Workflow: c.workflow}
	added, err := schedules.For(b.control).AddSchedule(ctx, schedules.NewSchedule{
		Name: c.name, Cron: c.cron, Timezone: c.timezone, Work: work, Now: c.now,
	})
	return state("The schedule is added.", added), err
}

func (b *Bot) schedules(ctx context.Context, _ call) (chatops.Message, error) {
	all, err := schedules.For(b.control).Schedules(ctx)
	if len(all) == 0 {
		return chatops.Message{Head: "There are no schedules. `!help schedule` shows how to add one."}, err
	}
	return chatops.Message{Body: listOf(all, schedules.Schedule.String), Monospace: true}, err
}

func changeSchedule(
	change func(schedules.Service, context.Context, string) (schedules.Schedule, error), done string,
) action {
	return func(b *Bot, ctx context.Context, c call) (chatops.Message, error) {
		changed, err := change(schedules.For(b.control), ctx, c.name)
		return state("The schedule is "+done+".", changed), err
	}
}

func (b *Bot) runSchedule(ctx context.Context, c call) (chatops.Message, error) {
	t, err := schedules.For(b.control).RunSchedule(ctx, c.name)
	return b.confirmOrder(ctx, t), err
}
