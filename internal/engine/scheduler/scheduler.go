// Package scheduler decides which tasks start, when and on which node. It works in rounds, each of which is one
// transaction: it takes back the runs of dead nodes, fires the schedules that are due, and admits what the limits
// allow.
package scheduler

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/cluster"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// queueHead is how many waiting tasks a round looks at if none behind them can start. The rest can only need
	// their reasons brought up to date, which is done every [cluster.RecheckInterval].
	queueHead = 32
	// maxOpenRequests is how many requests for approval are open at a time.
	maxOpenRequests = 5
)

// Role says which tasks a node starts, besides a task that a person runs in its foreground.
type Role int

// The roles of a node.
const (
	// Foreground starts no other tasks.
	Foreground Role = iota
	// StandIn starts the tasks that came over MCP, while no daemon runs. An MCP client keeps such a node alive.
	// There may be several, and none of them leads, since any may be frozen with its client.
	StandIn
	// Evaluator is like StandIn, but starts only one eval's replays. It lives as long as `eval run` does.
	Evaluator
	// Daemon starts any task.
	Daemon
)

// Runs are the runs that a node has admitted, by the ids of their jobs.
type Runs interface {
	// Add is called before the job can start, so that a cancel cannot fall between the two. Drop undoes it.
	Add(jobID int64)
	Drop(jobID int64)
	// Has reports whether the job is yet to start or to return.
	Has(jobID int64) bool
	// Cancel stops the run of a task that is no longer running.
	Cancel(jobID int64)
}

// Options are what a [Scheduler] works with.
type Options struct {
	Engine *engine.Engine
	Member *cluster.Member
	Config func() *config.Config
	Logger *zap.Logger
	Role   Role
	// Eval is the id of the eval whose replays an [Evaluator] starts.
	Eval string
	Runs Runs
	// ConfigIsStale, if set, reports whether the config is about to be reloaded. No new run begins on the old one.
	ConfigIsStale func() bool
	// OnIdle, if set, is called about once a second between rounds.
	OnIdle func()
}

// Scheduler schedules tasks for one node. Only one goroutine may run its rounds.
type Scheduler struct {
	Options
	// ForegroundTask is the id of the task that a person waits for in this process, if any. Set it before any round.
	ForegroundTask string

	// last is what the last round that was committed has left for the next.
	last memory
	// wholeQueueAt is when a round last went past the queueHead.
	wholeQueueAt time.Time
	// diskIsLow says whether the last round found this node's disk low.
	diskIsLow  bool
	roundEnded cluster.Signal
}

// memory is what one round hands to the next, by task.
type memory struct {
	// leftToOthers records when each task was first left to another node.
	leftToOthers map[string]time.Time
	// holds records why a stand-in found each task held.
	holds map[string]task.Reason
}

// New returns a scheduler, which does nothing until it is run.
func New(opts Options) *Scheduler { return &Scheduler{Options: opts} }

// Run runs a round whenever something may have changed, until ctx ends.
func (s *Scheduler) Run(ctx context.Context) {
	for ctx.Err() == nil {
		changed := s.Engine.Changed()
		due := s.Round(ctx)
		s.awaitWork(ctx, changed, due)
	}
}

// awaitWork waits until there may be something to schedule, or ctx ends.
func (s *Scheduler) awaitWork(ctx context.Context, changed <-chan struct{}, due time.Time) {
	timer := time.NewTimer(min(due.Sub(s.Engine.Now()), cluster.RecheckInterval))
	defer timer.Stop()
	watch := time.NewTicker(cluster.WatchInterval)
	defer watch.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
			return
		case <-timer.C:
			return
		case <-watch.C:
		}
		if s.Member.HasDeadNeighbours() || s.measureDisk() != s.diskIsLow {
			return
		}
		if s.OnIdle != nil {
			s.OnIdle()
		}
	}
}

// Round brings tasks and slots into line in one transaction. It returns when the next round is due if nothing changes.
func (s *Scheduler) Round(ctx context.Context) time.Time {
	s.Member.SweepDeadNeighbours()
	r := &round{}
	err := s.Engine.Update(ctx, func(tx *engine.Txn) error {
		r = newRound(s, tx)
		return r.run(ctx)
	})
	if err == nil || errors.Is(err, store.ErrUnavailable) {
		s.NoteRound()
	}
	if err == nil {
		s.last = r.memory
		return r.due
	}
	for _, jobID := range r.admitted {
		s.Runs.Drop(jobID)
	}
	if ctx.Err() == nil {
		s.Logger.Error("cannot schedule tasks; trying again", zap.Error(err))
	}
	return s.Engine.Now().Add(cluster.WatchInterval)
}

// NoteRound tells [Scheduler.AwaitRound] that the node is working, or has only a problem that no restart would mend.
func (s *Scheduler) NoteRound() { s.roundEnded.Fire() }

// AwaitRound asks for a round, and reports whether one has ended before ctx did. A round that fails does not count,
// unless it found the database away or full, which no restart would mend.
func (s *Scheduler) AwaitRound(ctx context.Context) bool {
	ended := s.roundEnded.Wait()
	s.Engine.Wake()
	select {
	case <-ended:
		return true
	case <-ctx.Done():
		return false
	}
}
