package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/store"
)

const (
	beatInterval = time.Second
	beatTimeout  = 3 * time.Second
	// leaseLength ends a node's work before any other can take it for dead.
	leaseLength = store.DeadAfter - 2*time.Second
)

var errDeposed = errors.New("another node leads now")

// seat is a node's place in a shared database. Each heartbeat renews its lease. If that
// runs out, the node stops its runs and stops leading, and goes on once it is heard again.
type seat struct {
	node  *Node
	leave context.CancelFunc
	parts sync.WaitGroup

	mu sync.Mutex
	// until is zero while the lease has run out.
	until  time.Time
	expiry *time.Timer
	// term lasts for as long as the node leads, and is nil while it does not.
	term    context.Context //nolint:containedctx // It is a lifetime, and no call's.
	endTerm context.CancelFunc
	elected signal
}

func (n *Node) takeSeat() error {
	ctx, leave := context.WithCancel(context.Background())
	s := &seat{node: n, leave: leave}
	s.expiry = time.AfterFunc(leaseLength, s.check)
	if err := s.beat(ctx); err != nil {
		leave()
		s.expiry.Stop()
		return fmt.Errorf("join the other nodes: %w", err)
	}
	n.seat, n.engine.seat = s, s
	s.parts.Go(func() { s.keepBeating(ctx) })
	s.parts.Go(func() { n.engine.store.Listen(ctx, n.hear) })
	return nil
}

func (s *seat) giveUp() error {
	s.leave()
	s.parts.Wait()
	s.expiry.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	err := s.node.engine.update(ctx, func(c *change) error { return c.DropNode(ctx, s.node.member.ID) })
	if errors.Is(err, store.ErrUnavailable) || ctx.Err() != nil {
		return nil // its silence does the same
	}
	return err
}

func (s *seat) keepBeating(ctx context.Context) {
	ticks := time.NewTicker(beatInterval)
	defer ticks.Stop()
	for heard := true; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		err := s.beat(ctx)
		if logger := s.node.opts.Logger; err != nil && heard && ctx.Err() == nil {
			logger.Error("cannot keep this node's place in the database; trying again", zap.Error(err))
		} else if err == nil && !heard {
			logger.Info("this node has its place in the database again")
		}
		heard = err == nil
	}
}

func (s *seat) beat(ctx context.Context) error {
	n, sent := s.node, time.Now().Round(0) // the wall clock also counts time spent asleep
	quick, cancel := context.WithTimeout(ctx, beatTimeout)
	defer cancel()
	err := n.engine.store.Beat(quick, n.member.ID)
	if errors.Is(err, store.ErrNotFound) {
		s.lapse()
		err = n.engine.update(ctx, func(c *change) error {
			sent = time.Now().Round(0)
			return errors.Join(n.dropDeadNodes(ctx, c), c.AddNode(ctx, n.describe()))
		})
	}
	if err != nil {
		return err
	}
	nodes, err := n.engine.store.Nodes(ctx)
	if err != nil {
		return err
	}
	if resumed := s.renew(sent.Add(leaseLength), store.Leader(nodes) == n.member.ID); resumed || len(store.Living(nodes)) < len(nodes) {
		n.engine.Wake()
	}
	return nil
}

// renew reports whether the lease had run out.
func (s *seat) renew(until time.Time, leads bool) (resumed bool) {
	s.check() // after a freeze, this may come before the timer
	s.node.runner.Lease(until, s.lapse)
	s.mu.Lock()
	defer s.mu.Unlock()
	resumed, s.until = s.until.IsZero(), until
	s.expiry.Reset(time.Until(until))
	if leads && s.term == nil {
		s.term, s.endTerm = context.WithCancel(context.Background())
		s.elected.fire()
	}
	return resumed
}

// check has a lease that has run out take effect now. It does nothing on a nil seat.
func (s *seat) check() {
	if !s.holds() {
		s.lapse()
	}
}

