package daemon

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	"github.com/openswarm/openswarm/internal/node"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// partingTime is how long a stand-in that is leaving still delivers.
const partingTime = time.Second

// standIn does the work that came over MCP while no daemon runs.
type standIn struct {
	*App
	node    *node.Node
	senders map[store.Destination]outbox.Sender
}

// newStandIn makes this process a node. The caller must run it.
func (a *App) newStandIn(ctx context.Context, log io.Writer) (*standIn, error) {
	logger := newLogger(log, log, logStyle{}, a.secrets).WithOptions(zap.IncreaseLevel(zap.WarnLevel))
	opts, optsErr := a.nodeOptions(scheduler.StandIn, logger, configuredToken)
	senders, sendersErr := a.noticeSenders(a.config, logger)
	if err := errors.Join(optsErr, sendersErr); err != nil {
		return nil, err
	}
	joined, err := node.Join(ctx, a.Engine, opts)
	if err != nil {
		return nil, err
	}
	return &standIn{App: a, node: joined, senders: senders}, nil
}

// run works until ctx ends.
func (s *standIn) run(ctx context.Context) error {
	lasting, stop := context.WithCancel(context.WithoutCancel(ctx))
	var parts sync.WaitGroup
	parts.Go(func() { s.Engine.Cluster.WhileNoDaemonRuns(lasting, s.duties) })
	runErr := s.node.Run(ctx)
	parting, cancel := context.WithTimeout(lasting, partingTime)
	defer cancel()
	s.node.Outbox.Drain(parting)
	stop()
	parts.Wait()
	leaveErr := s.node.Leave()
	return errors.Join(runErr, leaveErr)
}

func (s *standIn) duties(ctx context.Context) {
	var parts sync.WaitGroup
	defer parts.Wait()
	parts.Go(func() { s.node.Deliver(ctx, s.senders) })
	s.node.KeepTidy(ctx)
}

// AwaitOperation returns once an operation and its hand-offs have ended or need input, or ctx has ended.
// Without a daemon, this process does the work meanwhile. watch gets each event, and log takes errors.
func (a *App) AwaitOperation(ctx context.Context, id string, watch func(task.Event), log io.Writer) error {
	s, err := a.newStandIn(ctx, log)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	worked := make(chan error, 1)
	go func() {
		defer stop()
		worked <- s.run(ctx)
	}()
	err = a.followChain(ctx, id, watch)
	if err == nil && !a.Engine.Cluster.DaemonRuns() {
		_, err = s.node.Janitor.RemoveDue(ctx)
	}
	if ctx.Err() != nil {
		err = nil
	}
	stop()
	return errors.Join(err, <-worked)
}

// followChain leaves out the hand-offs of an operation that needs input, since they wait for it.
func (a *App) followChain(ctx context.Context, id string, watch func(task.Event)) error {
	var last task.EventKind
	err := a.Engine.Follow(ctx, id, 0, func(event task.Event) bool {
		last = event.Kind
		watch(event)
		return !control.Settles(event)
	})
	if err != nil || last == task.EventNeedsInput {
		return err
	}
	o, err := a.store.Operation(ctx, id)
	if err != nil {
		return err
	}
	handOffs, err := a.store.HandOffs(ctx, o)
	for i := 0; err == nil && i < len(handOffs); i++ {
		err = a.followChain(ctx, handOffs[i].ID, watch)
	}
	return err
}
