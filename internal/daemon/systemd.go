package daemon

import (
	"context"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"go.uber.org/zap"
)

// feedsPerTimeout lets a few rounds of scheduling be slow before systemd ends the daemon.
const feedsPerTimeout = 4

// reportToSystemd says that the daemon is ready, then that its engine still goes round, and
// when ctx ends that it is stopping. Outside a unit of systemd's it says nothing.
func (d *daemon) reportToSystemd(ctx context.Context) {
	d.notify(systemd.SdNotifyReady)
	defer func() {
		if !isRestarting(ctx) { // the same process goes on, and systemd would end one that says it is stopping
			d.notify(systemd.SdNotifyStopping)
		}
	}()
	timeout, err := systemd.SdWatchdogEnabled(false)
	if err != nil {
		d.logger.Error("cannot read the watchdog's settings", zap.Error(err))
	}
	for feeds := time.Tick(timeout / feedsPerTimeout); ; { // nil without a watchdog
		select {
		case <-ctx.Done():
			return
		case <-feeds:
		}
		if d.node.Scheduler.AwaitRound(ctx) {
			d.notify(systemd.SdNotifyWatchdog)
		}
	}
}

func (d *daemon) notify(state string) {
	if _, err := systemd.SdNotify(false, state); err != nil {
		d.logger.Error("cannot reach systemd", zap.Error(err))
	}
}
