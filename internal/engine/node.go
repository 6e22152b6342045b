package engine

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"go.uber.org/zap"
	"go.uber.org/zap/exp/zapslog"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/github"
	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/registry"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// safetyNet is the longest that a node goes without reading the database. It
	// matters only if a process dies between its commit and its ring, or the clock jumps.
	safetyNet = 10 * time.Second
	// deathWatch is how often a node looks for dead ones.
	deathWatch = time.Second
	// A node rests lullLength after its start and after each run, and then every restInterval.
	lullLength   = 5 * time.Second
	restInterval = time.Minute
	// stopTimeout leaves time to exit within 10 s of SIGTERM.
	stopTimeout = 8 * time.Second
)

var errShutdown = errors.New("OpenSwarm is shutting down")

// NodeOptions are what a node drives runs with.
type NodeOptions struct {
	Config *config.Config
	Logger *zap.Logger
	// Daemon makes the node start any task. Any other starts only its own orders.
	Daemon bool
	// StandIn makes it start those that came over MCP too, while no daemon runs.
	StandIn bool
	// ServeChannel answers the agent of an operation, until the connection or ctx ends.
	ServeChannel func(ctx context.Context, operationID string, conn io.ReadWriter)

	// Flow returns the flow that a task follows.
	Flow   func(Assignment) flow.Flow
	GitHub *github.Client
	// Reread, if set, fetches a Linear issue as it is now.
	Reread func(ctx context.Context, key string) (runner.Candidate, error)
	// OnRelayed takes the messages of [Node.Relay]. It must not block.
	OnRelayed func(json.RawMessage)
}

// Node is a process that drives runs.
type Node struct {
	engine     *Engine
	opts       NodeOptions
	current    atomic.Pointer[config.Config]
	member     *presence.Member
	runner     *proc.Runner
	workspaces *workspace.Manager
	code       *registry.Registry
	river      *river.Client[*sql.Tx]
	bell       *doorbell
	// seat is nil on SQLite.
	seat *seat
	// stopping is closed as [Node.Run] stops the runs for good.
	stopping <-chan struct{}
	// attends is the id of the task that a person waits for in this process, if any.
	attends string
	// passedOn is that of the last round's [crew].
	passedOn map[string]time.Time
	// wholeLineAt is when a round last went past the [lineHead].
	wholeLineAt time.Time
	// worded is that of the last [admission].
	worded map[string]task.Reason
	// heldByDisk is as the last round found it.
	heldByDisk bool
	// rounds fires as one ends.
	rounds signal

	mu sync.Mutex
	// jobs has each job from its admission until its driver has returned.
	jobs map[int64]job
	// restAt is when the node next gives back the memory that it has needed.
	restAt time.Time
}

type job struct {
	ctx  context.Context //nolint:containedctx // It is made at admission, so that a cancel cannot fall before the job's start.
	stop context.CancelCauseFunc
}

// Join makes this process a node. The caller must call [Node.Leave].
func (e *Engine) Join(opts NodeOptions) (*Node, error) {
	if err := e.claimFolders(context.Background()); err != nil {
		return nil, err
	}
	member, err := e.registry.Join(func() { e.orders.fire(); e.events.fire() })
	if err != nil {
		return nil, err
	}
	e.self = member.ID
	processes := proc.NewRunner(member.ID, e.secrets)
	n := &Node{
		engine: e, opts: opts, member: member, runner: processes,
		workspaces: workspace.NewManager(e.home, processes, opts.Config.Env.ForGit()),
		code:       registry.New(filepath.Join(e.home, "registry"), processes),
		bell:       newDoorbell(member.ID), jobs: map[int64]job{}, restAt: time.Now().Add(lullLength),
	}
	n.current.Store(opts.Config)

	workers := river.NewWorkers()
	river.AddWorker(workers, &runWorker{node: n})
	n.river, err = river.NewClient(newQueueDriver(e.store, n.bell), &river.Config{
		ID:      member.ID,
		Logger:  slog.New(zapslog.NewHandler(opts.Logger.WithOptions(zap.IncreaseLevel(zap.ErrorLevel)).Core(), zapslog.AddStacktraceAt(slog.LevelError+1))),
		Workers: workers,
		// Worktrees are local, so each node has its own queue. Admission is what bounds it.
		Queues:                 map[string]river.QueueConfig{member.ID: {MaxWorkers: river.QueueNumWorkersMax}},
		FetchCooldown:          time.Millisecond,
		FetchPollInterval:      time.Second,
		JobTimeout:             30 * time.Second,
		RescueStuckJobsAfter:   time.Minute,
		LeaderElectionDisabled: !opts.Daemon,
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("set up the queue: %w", err), member.Leave())
	}
	if e.store.Shared() {
		if err := n.takeSeat(); err != nil {
			return nil, errors.Join(err, member.Leave())
		}
	}
	return n, nil
}

