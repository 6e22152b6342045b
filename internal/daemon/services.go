package daemon

import (
	"context"
	"slices"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/chatops/bot"
	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control/overview"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/notify"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/prwatch"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/tracker"
)

// services are the integrations that are on, opened and joined to the engine.
type services struct {
	// senders has the sender for each destination of effects.
	senders map[store.Destination]outbox.Sender
	// loops are for the leader to run. Each returns when its context ends.
	loops []func(context.Context)

	trackers tracker.Syncers
	// watcher is nil unless a code host is on.
	watcher *prwatch.Watcher
}

// specsOn returns the services that are on, and are of any of the kinds.
func specsOn(cfg *config.Config, kind config.Kind) []integration.Spec {
	return slices.DeleteFunc(integration.Specs(cfg), func(spec integration.Spec) bool {
		service := cfg.Service(spec.Name)
		return !service.Is(kind) || !service.On()
	})
}

// addSender gives a destination its sender. If the service has one already, for another of its
// kinds, then the new one gets only the deliveries that it takes.
func (s *services) addSender(name string, sender outbox.Sender, takes func(outbox.Delivery) bool) {
	to := store.Destination(name)
	other, shared := s.senders[to]
	if !shared {
		s.senders[to] = sender
		return
	}
	s.senders[to] = func(ctx context.Context, delivery outbox.Delivery) error {
		if takes(delivery) {
			return sender(ctx, delivery)
		}
		return other(ctx, delivery)
	}
}

// openMessengers opens the chat services, reporters and notifiers that are on under cfg, and are of any of the kinds.
func (a *App) openMessengers(cfg *config.Config, kind config.Kind, logger *zap.Logger) (*services, error) {
	s := &services{senders: map[store.Destination]outbox.Sender{}}
	isNotification := func(delivery outbox.Delivery) bool { return delivery.Body != "" }
	for _, spec := range specsOn(cfg, kind) {
		to, deps := store.Destination(spec.Name), spec.Deps(cfg, a.secrets, logger)
		if spec.OpenChat != nil {
			transport, commanders, err := spec.OpenChat(deps)
			if err != nil {
				return nil, err
			}
			chat := bot.New(bot.Options{
				Transport: transport, Commanders: commanders,
				Control: a.Control, Engine: a.Engine, Store: a.store, Secrets: a.secrets, Logger: logger,
			})
			s.senders[to], s.loops = chat.Deliver, append(s.loops, chat.Run)
		}
		if spec.OpenReporter != nil {
			s.senders[to] = spec.OpenReporter(deps)
		}
		if spec.OpenNotifier != nil {
			s.addSender(spec.Name, spec.OpenNotifier(deps), isNotification)
		}
	}
	return s, nil
}

// noticeSenders returns a sender for each place to which an operation's notifications can go under cfg.
func (a *App) noticeSenders(cfg *config.Config, logger *zap.Logger) (map[store.Destination]outbox.Sender, error) {
	s, err := a.openMessengers(cfg, config.KindChat|config.KindNotifier, logger)
	if err != nil {
		return nil, err
	}
	return s.senders, nil
}

// openServices opens all that is on but the watcher of pull requests, which needs the node.
func (d *daemon) openServices(hosts codehost.Hosts) (*services, error) {
	s, err := d.openMessengers(d.config, config.KindChat|config.KindReporter|config.KindNotifier, d.logger)
	if err != nil {
		return nil, err
	}
	s.senders[store.RunHook] = notify.RunEvent
	s.trackers, err = d.openTrackers(d.logger, hosts, func() *execenv.Machine { return d.node.Machine })
	for _, syncer := range s.trackers {
		s.senders[syncer.Destination()], s.loops = syncer.Deliver, append(s.loops, syncer.Watch)
	}
	return s, err
}

// openTrackers opens the trackers that are on. machine is first called once the node has joined.
func (a *App) openTrackers(
	logger *zap.Logger, hosts codehost.Hosts, machine func() *execenv.Machine,
) (tracker.Syncers, error) {
	var trackers tracker.Syncers
	origins := func(ctx context.Context) map[string]string { return prwatch.Origins(ctx, machine(), hosts) }
	for _, spec := range specsOn(a.config, config.KindTracker) {
		adapter, err := spec.OpenTracker(a.liveDeps(spec, logger, configuredToken))
		if err != nil {
			return nil, err
		}
		trackers = append(trackers,
			tracker.NewSyncer(tracker.Options{Tracker: adapter, Engine: a.Engine, Origins: origins, Track: a.track}))
	}
	return trackers, nil
}

// track is [tracker.Options.Track].
func (a *App) track(ctx context.Context, taskID string) (stages []string, position int, err error) {
	progress, err := overview.For(a.Control).Progress(ctx, taskID)
	return progress.Track, progress.Position, err
}

// addWatcher has one watcher read the pull requests of every code host, and deliver to those that are on.
func (d *daemon) addWatcher(hosts codehost.Hosts) {
	on := specsOn(d.config, config.KindCodeHost)
	if len(on) == 0 {
		return
	}
	s := d.services
	s.watcher = prwatch.New(prwatch.Options{
		Engine: d.Engine, Machine: d.node.Machine, Store: d.store, Hosts: hosts, Logger: d.logger,
	})
	s.loops = append(s.loops, s.watcher.Run)
	for _, spec := range on {
		s.addSender(spec.Name, s.watcher.Deliver, prwatch.Takes)
	}
}

// forgetUnusedServices clears the problems of services that are no longer configured.
func (d *daemon) forgetUnusedServices(ctx context.Context) error {
	for _, service := range d.config.Services {
		if service.On() {
			continue
		}
		for _, subject := range service.Subjects {
			if err := d.Engine.ForgetProblem(ctx, subject); err != nil {
				return err
			}
		}
	}
	return nil
}

// logStart says, among other things, which trackers and chat services are on.
func (d *daemon) logStart() {
	fields := []zap.Field{zap.String("data", d.location.Home), zap.String("config", d.config.Path)}
	for _, service := range d.config.ServicesOf(config.KindTracker | config.KindChat) {
		fields = append(fields, zap.Bool(service.Name, service.On()))
	}
	d.logger.Info("OpenSwarm is running", append(fields, zap.Int("projects", len(d.config.AllowedProjects())))...)
}

// logRestore says why a restored database is paused. The alert about it is older than the daemon's log.
func (d *daemon) logRestore(ctx context.Context) {
	settings, err := d.store.Settings(ctx)
	if err != nil {
		d.logError(ctx, "cannot read the settings", err)
	} else if hold := engine.RestoreHold(settings); hold.Code != "" {
		d.logger.Error("restored", zap.String("text", hold.Advised()))
	}
}
