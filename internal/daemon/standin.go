package daemon

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/bot"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/notify"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// A stand-in that is leaving still delivers for up to partingTime, and looks every partingPoll whether it has.
const partingTime, partingPoll = time.Second, 10 * time.Millisecond

// standIn does the work that came over MCP while no daemon runs.
type standIn struct {
	*App
	node     *engine.Node
	couriers map[store.Destination]engine.Courier
}

// localCouriers are those that any machine has.
func (a *App) localCouriers(cfg *config.Config) map[store.Destination]engine.Courier {
	return map[store.Destination]engine.Courier{
		store.Desktop: notify.Desktop(proc.NewRunner("notify", a.secrets), cfg.Env), store.OpenClaw: notify.OpenClaw(cfg.Env),
	}
}

// noticeCouriers has one for each place to which notifications can go under cfg.
func (a *App) noticeCouriers(cfg *config.Config, logger *zap.Logger) (map[store.Destination]engine.Courier, error) {
	couriers := a.localCouriers(cfg)
	if cfg.Discord.Token == "" {
		return couriers, nil
	}
	discord, err := bot.New(bot.Options{Config: cfg.Discord, Control: a.Control, Engine: a.Engine, Store: a.store, Secrets: a.secrets, Logger: logger})
	if err == nil {
		couriers[store.Discord] = discord.Deliver
	}
	return couriers, err
}

// newStandIn makes this process a node. The caller must run it.
func (a *App) newStandIn(log io.Writer) (*standIn, error) {
	logger := newLogger(log, log, logStyle{}, a.secrets).WithOptions(zap.IncreaseLevel(zap.WarnLevel))
	opts, optsErr := a.nodeOptions(logger, configuredToken)
	couriers, couriersErr := a.noticeCouriers(a.config, logger)
	if err := errors.Join(optsErr, couriersErr); err != nil {
		return nil, err
	}
	opts.StandIn = true
	node, err := a.Engine.Join(opts)
	if err != nil {
		return nil, err
	}
	return &standIn{App: a, node: node, couriers: couriers}, nil
}

// run works until ctx ends.
func (s *standIn) run(ctx context.Context) error {
	lasting, stop := context.WithCancel(context.WithoutCancel(ctx))
	var parts sync.WaitGroup
	parts.Go(func() { s.node.StandIn(lasting, s.duties) })
	err := s.node.Run(ctx)
	for deadline := time.Now().Add(partingTime); s.owesNotices(lasting) && time.Now().Before(deadline); {
		time.Sleep(partingPoll)
	}
	stop()
	parts.Wait()
	return errors.Join(err, s.node.Leave())
}

func (s *standIn) duties(ctx context.Context) {
	var parts sync.WaitGroup
	defer parts.Wait()
	for to, courier := range s.couriers {
		parts.Go(func() { s.node.Deliver(ctx, to, courier) })
	}
	s.node.KeepTidy(ctx)
}

func (s *standIn) owesNotices(ctx context.Context) bool {
	for to := range s.couriers {
		if _, err := s.store.NextEffect(ctx, to); err == nil {
			return !s.Engine.Roster().DaemonRuns()
		}
	}
	return false
}

// AwaitOperation returns once an operation and its hand-offs have ended or need input, or ctx has ended.
// Without a daemon, this process does the work meanwhile. watch gets each event, and log takes errors.
func (a *App) AwaitOperation(ctx context.Context, id string, watch func(task.Event), log io.Writer) error {
	s, err := a.newStandIn(log)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	worked := make(chan error, 1)
	go func() {
		defer stop()
		worked <- s.run(ctx)
	}()
	if err = a.followChain(ctx, id, watch); err == nil && !a.Engine.Roster().DaemonRuns() {
		_, err = s.node.Tidy(ctx)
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