// Leave ends this process's life as a node, after [Node.Run] has returned.
func (n *Node) Leave() error {
	if n.seat == nil {
		return n.member.Leave()
	}
	return errors.Join(n.seat.giveUp(), n.member.Leave())
}

// Workspaces returns the node's access to git.
func (n *Node) Workspaces() *workspace.Manager { return n.workspaces }

// Run admits and drives runs until ctx ends. It then stops their agents, and
// leaves the runs to be resumed at no cost in attempts.
func (n *Node) Run(ctx context.Context) error {
	// River must outlive ctx, for the drivers to store where they stopped.
	lasting := context.WithoutCancel(ctx)
	runs, stopRuns := context.WithCancelCause(lasting)
	defer stopRuns(errShutdown)
	n.stopping = runs.Done()

	for err := n.river.Start(lasting); err != nil; err = n.river.Start(lasting) {
		if !n.opts.Daemon || !store.IsOutage(err) || ctx.Err() != nil {
			return fmt.Errorf("start the queue: %w", err)
		}
		n.opts.Logger.Error("cannot start the queue; trying again", zap.Error(err))
		n.rounds.fire()
		time.Sleep(deathWatch)
	}
	for ctx.Err() == nil {
		changed := n.engine.Changed()
		n.awaitWork(ctx, changed, n.schedule(ctx, runs))
	}

	stopRuns(errShutdown)
	stopping, cancel := context.WithTimeout(lasting, stopTimeout)
	defer cancel()
	if err := n.river.Stop(stopping); err != nil {
		return fmt.Errorf("stop the queue: %w", err)
	}
	return n.engine.update(stopping, func(c *change) error { return n.releaseAll(stopping, c) })
}

// awaitWork waits until there may be something to schedule, or ctx ends.
func (n *Node) awaitWork(ctx context.Context, changed <-chan struct{}, due time.Time) {
	timer, watch := time.NewTimer(min(due.Sub(n.engine.now()), safetyNet)), time.NewTicker(deathWatch)
	defer timer.Stop()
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
			if _, dead := n.engine.registry.Nodes(); len(dead) > 0 || n.diskIsLow() != n.heldByDisk {
				return
			}
			n.restIfDue()
		}
	}
}

func (n *Node) job(id int64) (job, bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	j, ok := n.jobs[id]
	return j, ok
}

func (n *Node) addJob(runs context.Context, id int64) {
	ctx, stop := context.WithCancelCause(runs)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.jobs[id] = job{ctx: ctx, stop: stop}
}

func (n *Node) stopJobs(cause error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, j := range n.jobs {
		j.stop(cause)
	}
}

func (n *Node) dropJob(id int64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if j, ok := n.jobs[id]; ok {
		j.stop(nil)
		delete(n.jobs, id)
	}
	n.restAt = time.Now().Add(lullLength)
}

func (n *Node) restIfDue() {
	n.mu.Lock()
	due := time.Now().After(n.restAt)
	if due {
		n.restAt = time.Now().Add(restInterval)
	}
	n.mu.Unlock()
	if due {
		proc.Shrink()
	}
}

// plan returns the project's settings and the cast for a task.
func (n *Node) plan(t *store.Task, settings store.Settings) (config.Project, config.Cast) {
	if isOperation(t) {
		return n.Config().OperationProject(), n.Config().OperationCast(t.Project, t.Order.Adapter)
	}
	project := n.Config().ProjectAt(t.Path)
	cast := n.Config().Cast(project, config.Choice{Adapter: t.Order.Adapter, Model: t.Order.Model})
	cast.Reviewer.Enabled = settings.PairMode.Or(cast.Reviewer.Enabled)
	return project, cast
}
