package daemon

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/liveconfig"
	"github.com/openswarm/openswarm/pkg/task"
)

// followConfig keeps the daemon on its config until ctx ends, or returns [liveconfig.ErrRestart].
func (d *daemon) followConfig(ctx context.Context, signals <-chan os.Signal) error {
	return d.watcher.Run(ctx, liveconfig.Hooks{Signals: signals, Reload: d.reload, Done: func(err error) {
		if err != nil {
			d.logError(ctx, "cannot note which config is in force", err)
		}
		d.Engine.Wake() // new runs have waited for the reload
	}})
}

// reload takes on the config as it is now. Whoever saved the file sees no reply, so what did not take effect is an
// alert, unless the last reload has said the same.
func (d *daemon) reload(ctx context.Context, last liveconfig.Outcome) liveconfig.Outcome {
	alert := func(text string, actions ...task.Action) {
		err := d.Engine.Update(ctx, func(tx *engine.Txn) error { return tx.Broadcast(ctx, task.EventAlert, text, actions...) })
		if err != nil {
			d.logError(ctx, text, err)
		}
	}
	cfg, err := d.loadAgain()
	if err != nil {
		refused := liveconfig.Outcome{Refusal: d.secrets.Clean(err.Error()), NeedRestart: last.NeedRestart}
		if refused.Refusal != last.Refusal {
			alert("The config was not reloaded, and the old one stays in force. " + refused.Refusal)
		}
		return refused
	}

	d.secrets.Add(cfg.Secrets()...)
	needRestart := cfg.KeepConnections(d.config)
	d.inForce.Store(cfg)
	d.Control.Reload(cfg)
	if err := d.node.Reload(ctx, cfg); err != nil {
		d.logError(ctx, "cannot store the new config's limits; reload it", err)
	}
	for _, warning := range Warnings(cfg) {
		d.logger.Warn(warning)
	}
	d.logger.Info("reloaded the config", zap.Strings("needRestart", needRestart))
	if len(needRestart) > 0 && !slices.Equal(needRestart, last.NeedRestart) {
		alert("The config was reloaded, but these changes need a restart: "+strings.Join(needRestart, ", ")+".",
			task.Restart.To("restart the daemon", ""))
	}
	return liveconfig.Outcome{NeedRestart: needRestart}
}

// loadAgain refuses a config that has lost all of its content, as while an editor replaces the file, since that would
// reset every limit.
func (d *daemon) loadAgain() (*config.Config, error) {
	cfg, err := d.location.Load()
	if err != nil {
		return nil, err
	}
	if cfg.IsBlank && !d.inForce.Load().IsBlank {
		return nil, errors.New(d.location.File + " is empty or missing; put it back, or stop and start the daemon to run without it")
	}
	return cfg, confinement.Check(cfg)
}