// holds is true of a nil seat, since a node on SQLite needs no lease.
func (s *seat) holds() bool {
	if s == nil {
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Now().Before(s.until)
}

func (s *seat) lapse() {
	s.mu.Lock()
	held := !s.until.IsZero()
	if s.until = (time.Time{}); s.term != nil {
		s.endTerm()
		s.term = nil
	}
	s.mu.Unlock()
	s.node.stopJobs(proc.ErrLapsed)
	if held {
		s.node.opts.Logger.Error("this node was out of touch with the database, so it has stopped its runs for others to resume")
	}
}

// Lead calls duties whenever this daemon becomes the leader, until ctx ends. Their context
// ends when it no longer is, and before any other can be. A daemon on SQLite always leads.
func (n *Node) Lead(ctx context.Context, duties func(context.Context)) {
	if n.seat == nil {
		duties(ctx)
		return
	}
	for s := n.seat; ctx.Err() == nil; {
		elected := s.elected.wait()
		s.mu.Lock()
		term := s.term
		s.mu.Unlock()
		if term == nil {
			select {
			case <-ctx.Done():
			case <-elected:
			}
			continue
		}
		// Being the term's child, it has ended by the time that [seat.check] returns.
		leading, stop := context.WithCancel(term)
		unlink := context.AfterFunc(ctx, stop)
		n.opts.Logger.Info("this node leads now")
		duties(leading) //nolint:contextcheck // It also ends with ctx.
		unlink()
		stop()
	}
}

// leads reports whether the node is the leader as of a change.
func (n *Node) leads(ctx context.Context, c *change) (bool, error) {
	if n.seat == nil {
		return n.opts.Daemon, nil
	}
	nodes, err := c.Nodes(ctx)
	return store.Leader(nodes) == n.member.ID, err
}

// checkLeads refuses a change by a node that has been replaced as the leader.
func (n *Node) checkLeads(ctx context.Context, c *change) error {
	if n.opts.StandIn {
		return nil // it claims each effect instead
	}
	if leads, err := n.leads(ctx, c); err != nil || !leads {
		return cmp.Or(err, errDeposed)
	}
	return nil
}

// name is the machine's, for people.
func (n *Node) name() string {
	host, _ := os.Hostname() // without it there is no site, and only a message lacks a name
	return cmp.Or(n.Config().Node.Name, host)
}

func (n *Node) describe() store.Node {
	cfg := n.Config()
	configured, _ := json.Marshal(Configured(cfg)) // it is stored as JSON
	return store.Node{
		ID: n.member.ID, Name: n.name(), Site: n.engine.store.Site(), PID: os.Getpid(), Daemon: n.opts.Daemon,
		MaxConcurrent: int(cfg.Node.MaxConcurrentTasks), Config: fmt.Sprintf("%.8x", sha256.Sum256(configured)),
	}
}

// dropDeadNodes need not wait out the silence of those in its own data directory.
func (n *Node) dropDeadNodes(ctx context.Context, c *change) error {
	nodes, err := c.Nodes(ctx)
	for _, other := range nodes {
		if other.Site == n.engine.store.Site() && !n.engine.registry.Alive(other.ID) {
			err = errors.Join(err, c.DropNode(ctx, other.ID))
		}
	}
	if len(store.Living(nodes)) < len(nodes) {
		err = errors.Join(err, c.DropSilentNodes(ctx))
	}
	return err
}

func (n *Node) hear(notice store.Notice) {
	switch {
	case notice.Relayed != nil:
		if n.opts.OnRelayed != nil {
			n.opts.OnRelayed(notice.Relayed)
		}
	case notice.From != n.member.ID:
		if n.engine.events.fire(); !notice.Quiet {
			n.engine.orders.fire()
		}
	}
}

// Relay passes a message to the OnRelayed of each daemon, this one included. It may be lost.
func (n *Node) Relay(ctx context.Context, message json.RawMessage) error {
	if n.seat == nil {
		n.opts.OnRelayed(message)
		return nil
	}
	return n.engine.store.Notify(ctx, store.Notice{Relayed: message})
}
