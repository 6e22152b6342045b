package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/bot"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/prprocessor"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/internal/webhook"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// Options are the options of [Serve].
type Options struct {
	Location config.Location
	Config   *config.Config
	// Out takes the log, and Err its errors.
	Out, Err io.Writer
	// Journal says that they lead to systemd's.
	Journal bool
	// Reload has the config read again.
	Reload <-chan os.Signal
	// Ready, if set, is called once the daemon has started.
	Ready func(*App)
}

// Serve runs the daemon until ctx ends.
func Serve(ctx context.Context, opts Options) (err error) {
	if err := engine.CheckSandbox(opts.Config); err != nil {
		return err
	}
	if err := os.MkdirAll(opts.Location.Home, 0o700); err != nil {
		return fmt.Errorf("create the data directory: %w", err)
	}
	lock, err := presence.In(opts.Location.Home).LockDaemon(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Release()) }()
	app, err := open(ctx, opts.Location, opts.Config, store.Options{Verify: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, app.Close()) }()

	style := logStyle{json: opts.Config.Log.Format == config.LogJSON, journal: opts.Journal}
	d := &daemon{App: app, logger: newLogger(opts.Out, opts.Err, style, app.secrets), linearHinted: make(chan struct{}, 1)}
	if err := d.assemble(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.node.Leave()) }()
	return d.run(ctx, opts.Reload, func() error {
		err := lock.MarkReady()
		if err == nil && opts.Ready != nil {
			opts.Ready(app)
		}
		return err
	})
}

type daemon struct {
	*App
	logger *zap.Logger
	node   *engine.Node
	// These are nil where their service is not configured.
	tracker *tracker.Tracker
	bot     *bot.Bot
	watcher *prprocessor.Watcher

	leading atomic.Bool
	beats   beats
	// linearHinted holds a token while a webhook of Linear's waits for its heartbeat.
	linearHinted chan struct{}
}

func (d *daemon) assemble() error {
	nodeOptions, err := d.nodeOptions(d.logger, configuredToken)
	if err != nil {
		return err
	}
	nodeOptions.Daemon, nodeOptions.OnRelayed = true, d.takeHint
	if d.config.Linear.APIKey != "" {
		d.tracker = tracker.New(d.config.Linear, d.store, d.Engine)
		nodeOptions.Reread = d.tracker.Reread
	}
	if d.config.Discord.Token != "" {
		d.bot, err = bot.New(bot.Options{Config: d.config.Discord, Control: d.Control, Engine: d.Engine, Store: d.store, Secrets: d.secrets, Logger: d.logger})
		if err != nil {
			return err
		}
	}
	if d.node, err = d.Engine.Join(nodeOptions); err == nil && d.config.GitHub.Token != "" {
		d.watcher = prprocessor.New(prprocessor.Options{Engine: d.Engine, Node: d.node, Store: d.store, GitHub: nodeOptions.GitHub, Logger: d.logger})
	}
	return err
}

func (d *daemon) run(ctx context.Context, reload <-chan os.Signal, ready func() error) error {
	for _, warning := range Warnings(d.config) {
		d.logger.Warn(warning)
	}
	lastEvent, err := d.store.LastEventID(ctx)
	if err = errors.Join(err, d.node.Adopt(ctx)); err != nil {
		return err
	}
	hooks, err := d.listenForWebhooks(ctx)
	if err != nil {
		return err
	}
	dashboard, err := d.listenForWeb(ctx)
	if err != nil {
		return err
	}
	if err := ready(); err != nil {
		return err
	}
	d.logger.Info("OpenSwarm is running", zap.String("data", d.location.Home), zap.String("config", d.config.Path),
		zap.Bool("linear", d.tracker != nil), zap.Bool("discord", d.bot != nil), zap.Int("projects", len(d.config.AllowedProjects())))

	ctx, stop := context.WithCancel(ctx)
	var parts sync.WaitGroup
	var damage error
	parts.Go(func() { // a large database is not read before the start
		if err := d.store.Verify(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrUnavailable) {
			damage = err
			stop()
		}
	})
	parts.Go(func() { d.reportToSystemd(ctx) })
	parts.Go(func() { d.logEvents(ctx, lastEvent) })
	parts.Go(func() { d.node.Lead(ctx, d.lead) })
	if hooks != nil {
		parts.Go(func() { d.serveWebhooks(ctx, hooks) })
	}
	parts.Go(func() {
		if err := d.serveWeb(ctx, dashboard, d.logger); err != nil {
			d.logError(ctx, "the dashboard has stopped; restart the daemon to have it back", err)
		}
	})
	parts.Go(func() { d.node.KeepTidy(ctx) })
	parts.Go(func() { d.reloadOn(ctx, reload) })
	err = d.node.Run(ctx)
	stop()
	parts.Wait()
	d.logger.Info("OpenSwarm has stopped")
	return errors.Join(damage, err)
}

