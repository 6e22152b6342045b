// Package node puts together the parts of a process that drives runs: its membership of the cluster, its River client,
// the scheduler, the executor, the outbox and the janitor. The daemon is a node, and so are `run` and an MCP server.
package node

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/attachment"
	"github.com/openswarm/openswarm/internal/cluster"
	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/janitor"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/queue"
	"github.com/openswarm/openswarm/internal/registry"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// stopTimeout leaves time to exit within 10 s of SIGTERM.
	stopTimeout = 8 * time.Second
	// A node gives back memory shrinkDelay after its start and after each run, and then every shrinkInterval.
	shrinkDelay    = 5 * time.Second
	shrinkInterval = time.Minute
)

// Options are the options of [Join].
type Options struct {
	Config *config.Config
	Logger *zap.Logger
	Role   scheduler.Role
	// Eval is as in [scheduler.Scheduler].
	Eval string
	// Hosts, Reread, Download and ServeChannel are as in [executor.Deps].
	Hosts        codehost.Hosts
	Reread       func(ctx context.Context, source task.Source, key string) (runner.Candidate, error)
	Download     attachment.Download
	ServeChannel func(ctx context.Context, taskID string, conn io.ReadWriter)
	// ConfigIsStale is as in [scheduler.Options].
	ConfigIsStale func() bool
	// OnRelayed takes the messages of [cluster.Member.Relay]. It must not block.
	OnRelayed func(json.RawMessage)
}

// Node is a process that drives runs.
type Node struct {
	Member    *cluster.Member
	Machine   *execenv.Machine
	Scheduler *scheduler.Scheduler
	Outbox    *outbox.Outbox
	Janitor   *janitor.Janitor

	engine *engine.Engine
	opts   Options
	config atomic.Pointer[describedConfig]
	// executor and consumer are stored once Join has made them. The cluster may call back before that.
	executor atomic.Pointer[executor.Executor]
	consumer atomic.Pointer[queue.Consumer]
	// stopBy ends the wait for River's jobs. It is zero until the node begins to stop.
	stopBy time.Time
	// shrunkAt is when the node last gave back memory, and joinedAt when it began.
	shrunkAt, joinedAt time.Time
}

// Join makes this process a node. The caller must call [Node.Leave].
func Join(ctx context.Context, e *engine.Engine, opts Options) (*Node, error) {
	if err := claimFolders(ctx, e); err != nil {
		return nil, err
	}
	n := &Node{engine: e, opts: opts, joinedAt: time.Now()}
	n.setConfig(opts.Config)
	member, err := e.Cluster.Join(cluster.MemberOptions{
		Logger: opts.Logger, Secrets: e.Secrets, Describe: n.describe,
		OnWake: n.wakeQueues, OnLapse: n.stopRuns, OnRelayed: opts.OnRelayed,
	})
	if err != nil {
		return nil, err
	}
	n.Member, n.Machine = member, newMachine(e, n.Config, member.Runner)
	n.Machine.OnRefused = n.noteRefusedHosts

	workers := river.NewWorkers()
	runs := executor.New(executor.Deps{
		Engine: e, Machine: n.Machine, Member: member, Logger: opts.Logger,
		Code:  registry.New(filepath.Join(e.Home, "registry"), member.Runner),
		Hosts: opts.Hosts, Reread: opts.Reread, Download: opts.Download, ServeChannel: opts.ServeChannel,
	}, workers)
	n.executor.Store(runs)
	n.Outbox = outbox.New(outbox.Options{Engine: e, Member: member, Config: n.Config, Logger: opts.Logger}, workers)
	n.Janitor = janitor.New(janitor.Options{Engine: e, Machine: n.Machine, Member: member, Logger: opts.Logger}, workers)
	n.Scheduler = scheduler.New(scheduler.Options{
		Engine: e, Member: member, Config: n.Config, Logger: opts.Logger, Role: opts.Role, Eval: opts.Eval,
		Runs: runs, OnIdle: n.shrinkIfDue,
		ConfigIsStale: opts.ConfigIsStale,
	})
	consumer, err := e.Queue.NewConsumer(ctx, queue.ConsumerOptions{
		Node: member.ID, Logger: opts.Logger, Workers: workers,
		Maintains: opts.Role != scheduler.Foreground, Periodic: janitor.PeriodicJobs(),
	})
	if err != nil {
		return nil, errors.Join(err, member.Leave())
	}
	n.consumer.Store(consumer)
	if !member.HasPeers() { // a daemon among several does so once it leads
		if err := n.followMovedProjects(ctx); err != nil {
			return nil, errors.Join(err, n.Leave())
		}
	}
	return n, nil
}

