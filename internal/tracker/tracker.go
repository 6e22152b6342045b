// Package tracker joins Linear to the engine. It supplies issues as candidates,
// makes the writes that tasks cause, and tells a person's changes from its own.
package tracker

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/linear"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// watchInterval is how long a run may go on after its issue was closed.
const watchInterval = 30 * time.Second

// Tracker is safe for concurrent use.
type Tracker struct {
	cfg        config.Linear
	client     *linear.Client
	store      *store.Store
	engine     *engine.Engine
	watchEvery time.Duration
	// cached is nil until the teams have been read, and while they do not fit the config.
	cached atomic.Pointer[workflows]
}

var (
	_ runner.Source  = (*Tracker)(nil)
	_ engine.Courier = (*Tracker)(nil).Deliver
)

// New returns the tracker for the configured teams. It makes no request.
func New(cfg config.Linear, db *store.Store, eng *engine.Engine) *Tracker {
	client := linear.NewClient(linear.Config{APIKey: cfg.APIKey, URL: cfg.APIURL})
	return &Tracker{cfg: cfg, client: client, store: db, engine: eng, watchEvery: watchInterval}
}

// Candidates returns the teams' open issues, and any other that has an unfinished task.
func (t *Tracker) Candidates(ctx context.Context) ([]runner.Candidate, error) {
	candidates, err := t.survey(ctx)
	return candidates, t.reportHealth(ctx, err)
}

// Reread returns one issue as it is now. One that was deleted is [runner.Closed].
func (t *Tracker) Reread(ctx context.Context, key string) (runner.Candidate, error) {
	candidates, err := t.reread(ctx, []string{key})
	if err := t.reportHealth(ctx, err); err != nil {
		return runner.Candidate{}, err
	}
	return candidates[0], nil
}

// Watch cancels the running tasks whose issues are closed, until ctx ends. It
// makes no request while none runs.
func (t *Tracker) Watch(ctx context.Context) {
	ticker := time.NewTicker(t.watchEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			// Linear's failures are on record as its condition. The database's stop the
			// heartbeat too, which reports them.
			_ = t.cancelClosed(ctx)
		}
	}
}

func (t *Tracker) cancelClosed(ctx context.Context) error {
	running, err := t.store.TasksIn(ctx, task.Running)
	var keys []string
	for _, whole := range running {
		if whole.Parent != "" && err == nil {
			whole, err = t.store.Task(ctx, whole.Parent)
		}
		if whole.Source == task.FromLinear && !slices.Contains(keys, whole.SourceKey) {
			keys = append(keys, whole.SourceKey)
		}
	}
	if len(keys) == 0 {
		return err
	}
	candidates, err := t.reread(ctx, keys)
	if err := t.reportHealth(ctx, err); err != nil {
		return err
	}
	return t.engine.CancelClosed(ctx, candidates)
}
