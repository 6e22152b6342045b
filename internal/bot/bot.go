// Package bot is OpenSwarm's face on Discord: it turns commands into calls to
// the control service, and events into reports.
package bot

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/discord"
	"github.com/openswarm/openswarm/pkg/task"
)

// Options are what a [Bot] works with. All are required.
type Options struct {
	Config  config.Discord
	Control *control.Service
	Engine  *engine.Engine
	Secrets *redact.Secrets
	Logger  *zap.Logger
}

// Bot takes commands from one channel, and reports to it.
type Bot struct {
	client  *discord.Client
	control *control.Service
	engine  *engine.Engine
	secrets *redact.Secrets
	logger  *zap.Logger
}

// New returns a bot. It does not contact Discord.
func New(opts Options) (*Bot, error) {
	client, err := discord.New(discord.Options{
		Token: opts.Config.Token, ChannelID: opts.Config.ChannelID, APIURL: opts.Config.APIURL,
		AllowedUsers: opts.Config.AllowedUsers, AllowedRoles: opts.Config.AllowedRoles, Logger: opts.Logger,
	})
	if err != nil {
		return nil, err
	}
	return &Bot{client: client, control: opts.Control, engine: opts.Engine, secrets: opts.Secrets, logger: opts.Logger}, nil
}

// Run holds the gateway and takes commands. It returns only when ctx ends, even
// if Discord refuses the bot: that is reported, and the daemon carries on.
func (b *Bot) Run(ctx context.Context) {
	handlers := discord.Handlers{Commands: map[string]discord.Handler{}, Unknown: b.unknown, Health: b.noteHealth}
	for _, cmd := range commands() {
		handlers.Commands[cmd.name()] = b.handle
	}
	_ = b.client.Listen(ctx, handlers) // noteHealth has heard of it
	<-ctx.Done()
}

func (b *Bot) noteHealth(ctx context.Context, problem *discord.Error) {
	var err error
	switch {
	case problem == nil:
		b.logger.Info("connected to Discord")
		err = b.engine.ReportWorking(ctx, store.DiscordGateway)
	case problem.Kind == discord.Misconfigured:
		reason := task.Reason{Code: task.ReasonCredentials, Text: b.secrets.Clean(problem.Message)}
		b.logger.Error("Discord commands are off", zap.String("reason", reason.Text))
		err = b.engine.ReportProblem(ctx, store.DiscordGateway, reason)
	default:
		reason := task.Reason{Code: task.ReasonOutage, Text: b.secrets.Clean(problem.Message)}
		b.logger.Warn("disconnected from Discord; reconnecting", zap.String("reason", reason.Text))
		err = b.engine.ReportProblem(ctx, store.DiscordGateway, reason)
	}
	if err != nil && ctx.Err() == nil {
		b.logger.Error("cannot record the state of Discord's gateway", zap.Error(err))
	}
}

// Deliver is the [engine.Courier] for Discord. It works whether or not the gateway is up.
func (b *Bot) Deliver(ctx context.Context, delivery engine.Delivery) error {
	report, err := b.report(ctx, delivery)
	if err != nil {
		return err
	}
	once := discord.Once{Key: delivery.UUID}
	if delivery.Tries > 1 {
		once.FirstTry = delivery.FirstTriedAt
	}
	err = b.client.Send(ctx, b.clean(report), once)
	failure, ok := errors.AsType[*discord.Error](err)
	if !ok {
		return err
	}
	reason := task.Reason{Code: task.ReasonOutage, Text: failure.Message, Until: failure.RetryAt}
	switch failure.Kind {
	case discord.Misconfigured:
		reason.Code = task.ReasonCredentials
	case discord.RateLimited:
		reason.Code = task.ReasonRateLimited
	case discord.Outage, discord.Refused:
	}
	return &engine.DeliveryError{Reason: reason, Final: failure.Kind == discord.Refused}
}
