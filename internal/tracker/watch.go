package tracker

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

// watchInterval is how long a comment on an issue, or its closing, may go unseen while its task is under way.
const watchInterval = 20 * time.Second

// Watch follows the issues whose tasks are under way until ctx ends: it passes comments on, and cancels the tasks of
// issues that are closed. At a tracker where OpenSwarm has its own user, it also looks for hand-overs and serves
// sessions. Elsewhere it makes no request while there is nothing to follow.
func (s *Syncer) Watch(ctx context.Context) {
	s.reading.Lock()
	s.known.mark = mark{} // another node may have led meanwhile
	s.reading.Unlock()

	called := make(chan struct{}, 1)
	if s.agent != nil {
		var listening sync.WaitGroup
		listening.Go(func() { s.acknowledge(ctx, called) })
		listening.Go(func() { s.keepInformed(ctx) })
		defer listening.Wait()
	}
	ticker := time.NewTicker(s.watchEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-called:
		}
		// A failure of the tracker is on record as its condition.
		// A failure of the database also stops the heartbeat, which reports it.
		_ = s.follow(ctx)
	}
}

func (s *Syncer) follow(ctx context.Context) error {
	candidates, err := s.readUnderWay(ctx)
	if err != nil || len(candidates) == 0 {
		return err
	}
	if err := s.engine.CancelClosed(ctx, candidates); err != nil {
		return err
	}
	return s.engine.Hear(ctx, candidates)
}

// readUnderWay returns the issues whose tasks are under way, as they are now.
func (s *Syncer) readUnderWay(ctx context.Context) ([]runner.Candidate, error) {
	tasks, err := s.store.UnderWayFrom(ctx, s.Source())
	if err != nil {
		return nil, err
	}
	keys := make([]string, len(tasks))
	for i := range tasks {
		keys[i] = tasks[i].SourceKey
	}
	if _, listsChanges := s.tracker.(ChangeLister); !listsChanges {
		if len(keys) == 0 {
			return nil, nil
		}
		candidates, err := s.reread(ctx, keys)
		return candidates, s.reportHealth(ctx, err)
	}

	justFinished, err := s.store.CountEndedSince(ctx, task.Succeeded, task.EventSucceeded, s.engine.Now().Add(-restoreWindow))
	if err != nil || (len(keys) == 0 && justFinished == 0 && s.agent == nil) {
		return nil, err
	}
	if err := s.reportHealth(ctx, s.refresh(ctx)); err != nil {
		return nil, err
	}
	var candidates []runner.Candidate
	for _, e := range s.known.where(func(e *entry) bool { return slices.Contains(keys, e.candidate.Key) }) {
		candidates = append(candidates, e.candidate)
	}
	return candidates, nil
}
