// Package node is a real daemon's node on a real database, with a clock that a test moves. Unless the test runs it,
// nothing drives its tasks: the test has the scheduler do one round at a time, and ends the runs itself.
package node

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/builtin"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	realnode "github.com/openswarm/openswarm/internal/node"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Minutes is the layout of the times that tests give, in UTC.
const Minutes = "2006-01-02 15:04"

// T is a [*testing.T] or a property test's.
type T interface {
	Context() context.Context
	Helper()
	Fatal(args ...any)
	Errorf(format string, args ...any)
}

// Node is the node with what it stands on.
type Node struct {
	*realnode.Node
	Engine *engine.Engine
	Store  *store.Store
	// Config allows the projects a and b. A test may change it between rounds.
	Config *config.Config
	// Now is the time on the engine's clock. While it is zero, that is the machine's.
	Now time.Time

	t              T
	home, database string
}

// New starts a node at the given time, or on the machine's clock for "". autonomous has further keys of that section.
func New(t *testing.T, now, autonomous string) *Node {
	t.Helper()
	n := At(t, fakerepo.TempDir(t), fakedatabase.URL(t), LoadConfig(t, "rateLimit: {window: 1m}, "+autonomous))
	if now != "" {
		n.SetClock(now)
	}
	t.Cleanup(n.Kill)
	return n
}

// LoadConfig returns a config with the given keys of the section autonomous, and with every built-in kind of task.
func LoadConfig(t *testing.T, autonomous string) *config.Config {
	t.Helper()
	dir := fakerepo.At(t, fakerepo.TempDir(t))
	dir.Write(fakerepo.Files{
		"a/.git": "", "b/.git": "", "config.yaml": "autonomous: {allowedProjects: [a, b], " + autonomous + "}",
	})
	cfg, err := config.Location{File: filepath.Join(dir.Dir, "config.yaml"), Integrations: builtin.Integrations()}.Load()
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// At starts a node in the data directory home. database is empty for SQLite. The caller must kill it.
func At(t T, home, database string, cfg *config.Config) *Node {
	t.Helper()
	n := &Node{t: t, home: home, database: database, Config: cfg}
	n.start()
	return n
}

func (n *Node) start() {
	n.t.Helper()
	db, err := store.Open(n.t.Context(), n.home, store.Options{URL: n.database})
	n.Must(err)
	n.Store, n.Engine = db, engine.New(db, n.home, redact.New(), executor.KindsOf(n.Config)...)
	n.Engine.Now = func() time.Time { return cmp.Or(n.Now, time.Now()) }
	options := realnode.Options{Config: n.Config, Logger: zap.NewNop(), Role: scheduler.Daemon}
	n.Node, err = realnode.Join(n.t.Context(), n.Engine, options)
	n.Must(err)
	n.Must(n.Adopt(n.t.Context()))
}

// Neighbour starts another node in the same data directory. The caller must kill it.
func (n *Node) Neighbour() *Node {
	n.t.Helper()
	return At(n.t, n.home, n.database, n.Config)
}

// Kill ends the node without letting it put anything in order.
func (n *Node) Kill() {
	n.t.Helper()
	n.Must(n.Leave())
	n.Must(n.Store.Close())
}

// Restart kills the node, and starts another in its place.
func (n *Node) Restart() {
	n.t.Helper()
	n.Kill()
	n.start()
}

// Start runs the node and each of the loops, until stop is called.
func (n *Node) Start(loops ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(n.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := n.Run(ctx); err != nil {
			n.t.Errorf("run the node: %v", err)
		}
	})
	for _, loop := range loops {
		running.Go(func() { loop(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// Must fails the test on an error.
func (n *Node) Must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

// Update commits a change.
func (n *Node) Update(apply func(context.Context, *engine.Txn) error) {
	n.t.Helper()
	ctx := n.t.Context()
	n.Must(n.Engine.Update(ctx, func(tx *engine.Txn) error { return apply(ctx, tx) }))
}

// Await returns once done reports true, which it is asked after each commit.
func (n *Node) Await(what string, done func() bool) {
	n.t.Helper()
	timeout := time.After(time.Minute)
	for {
		committed := n.Engine.Cluster.Commits.Wait()
		if done() {
			return
		}
		select {
		case <-committed:
		case <-timeout:
			n.t.Fatal("timed out waiting for " + what)
		}
	}
}

// SetClock moves the clock.
func (n *Node) SetClock(utc string) {
	n.t.Helper()
	now, err := time.Parse(Minutes, utc)
	n.Must(err)
	n.Now = now
}

// RoundAt moves the clock, and has the scheduler do one round.
func (n *Node) RoundAt(utc string) {
	n.t.Helper()
	n.SetClock(utc)
	n.Scheduler.Round(n.t.Context())
}

// Project returns the first of the allowed projects.
func (n *Node) Project() config.Project { return n.Config.AllowedProjects()[0] }

// AddTask adds a task to the backlog, and returns its id.
func (n *Node) AddTask() string {
	n.t.Helper()
	added, err := n.Engine.AddToBacklog(n.t.Context(), n.Project(), task.Text{Title: "Something"}, store.RunOptions{})
	n.Must(err)
	return added.ID
}

// Task returns a task as it is stored.
func (n *Node) Task(id string) store.Task {
	n.t.Helper()
	found, err := n.Store.Task(n.t.Context(), id)
	n.Must(err)
	return found
}

// Events returns the stored events of a kind.
func (n *Node) Events(kind task.EventKind) []task.Event {
	n.t.Helper()
	events, err := n.Store.EventsAfter(n.t.Context(), 0)
	n.Must(err)
	return slices.DeleteFunc(events, func(event task.Event) bool { return event.Kind != kind })
}

// EndRuns ends every running task with the given status, as its run would.
func (n *Node) EndRuns(status task.Status) {
	n.t.Helper()
	n.Update(func(ctx context.Context, tx *engine.Txn) error {
		running, err := tx.TasksIn(ctx, task.Running)
		for i := 0; err == nil && i < len(running); i++ {
			running[i].Node, running[i].JobID = "", 0
			err = tx.End(ctx, &running[i], status, task.Reason{}, "")
		}
		return err
	})
}
