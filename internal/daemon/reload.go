package daemon

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/confinement"
)

func (d *daemon) reloadOn(ctx context.Context, signals <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
			if err := d.reload(ctx); err != nil {
				d.logError(ctx, "cannot reload the config", err)
			}
		}
	}
}

// reload takes on the config as it is now. Whoever sent the signal sees no reply
// to it, so all that did not take effect is an alert.
func (d *daemon) reload(ctx context.Context) error {
	cfg, err := d.location.Load()
	if err == nil {
		err = cmp.Or(d.checkConfigIsThere(), confinement.Check(cfg))
	}
	if err != nil {
		return d.Engine.Alert(ctx, "The config was not reloaded, and the old one stays in force. "+err.Error())
	}
	d.secrets.Add(cfg.Secrets()...)
	needRestart := cfg.KeepConnections(d.config)
	d.inForce.Store(cfg)
	d.Control.Reload(cfg)
	if err := d.node.Reload(ctx, cfg); err != nil {
		return err
	}
	for _, warning := range Warnings(cfg) {
		d.logger.Warn(warning)
	}
	d.logger.Info("reloaded the config", zap.Strings("needRestart", needRestart))
	if len(needRestart) == 0 {
		return nil
	}
	keys := strings.Join(needRestart, ", ")
	return d.Engine.Alert(ctx, "The config was reloaded, but these changes need a restart: "+keys+".")
}

// checkConfigIsThere keeps a file that an editor is just replacing from resetting every limit.
func (d *daemon) checkConfigIsThere() error {
	if info, err := os.Stat(d.location.File); d.config.Path == "" || (err == nil && info.Size() > 0) {
		return nil
	}
	return errors.New(d.location.File + " is empty or missing; put it back, or restart the daemon to run without it")
}
