package daemon

import (
	"context"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// beats has the causes for a heartbeat ahead of the schedule.
type beats struct {
	// prompted is set by a webhook, which lets nothing start that the schedule would not.
	prompted atomic.Bool
	// requested says that a person has asked for the heartbeat that is about to fire.
	requested bool
}

func (d *daemon) pace(ctx context.Context) (runner.Pace, <-chan struct{}) {
	changed := d.Engine.Changed()
	settings, err := d.store.Settings(ctx)
	// Taking the request before the heartbeat lets another be made during it.
	if err == nil && (settings.BeatRequested || settings.BeatPrompted) {
		err = d.Engine.ChangeSettings(ctx, func(s *store.Settings) {
			settings, s.BeatRequested, s.BeatPrompted = *s, false, false
		})
	}
	if err != nil {
		d.logError(ctx, "cannot read the heartbeat's settings", err)
		return runner.Pace{}, changed
	}
	pace := control.Pace(settings)
	prompted := (d.beats.prompted.Swap(false) || settings.BeatPrompted) && pace.Enabled
	d.beats.requested, pace.Requested = pace.Requested, pace.Requested || prompted
	return pace, changed
}

func (d *daemon) beat(ctx context.Context) {
	sources := map[task.Source]runner.Source{task.FromBacklog: d.Engine.Backlog()}
	for _, syncer := range d.services.trackers {
		sources[syncer.Source()] = syncer
	}
	found := engine.Findings{Requested: d.beats.requested}
	for name, source := range sources {
		candidates, err := source.Candidates(ctx)
		if err != nil {
			d.logError(ctx, "the heartbeat cannot read "+string(name), err)
			continue
		}
		found.Candidates, found.Complete = append(found.Candidates, candidates...), append(found.Complete, name)
	}
	if err := d.Engine.Consider(ctx, d.node.Config(), found); err != nil {
		d.logError(ctx, "the heartbeat cannot store its decisions", err)
		return
	}
	d.logger.Info("heartbeat", zap.Int("candidates", len(found.Candidates)))
}

// logError skips an error that only comes of shutting down.
func (d *daemon) logError(ctx context.Context, message string, err error) {
	if ctx.Err() == nil {
		d.logger.Error(message, zap.Error(err))
	}
}
