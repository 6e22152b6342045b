package bot

import (
	"context"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/pkg/discord"
)

func (b *Bot) addSchedule(ctx context.Context, c call) (discord.Message, error) {
	path, err := b.control.ProjectPath(c.project)
	if err != nil {
		return discord.Message{}, err
	}
	work := control.Work{Text: control.Titled(c.text), Path: path, Workflow: c.workflow}
	added, err := b.control.AddSchedule(ctx, control.NewSchedule{Name: c.name, Cron: c.cron, Timezone: c.timezone, Work: work, Now: c.now})
	return state("The schedule is added.", added), err
}

func (b *Bot) schedules(ctx context.Context, _ call) (discord.Message, error) {
	schedules, err := b.control.Schedules(ctx)
	if len(schedules) == 0 {
		return discord.Message{Head: "There are no schedules. `!help schedule` shows how to add one."}, err
	}
	return discord.Message{Body: listOf(schedules, control.Schedule.String), Monospace: true}, err
}

func changeSchedule(change func(*control.Service, context.Context, string) (control.Schedule, error), done string) action {
	return func(b *Bot, ctx context.Context, c call) (discord.Message, error) {
		changed, err := change(b.control, ctx, c.name)
		return state("The schedule is "+done+".", changed), err
	}
}

func (b *Bot) runSchedule(ctx context.Context, c call) (discord.Message, error) {
	t, err := b.control.RunSchedule(ctx, c.name)
	return b.confirmOrder(ctx, t), err
}
