package engine

import (
	"context"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/store"
)

// ChangeSettings edits the settings.
func (e *Engine) ChangeSettings(ctx context.Context, edit func(*store.Settings)) error {
	return e.Update(ctx, func(tx *Txn) error {
		edit(&tx.Settings)
		return tx.SaveSettings(ctx, tx.Settings)
	})
}

// AdoptConfig makes cfg the config that commands act on, in any process. Only the leader's config is adopted.
func (tx *Txn) AdoptConfig(ctx context.Context, cfg *config.Config, confinement store.Confinement) error {
	tx.Settings.Adopt(Configured(cfg))
	tx.Settings.Confinement = confinement
	return tx.SaveSettings(ctx, tx.Settings)
}

// RetryWhatWaited retries now whatever a restart or a new config may have mended: tasks that wait for a credential,
// a program or a service, and effects. Requests for approval are repeated to a chat that missed them.
func (tx *Txn) RetryWhatWaited(ctx context.Context) error {
	if err := tx.liftPauses(ctx, personMayHaveMended); err != nil {
		return err
	}
	for _, chat := range tx.Settings.Configured.Chats {
		if err := tx.ForgetUnsentRequests(ctx, chat); err != nil {
			return err
		}
	}
	return tx.HurryEffects(ctx)
}

// Configured returns the part of cfg that [store.Settings] keeps.
func Configured(cfg *config.Config) store.Configured {
	auto := cfg.Autonomous
	configured := store.Configured{
		Enabled: auto.Enabled, AutoApprove: auto.AutoApprove, Schedule: auto.Schedule,
		PairMode: cfg.ResolveRoles(config.Project{}, config.Choice{}).Reviewer.Enabled,
		Reports:  destinations(cfg.ReportsTo()), Chats: destinations(cfg.Chats()),
		Notify: store.Destination(cfg.Operations.Notify),
		Window: auto.RateLimit.Window, MaxTasks: int(auto.RateLimit.MaxTasks), MaxConcurrent: int(auto.MaxConcurrentTasks),
		TurboHeartbeat: auto.Turbo.Heartbeat, TurboDuration: auto.Turbo.Duration, TurboDailyCap: int(auto.Turbo.DailyCap),
		Budget: configuredBudget(auto.Budget),
	}
	if hours := auto.TimeWindow.Hours; hours != nil {
		configured.Hours = &store.Hours{
			Start: hours.Start, End: hours.End, Days: hours.Days, Timezone: auto.TimeWindow.Timezone,
		}
	}
	for _, project := range cfg.AllowedProjects() {
		configured.Projects = append(configured.Projects, store.ConfiguredProject{
			Name: project.Name, Path: project.Path, Budget: configuredBudget(project.Budget),
			MaxTasks: int(project.RateLimit.MaxTasksPerProject), MaxConcurrent: int(project.MaxConcurrentTasks),
		})
	}
	return configured
}

func destinations(names []string) []store.Destination {
	var all []store.Destination
	for _, name := range names {
		all = append(all, store.Destination(name))
	}
	return all
}

func configuredBudget(b config.Budget) store.Budget {
	return store.Budget{
		PerTaskUSD: float64(b.PerTaskUSD), PerTaskTokens: int64(b.PerTaskTokens), DailyUSD: float64(b.DailyUSD),
	}
}

// Confinement says what confines agents under cfg, on this machine.
func Confinement(cfg *config.Config) store.Confinement {
	found := store.Confinement{Mode: cfg.Sandbox.Mode}
	box, err := confinement.Sandbox(cfg)
	switch {
	case err != nil:
		found.Warning = err.Error()
	case box != nil:
		found.Backend, found.Network = box.Name(), cfg.Sandbox.Network
	}
	return found
}
