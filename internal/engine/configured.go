package engine

import (
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
)

// Configured returns the part of cfg that [store.Settings] keeps.
func Configured(cfg *config.Config) store.Configured {
	auto := cfg.Autonomous
	configured := store.Configured{
		Enabled: auto.Enabled, AutoApprove: auto.AutoApprove, Schedule: auto.Schedule,
		PairMode: cfg.Cast(config.Project{}, config.Choice{}).Reviewer.Enabled,
		Discord:  cfg.Discord.Token != "", Slack: cfg.Notifications.SlackWebhookURL != "", Webhook: cfg.Notifications.WebhookURL != "",
		Window: auto.RateLimit.Window, MaxTasks: int(auto.RateLimit.MaxTasks), MaxConcurrent: int(auto.MaxConcurrentTasks),
		TurboHeartbeat: auto.Turbo.Heartbeat, TurboDuration: auto.Turbo.Duration, TurboDailyCap: int(auto.Turbo.DailyCap),
		Budget: configuredBudget(auto.Budget), Unmetered: cfg.Unmetered(), Notify: store.Destination(cfg.Operations.Notify),
	}
	if hours := auto.TimeWindow.Hours; hours != nil {
		configured.Hours = &store.Hours{Start: hours.Start, End: hours.End, Days: hours.Days, Timezone: auto.TimeWindow.Timezone}
	}
	for _, project := range cfg.AllowedProjects() {
		configured.Projects = append(configured.Projects, store.ConfiguredProject{
			Name: project.Name, Path: project.Path, Budget: configuredBudget(project.Budget),
			MaxTasks: int(project.RateLimit.MaxTasksPerProject), MaxConcurrent: int(project.MaxConcurrentTasks),
		})
	}
	return configured
}

func configuredBudget(b config.Budget) store.Budget {
	return store.Budget{PerTaskUSD: float64(b.PerTaskUSD), PerTaskTokens: int64(b.PerTaskTokens), DailyUSD: float64(b.DailyUSD)}
}

// Config returns the one that is in force.
func (n *Node) Config() *config.Config { return n.current.Load() }

// Adopt has all that waited for a repair tried again and, if the node leads, makes its config
// the one that commands act on. A daemon calls it as it starts, and as it becomes the leader.
func (n *Node) Adopt(ctx context.Context) error {
	confinement := Confinement(n.Config())
	return n.engine.update(ctx, func(c *change) error {
		if n.seat != nil {
			if err := c.DescribeNode(ctx, n.describe()); err != nil {
				return err
			}
		}
		leads, err := n.leads(ctx, c)
		if leads {
			c.settings.Adopt(Configured(n.Config()))
			c.settings.Confinement = confinement
		}
		err = errors.Join(err, c.SaveSettings(ctx, c.settings), c.liftPauses(ctx, mendable), c.HurryEffects(ctx))
		if c.settings.Configured.Discord {
			err = errors.Join(err, c.ForgetUnsentRequests(ctx, store.Discord))
		}
		return err
	})
}

// Reload replaces the node's config. A running task gets it with its next stage.
func (n *Node) Reload(ctx context.Context, cfg *config.Config) error {
	n.current.Store(cfg)
	defer n.engine.orders.fire()
	return n.Adopt(ctx)
}
