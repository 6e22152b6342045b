package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/store"
)

const (
	heartbeatInterval = time.Second
	heartbeatTimeout  = 3 * time.Second
	// leaseLength ends a node's work before any other node can take it for dead.
	leaseLength = store.DeadAfter - 2*time.Second
	// leaveTimeout bounds the attempt to tell the other nodes that this one has left.
	leaveTimeout = time.Second
)

// lease is membership on PostgreSQL. Each heartbeat renews the lease. If it runs out, the node stops its runs and
// stops leading. The node goes on once the database hears from it again.
type lease struct {
	member *Member
	store  *store.Store
	stop   context.CancelFunc
	loops  sync.WaitGroup

	mu sync.Mutex
	// until is zero while the lease has run out.
	until  time.Time
	expiry *time.Timer
	// term lasts for as long as the node leads, and is nil while it does not.
	term    context.Context //nolint:containedctx // It is a lifetime, and no call's.
	endTerm context.CancelFunc
	elected Signal
}

func takeLease(member *Member) (*lease, error) {
	ctx, stop := context.WithCancel(context.Background())
	l := &lease{member: member, store: member.cluster.store, stop: stop}
	l.expiry = time.AfterFunc(leaseLength, func() { l.checkLease() })
	if err := l.heartbeat(ctx); err != nil {
		stop()
		l.expiry.Stop()
		return nil, fmt.Errorf("join the other nodes: %w", err)
	}
	l.loops.Go(func() { l.keepRenewing(ctx) })
	l.loops.Go(func() { l.store.Listen(ctx, l.hear) })
	return l, nil
}

func (l *lease) leave() error {
	l.stop()
	l.loops.Wait()
	l.expiry.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	err := l.member.cluster.Update(ctx, func(tx *store.Tx) (Commit, error) {
		return Commit{}, tx.DropNode(ctx, l.member.ID)
	})
	if errors.Is(err, store.ErrUnavailable) || ctx.Err() != nil {
		return nil // the node's silence has the same effect
	}
	return err
}

func (l *lease) keepRenewing(ctx context.Context) {
	ticks := time.NewTicker(heartbeatInterval)
	defer ticks.Stop()
	logger := l.member.opts.Logger
	wasHeard := true
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		err := l.heartbeat(ctx)
		switch {
		case err != nil && wasHeard && ctx.Err() == nil:
			logger.Error("cannot keep this node's place in the database; trying again", zap.Error(err))
		case err == nil && !wasHeard:
			logger.Info("this node has its place in the database again")
		}
		wasHeard = err == nil
	}
}

// heartbeat renews the lease. A node that others have dropped joins again, behind all of them.
func (l *lease) heartbeat(ctx context.Context) error {
	sent := wallClock()
	bounded, cancel := context.WithTimeout(ctx, heartbeatTimeout)
	defer cancel()
	err := l.store.Beat(bounded, l.member.ID)
	if errors.Is(err, store.ErrNotFound) {
		l.lapse()
		err = l.member.cluster.Update(ctx, func(tx *store.Tx) (Commit, error) {
			sent = wallClock()
			if err := l.dropDeadNodes(ctx, tx); err != nil {
				return Commit{}, err
			}
			return Commit{}, tx.AddNode(ctx, l.member.Describe())
		})
	}
	if err != nil {
		return err
	}
	nodes, err := l.store.Nodes(ctx)
	if err != nil {
		return err
	}
	hadLapsed := l.renew(sent.Add(leaseLength), store.Leader(nodes) == l.member.ID)
	if hadLapsed || len(store.Living(nodes)) < len(nodes) {
		l.member.cluster.Changes.Fire()
	}
	return nil
}

// wallClock returns the time without its monotonic reading, which would not count the time that a machine sleeps.
func wallClock() time.Time { return time.Now().Round(0) }

// renew extends the lease, and reports whether it had run out.
func (l *lease) renew(until time.Time, leads bool) (hadLapsed bool) {
	l.checkLease() // after a freeze, this may come before the timer
	l.member.Runner.Lease(until, l.lapse)
	l.mu.Lock()
	defer l.mu.Unlock()
	hadLapsed = l.until.IsZero()
	l.until = until
	l.expiry.Reset(time.Until(until))
	if leads && l.term == nil {
		l.term, l.endTerm = context.WithCancel(context.Background())
		l.elected.Fire()
	}
	return hadLapsed
}

func (l *lease) holds() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Now().Before(l.until)
}

func (l *lease) checkLease() bool {
	if l.holds() {
		return true
	}
	l.lapse()
	return false
}

func (l *lease) lapse() {
	l.mu.Lock()
	wasHeld := !l.until.IsZero()
	l.until = time.Time{}
	if l.term != nil {
		l.endTerm()
		l.term = nil
	}
	l.mu.Unlock()
	l.member.opts.OnLapse()
	if wasHeld {
		l.member.opts.Logger.Error(
			"this node was out of touch with the database, so it has stopped its runs for others to resume")
	}
}

func (l *lease) lead(ctx context.Context, duties func(context.Context)) {
	for ctx.Err() == nil {
		elected := l.elected.Wait()
		l.mu.Lock()
		term := l.term
		l.mu.Unlock()
		if term == nil {
			select {
			case <-ctx.Done():
			case <-elected:
			}
			continue
		}
		// As a child of the term, leading has ended by the time that checkLease returns false.
		leading, stop := context.WithCancel(term)
		unlink := context.AfterFunc(ctx, stop)
		l.member.opts.Logger.Info("this node leads now")
		duties(leading) //nolint:contextcheck // It also ends with ctx.
		unlink()
		stop()
	}
}

func (l *lease) leads(ctx context.Context, tx *store.Tx) (bool, error) {
	nodes, err := tx.Nodes(ctx)
	return store.Leader(nodes) == l.member.ID, err
}

func (l *lease) view(ctx context.Context, tx *store.Tx) (View, error) {
	if err := l.dropDeadNodes(ctx, tx); err != nil {
		return View{}, err
	}
	nodes, err := tx.Nodes(ctx)
	isListed := func(id string) bool {
		return slices.ContainsFunc(nodes, func(node store.Node) bool { return node.ID == id })
	}
	return View{Self: l.member.Describe(), Nodes: nodes, Active: isListed(l.member.ID) && l.holds(), Alive: isListed}, err
}

func (l *lease) dropDeadNodes(ctx context.Context, tx *store.Tx) error {
	nodes, err := tx.Nodes(ctx)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if !l.member.cluster.isDeadHere(node) {
			continue
		}
		if err := tx.DropNode(ctx, node.ID); err != nil {
			return err
		}
	}
	if len(store.Living(nodes)) == len(nodes) {
		return nil
	}
	return tx.DropSilentNodes(ctx)
}

func (l *lease) redescribe(ctx context.Context, tx *store.Tx) error {
	return tx.DescribeNode(ctx, l.member.Describe())
}

func (l *lease) relay(ctx context.Context, message json.RawMessage) error {
	return l.store.Notify(ctx, store.Notice{Relayed: message})
}

func (l *lease) hear(notice store.Notice) {
	switch {
	case notice.Relayed == nil && notice.From != l.member.ID:
		l.member.cluster.fire(notice.Quiet)
	case notice.Relayed != nil && l.member.opts.OnRelayed != nil:
		l.member.opts.OnRelayed(notice.Relayed)
	}
}