// lead does all that only one daemon may, until ctx ends.
func (d *daemon) lead(ctx context.Context) {
	err := d.forgetUnusedServices(ctx)
	if d.store.Shared() {
		err = errors.Join(err, d.node.Adopt(ctx))
	}
	if err != nil {
		d.logError(ctx, "cannot put this node's config in force; reload it", err)
	}
	d.leading.Store(true) // each part begins with a whole pass, which makes up for the hints before it
	defer d.leading.Store(false)
	var parts sync.WaitGroup
	defer parts.Wait()
	parts.Go(func() { d.followLinearHints(ctx) })
	parts.Go(func() { d.node.PostRunEvents(ctx, webhook.RunEvent) })
	parts.Go(func() { runner.Heartbeat{Pace: d.pace, Beat: d.beat}.Run(ctx) })
	if d.tracker != nil {
		parts.Go(func() { d.tracker.Watch(ctx) })
		parts.Go(func() { d.node.Deliver(ctx, store.Linear, d.tracker.Deliver) })
	}
	if d.bot != nil {
		parts.Go(func() { d.bot.Run(ctx) })
		parts.Go(func() { d.node.Deliver(ctx, store.Discord, d.bot.Deliver) })
	}
	if d.watcher != nil {
		parts.Go(func() { d.watcher.Run(ctx) })
		parts.Go(func() { d.node.Deliver(ctx, store.GitHub, d.watcher.Deliver) })
	}
	for to, courier := range d.localCouriers(d.config) {
		parts.Go(func() { d.node.Deliver(ctx, to, courier) })
	}
	if address := d.config.Notifications.SlackWebhookURL; address != "" {
		parts.Go(func() { d.node.Deliver(ctx, store.Slack, webhook.Slack(address)) })
	}
	if address := d.config.Notifications.WebhookURL; address != "" {
		parts.Go(func() { d.node.Deliver(ctx, store.Webhook, webhook.Generic(address)) })
	}
}

// forgetUnusedServices clears the problems of services that are no longer configured.
func (d *daemon) forgetUnusedServices(ctx context.Context) error {
	var unused []string
	if d.tracker == nil {
		unused = append(unused, string(store.Linear))
	}
	if d.watcher == nil {
		unused = append(unused, string(store.GitHub), store.PullWatch)
	}
	if d.bot == nil {
		unused = append(unused, string(store.Discord), store.DiscordGateway)
	}
	if d.config.Notifications.SlackWebhookURL == "" {
		unused = append(unused, string(store.Slack))
	}
	if d.config.Notifications.WebhookURL == "" {
		unused = append(unused, string(store.Webhook))
	}
	var err error
	for _, subject := range unused {
		err = errors.Join(err, d.Engine.ReportWorking(ctx, subject))
	}
	return err
}

func (d *daemon) logEvents(ctx context.Context, after int64) {
	err := d.Engine.Follow(ctx, "", after, func(event task.Event) bool {
		logEvent(d.logger, event)
		return true
	})
	if ctx.Err() == nil {
		d.logger.Error("cannot read events, so the log will lack them", zap.Error(err))
	}
}
