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

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	"github.com/openswarm/openswarm/internal/liveconfig"
	"github.com/openswarm/openswarm/internal/node"
	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// Options are the options of [Serve].
type Options struct {
	Location config.Location
	Config   *config.Config
	// Out takes the log, and Err its errors.
	Out, Err io.Writer
	// Journal says that Out and Err lead to systemd's journal.
	Journal bool
	// Watcher, if set, keeps the daemon on the config's files. Reload then has them read at once.
	Watcher *liveconfig.Watcher
	Reload  <-chan os.Signal
	// Ready, if set, is called once the daemon has started.
	Ready func(*App)
}

// Serve runs the daemon until ctx ends, or returns [liveconfig.ErrRestart].
func Serve(ctx context.Context, opts Options) (err error) {
	if err := confinement.Check(opts.Config); err != nil {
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
	logger := newLogger(opts.Out, opts.Err, style, app.secrets)
	d := &daemon{App: app, logger: logger, watcher: opts.Watcher, issuesHinted: make(chan struct{}, 1)}
	if err := d.assemble(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.node.Leave()) }()
	return d.run(ctx, opts.Reload, func() error {
		if opts.Watcher != nil {
			if err := opts.Watcher.Begin(); err != nil {
				return err
			}
		}
		err := lock.MarkReady()
		if err == nil && opts.Ready != nil {
			opts.Ready(app)
		}
		return err
	})
}

type daemon struct {
	*App
	logger   *zap.Logger
	node     *node.Node
	services *services
	// watcher is nil for a daemon whose config has no file to follow.
	watcher *liveconfig.Watcher

	leading atomic.Bool
	beats   beats
	// issuesHinted holds a token while a tracker's webhook waits for its heartbeat.
	issuesHinted chan struct{}
}

func (d *daemon) assemble(ctx context.Context) error {
	nodeOptions, err := d.nodeOptions(scheduler.Daemon, d.logger, configuredToken)
	if err != nil {
		return err
	}
	nodeOptions.OnRelayed = d.takeHint
	if d.watcher != nil {
		nodeOptions.ConfigIsStale = d.watcher.IsStale
	}
	d.services, err = d.openServices(nodeOptions.Hosts)
	if err != nil {
		return err
	}
	if len(d.services.trackers) > 0 {
		nodeOptions.Reread, nodeOptions.Download = d.services.trackers.Reread, d.services.trackers.Download
	}
	d.node, err = node.Join(ctx, d.Engine, nodeOptions)
	if err != nil {
		return err
	}
	d.addWatcher(nodeOptions.Hosts)
	return nil
}

func (d *daemon) run(ctx context.Context, reload <-chan os.Signal, ready func() error) error {
	for _, warning := range Warnings(d.config) {
		d.logger.Warn(warning)
	}
	lastEvent, err := d.store.LastEventID(ctx)
	if err != nil {
		return err
	}
	if err := d.node.Adopt(ctx); err != nil {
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
	d.logStart()
	d.logRestore(ctx)

	ctx, stop := context.WithCancelCause(ctx)
	var parts sync.WaitGroup
	var damage error
	parts.Go(func() { // a large database is not read before the start
		if err := d.store.Verify(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrUnavailable) {
			damage = err
			stop(nil)
		}
	})
	parts.Go(func() { d.reportToSystemd(ctx) })
	parts.Go(func() { d.logEvents(ctx, lastEvent) })
	parts.Go(func() { d.node.Member.Lead(ctx, d.lead) })
	if hooks != nil {
		parts.Go(func() { d.serveWebhooks(ctx, hooks) })
	}
	parts.Go(func() {
		if err := d.serveWeb(ctx, dashboard, d.logger); err != nil {
			d.logError(ctx, "the dashboard has stopped; restart the daemon to have it back", err)
		}
	})
	parts.Go(func() { d.node.KeepTidy(ctx) })
	if d.watcher != nil {
		parts.Go(func() { stop(d.followConfig(ctx, reload)) })
	}
	err = d.node.Run(ctx)
	stop(nil)
	parts.Wait()
	if isRestarting(ctx) {
		d.logger.Info("OpenSwarm is restarting")
		return errors.Join(liveconfig.ErrRestart, err)
	}
	d.logger.Info("OpenSwarm has stopped")
	return errors.Join(damage, err)
}

func isRestarting(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), liveconfig.ErrRestart)
}

// lead does all that only one daemon may, until ctx ends.
func (d *daemon) lead(ctx context.Context) {
	err := d.forgetUnusedServices(ctx)
	if err == nil && d.node.Member.HasPeers() { // another daemon may have led until now
		err = d.node.Adopt(ctx)
	}
	if err != nil {
		d.logError(ctx, "cannot put this node's config in force; reload it", err)
	}
	d.leading.Store(true) // each part begins with a whole pass, which makes up for the hints before it
	defer d.leading.Store(false)
	var parts sync.WaitGroup
	defer parts.Wait()
	parts.Go(func() { d.followIssueHints(ctx) })
	parts.Go(func() { runner.Heartbeat{Pace: d.pace, Beat: d.beat}.Run(ctx) })
	for _, loop := range d.services.loops {
		parts.Go(func() { loop(ctx) })
	}
	parts.Go(func() { d.node.Deliver(ctx, d.services.senders) })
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
