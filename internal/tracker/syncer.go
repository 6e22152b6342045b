package tracker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// watchInterval is how long a run may go on after its issue was closed.
const watchInterval = 30 * time.Second

// Engine is what a [Syncer] asks of the engine.
type Engine interface {
	ReportProblem(ctx context.Context, subject string, problem task.Reason) error
	ReportWorking(ctx context.Context, subject string) error
	CancelClosed(ctx context.Context, candidates []runner.Candidate) error
	NameSubtask(ctx context.Context, id, identifier, url string) error
}

// Options are what a [Syncer] works with.
type Options struct {
	Tracker Tracker
	Store   *store.Store
	Engine  Engine
	// Origins returns the paths of the allowed projects, by the lower-case name of the repository
	// that is their origin. It is called only for issues that have an [Issue.Repository].
	Origins func(ctx context.Context) map[string]string
}

// Syncer keeps tasks and the issues of one tracker in step. It is safe for concurrent use.
type Syncer struct {
	tracker    Tracker
	info       Info
	store      *store.Store
	engine     Engine
	origins    func(ctx context.Context) map[string]string
	watchEvery time.Duration
}

var (
	_ runner.Source = (*Syncer)(nil)
	_ outbox.Sender = (*Syncer)(nil).Deliver
)

// NewSyncer returns the syncer for a tracker. It makes no request.
func NewSyncer(opts Options) *Syncer {
	return &Syncer{
		tracker: opts.Tracker, info: opts.Tracker.Info(), store: opts.Store, engine: opts.Engine,
		origins: opts.Origins, watchEvery: watchInterval,
	}
}

// Info names the tracker.
func (s *Syncer) Info() Info { return s.info }

// Source returns the source that the tracker's tasks have.
func (s *Syncer) Source() task.Source { return task.Source(s.info.Name) }

// Destination returns the destination of the effects that [Syncer.Deliver] takes.
func (s *Syncer) Destination() store.Destination { return store.Destination(s.info.Name) }

// Candidates returns the open issues, and any other that has an unfinished task.
func (s *Syncer) Candidates(ctx context.Context) ([]runner.Candidate, error) {
	candidates, err := s.survey(ctx)
	return candidates, s.reportHealth(ctx, err)
}

// Reread returns one issue as it is now. An issue that was deleted is [runner.Closed].
func (s *Syncer) Reread(ctx context.Context, key string) (runner.Candidate, error) {
	candidates, err := s.reread(ctx, []string{key})
	if err := s.reportHealth(ctx, err); err != nil {
		return runner.Candidate{}, err
	}
	return candidates[0], nil
}

// Syncers has one syncer for each tracker that is configured.
type Syncers []*Syncer

// Reread is [Syncer.Reread] at the tracker that source names.
func (syncers Syncers) Reread(ctx context.Context, source task.Source, key string) (runner.Candidate, error) {
	for _, syncer := range syncers {
		if syncer.Source() == source {
			return syncer.Reread(ctx, key)
		}
	}
	return runner.Candidate{}, fmt.Errorf("the tracker %s is not configured", source)
}

// Watch cancels the running tasks whose issues are closed, until ctx ends. It
// makes no request while none runs.
func (s *Syncer) Watch(ctx context.Context) {
	ticker := time.NewTicker(s.watchEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			// A failure of the tracker is on record as its condition.
			// A failure of the database also stops the heartbeat, which reports it.
			_ = s.cancelClosed(ctx)
		}
	}
}

func (s *Syncer) cancelClosed(ctx context.Context) error {
	keys, err := s.runningIssues(ctx)
	if err != nil || len(keys) == 0 {
		return err
	}
	candidates, err := s.reread(ctx, keys)
	if err := s.reportHealth(ctx, err); err != nil {
		return err
	}
	return s.engine.CancelClosed(ctx, candidates)
}

// runningIssues returns the keys of the issues whose task, or one of its subtasks, is running.
func (s *Syncer) runningIssues(ctx context.Context) ([]string, error) {
	running, err := s.store.TasksIn(ctx, task.Running)
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, whole := range running {
		if whole.Parent != "" {
			whole, err = s.store.Task(ctx, whole.Parent)
			if err != nil {
				return nil, err
			}
		}
		if whole.Source == s.Source() && !slices.Contains(keys, whole.SourceKey) {
			keys = append(keys, whole.SourceKey)
		}
	}
	return keys, nil
}

// reportHealth records what the outcome of a read, err, says of the tracker. It
// returns the error for the caller to pass on.
func (s *Syncer) reportHealth(ctx context.Context, err error) error {
	if err == nil {
		return s.engine.ReportWorking(ctx, s.info.ReadSubject)
	}
	problem, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	reportErr := s.engine.ReportProblem(ctx, s.info.ReadSubject, problem.Reason)
	return errors.Join(problem, reportErr)
}
