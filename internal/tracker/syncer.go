package tracker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/attachment"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// Options are what a [Syncer] works with.
type Options struct {
	Tracker Tracker
	Engine  *engine.Engine
	// Origins returns the paths of the allowed projects, by the lower-case name of the repository
	// that is their origin. It is called only for issues that have an [Issue.Repository].
	Origins func(ctx context.Context) map[string]string
	// Track returns a task's main stages, and its place among them. It is called only for a task that has a session.
	Track func(ctx context.Context, taskID string) (stages []string, position int, err error)
}

// Syncer keeps tasks and the issues of one tracker in step. It is safe for concurrent use.
type Syncer struct {
	tracker Tracker
	// agent is nil unless OpenSwarm has a user of its own at the tracker.
	agent   Agent
	info    Info
	store   *store.Store
	engine  *engine.Engine
	origins func(ctx context.Context) map[string]string
	track   func(ctx context.Context, taskID string) ([]string, int, error)

	watchEvery, listenEvery time.Duration

	// reading is held while known is brought up to date.
	reading sync.Mutex
	known   known
	// speaking is held while a session is written to, so that progress never follows the question or result after it.
	speaking sync.Mutex
}

var (
	_ runner.Source = (*Syncer)(nil)
	_ outbox.Sender = (*Syncer)(nil).Deliver
)

// NewSyncer returns the syncer for a tracker. It makes no request.
func NewSyncer(opts Options) *Syncer {
	s := &Syncer{
		tracker: opts.Tracker, info: opts.Tracker.Info(), store: opts.Engine.Store, engine: opts.Engine,
		origins: opts.Origins, track: opts.Track, watchEvery: watchInterval, listenEvery: listenInterval,
	}
	if agent, ok := opts.Tracker.(Agent); ok && agent.HasOwnUser() {
		s.agent = agent
	}
	return s
}

// Info names the tracker.
func (s *Syncer) Info() Info { return s.info }

// Source returns the source that the tracker's tasks have.
func (s *Syncer) Source() task.Source { return task.Source(s.info.Name) }

// Destination returns the destination of the effects that [Syncer.Deliver] takes.
func (s *Syncer) Destination() store.Destination { return store.Destination(s.info.Name) }

// Candidates returns the open issues, and any other that has an unfinished task.
func (s *Syncer) Candidates(ctx context.Context) ([]runner.Candidate, error) {
	if err := s.reportHealth(ctx, s.refresh(ctx)); err != nil {
		return nil, err
	}
	return s.known.offer(s.engine.Now()), nil
}

// Reread returns one issue as it is now, and passes its new comments on to its task.
// An issue that was deleted is [runner.Closed].
func (s *Syncer) Reread(ctx context.Context, key string) (runner.Candidate, error) {
	candidates, err := s.reread(ctx, []string{key})
	if err := s.reportHealth(ctx, err); err != nil {
		return runner.Candidate{}, err
	}
	s.known.doubt(key)
	return candidates[0], s.engine.Hear(ctx, candidates)
}

// Syncers has one syncer for each tracker that is configured.
type Syncers []*Syncer

func (syncers Syncers) of(source task.Source) (*Syncer, error) {
	for _, syncer := range syncers {
		if syncer.Source() == source {
			return syncer, nil
		}
	}
	return nil, fmt.Errorf("the tracker %s is not configured", source)
}

// Reread is [Syncer.Reread] at the tracker that source names.
func (syncers Syncers) Reread(ctx context.Context, source task.Source, key string) (runner.Candidate, error) {
	syncer, err := syncers.of(source)
	if err != nil {
		return runner.Candidate{}, err
	}
	return syncer.Reread(ctx, key)
}

// Download is an [attachment.Download].
func (syncers Syncers) Download(ctx context.Context, source task.Source, url string) (io.ReadCloser, error) {
	syncer, err := syncers.of(source)
	if err != nil {
		return nil, err
	}
	downloader, ok := syncer.tracker.(Downloader)
	if !ok {
		return nil, fmt.Errorf("files cannot be fetched from %s", syncer.info.Title)
	}
	content, err := downloader.Download(ctx, url)
	if failure, ok := errors.AsType[*Error](err); ok && !failure.Final && failure.Code != task.ReasonCredentials {
		return nil, fmt.Errorf("%w: %w", attachment.ErrUnavailable, err)
	}
	return content, err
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
