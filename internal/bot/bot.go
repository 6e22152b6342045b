// Package bot is OpenSwarm's face on Discord: it turns commands, clicks and replies
// into calls to the control service, and events into reports and status messages.
package bot

import (
	"context"
	"sync"
	"time"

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
	Store   *store.Store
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
	store   *store.Store

	channelID    string
	editInterval time.Duration
	// stirred holds a token while a card may be out of date.
	stirred chan struct{}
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
	return &Bot{
		client: client, control: opts.Control, engine: opts.Engine, secrets: opts.Secrets, logger: opts.Logger, store: opts.Store,
		channelID: opts.Config.ChannelID, editInterval: editInterval, stirred: make(chan struct{}, 1),
	}, nil
}

// Run takes commands and keeps the cards current. It returns only when ctx ends, even
// if Discord refuses the bot: that is reported, and the daemon carries on.
func (b *Bot) Run(ctx context.Context) {
	var parts sync.WaitGroup
	defer parts.Wait()
	parts.Go(func() { b.followEvents(ctx) })
	parts.Go(func() { b.keepCardsCurrent(ctx) })

	bookmark, err := b.store.Bookmark(ctx, b.channelID)
	if err != nil && ctx.Err() == nil {
		b.logger.Error("cannot tell which Discord commands were missed, so none is caught up on", zap.Error(err))
	}
	handlers := discord.Handlers{
		Commands: map[string]discord.Handler{}, Unknown: b.unknown, Health: b.noteHealth,
		Click: b.replying(b.click), Reply: b.replying(b.threadReply), IsThread: b.isThread, ActiveThreads: b.activeThreads,
		Bookmark: bookmark, SaveBookmark: b.saveBookmark,
	}
	for _, cmd := range commands() {
		slash := cmd.slash()
		handlers.Slash = append(handlers.Slash, slash)
		handlers.Commands[firstWord(cmd.words)] = b.replying(b.dispatch)
		handlers.Commands[firstWord(slash.Name)] = b.replying(b.dispatch)
	}
	_ = b.client.Listen(ctx, handlers) // noteHealth has heard of it
}

func (b *Bot) saveBookmark(ctx context.Context, bookmark int64) error {
	return b.store.Update(ctx, func(tx *store.Tx) error { return tx.SaveBookmark(ctx, b.channelID, bookmark) })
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