func newMachine(e *engine.Engine, currentConfig func() *config.Config, processes *proc.Runner) *execenv.Machine {
	return &execenv.Machine{
		Home: e.Home, Config: currentConfig, Secrets: e.Secrets, Runner: processes,
		Workspaces: workspace.NewManager(e.Home, processes, currentConfig().Env.ForGit()),
	}
}

// Run admits and drives runs until ctx ends. It then stops their agents, and leaves the runs to be resumed at no cost
// in attempts. Effects can still be delivered afterwards, until [Node.Leave].
// If the database or the data directory is lost, it stops likewise, and returns a [*store.LostError].
func (n *Node) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	lost := make(chan error, 1)
	go func() {
		defer stop()
		lost <- n.awaitLoss(ctx)
	}()
	err := n.driveRuns(ctx)
	stop()
	return cmp.Or(<-lost, err)
}

func (n *Node) driveRuns(ctx context.Context) error {
	runs, consumer := n.executor.Load(), n.consumer.Load()
	defer runs.Shutdown()
	lasting := context.WithoutCancel(ctx) // River must outlive ctx, for the runs to store where they stopped
	for {
		err := consumer.Start(lasting)
		if err == nil {
			break
		}
		if n.opts.Role != scheduler.Daemon || !store.IsOutage(err) || ctx.Err() != nil {
			return err
		}
		n.opts.Logger.Error("cannot start the queue; trying again", zap.Error(err))
		n.Scheduler.NoteRound()
		time.Sleep(cluster.WatchInterval)
	}
	n.Scheduler.Run(ctx)

	runs.Shutdown()
	n.stopBy = time.Now().Add(stopTimeout)
	stopping, cancel := context.WithDeadline(lasting, n.stopBy)
	defer cancel()
	if err := consumer.CloseOwnQueue(stopping); err != nil {
		return err
	}
	return n.Scheduler.ReleaseAll(stopping)
}

// Leave ends this process's life as a node, after [Node.Run] and everything else that uses the node has returned.
func (n *Node) Leave() error {
	n.executor.Load().Shutdown()
	// A node that has run has had its time to stop. A moment more lets River store the end of its last jobs.
	patience := max(time.Until(n.stopBy), cluster.WatchInterval)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := n.consumer.Load().Close(ctx); err != nil {
		n.opts.Logger.Warn("the next node has to recover some jobs", zap.Error(err))
	}
	return n.Member.Leave()
}

// Deliver hands the effects of each destination to its sender, until ctx ends.
func (n *Node) Deliver(ctx context.Context, senders map[store.Destination]outbox.Sender) {
	n.Outbox.Deliver(ctx, n.consumer.Load(), senders)
}

// KeepTidy runs the janitor until ctx ends.
func (n *Node) KeepTidy(ctx context.Context) { n.Janitor.Run(ctx, n.consumer.Load()) }

func (n *Node) wakeQueues() {
	if consumer := n.consumer.Load(); consumer != nil {
		consumer.WakeAll()
	}
}

func (n *Node) stopRuns() {
	if runs := n.executor.Load(); runs != nil {
		runs.StopAll(proc.ErrLapsed)
	}
}

// noteRefusedHosts lets the work go on if it fails.
func (n *Node) noteRefusedHosts(ctx context.Context, taskID string, hosts []string) {
	err := n.engine.UpdateQuietly(ctx, func(tx *engine.Txn) error { return tx.NoteRefusedHosts(ctx, taskID, hosts) })
	if err != nil {
		n.opts.Logger.Error("cannot store the hosts that were refused", zap.String("task", taskID), zap.Error(err))
	}
}

// shrinkIfDue gives back the memory that the node has needed, once it has been at rest for a moment.
func (n *Node) shrinkIfDue() {
	lastBusy := slices.MaxFunc([]time.Time{n.joinedAt, n.executor.Load().LastEnded()}, time.Time.Compare)
	due := n.shrunkAt.Add(shrinkInterval)
	if lastBusy.After(n.shrunkAt) {
		due = lastBusy.Add(shrinkDelay)
	}
	if time.Now().After(due) {
		n.shrunkAt = time.Now()
		proc.Shrink()
	}
}
