package engine

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// usageInterval is the least time between two writes of one call's usage.
const usageInterval = 100 * time.Millisecond

var errOverAllowance = &agent.Failure{Kind: agent.CapReached, Message: "the call has used all that it was allowed"}

// meteredCall makes a call within the budgets, and records it however it ends.
func (d *driver) meteredCall(ctx context.Context, call flow.AgentCall) (agent.Result, error) {
	m := &meter{driver: d, record: store.AgentCall{TaskID: d.task.ID, Role: call.Role, Adapter: call.Adapter, Model: call.Model}, latest: make(chan agent.Result, 1)}
	if err := d.node.engine.update(ctx, func(c *change) error { return m.begin(ctx, c) }); err != nil {
		return agent.Result{}, err
	}

	lasting := context.WithoutCancel(ctx)
	calling, stop := context.WithCancelCause(ctx)
	var writer sync.WaitGroup
	writer.Go(func() { m.keepStored(lasting, calling.Done(), stop) })
	call.MaxCostUSD = m.allowed.usd
	call.OnUsage = func(soFar agent.Result) {
		if m.observe(soFar) {
			stop(errOverAllowance)
		}
	}
	result, callErr := d.runAgent(calling, call)
	stop(nil)
	writer.Wait()

	var forFlow error
	// What was spent counts even if the run has been stopped, as by a long outage of the database.
	err := d.node.engine.insist(lasting, d.node.stopping, func(c *change) (err error) {
		try := *m
		forFlow, err = try.end(lasting, c, result, callErr)
		return err
	})
	return result, cmp.Or(err, forFlow)
}

// meter accounts for one call.
type meter struct {
	*driver
	record  store.AgentCall
	allowed allowance
	// latest holds the usage that is yet to be stored.
	latest chan agent.Result
}

// begin checks pauses and budgets, and reserves the call's share of them.
func (m *meter) begin(ctx context.Context, c *change) error {
	c.quiet = true
	err := m.checkPause(ctx, c.Queries, m.record.Adapter)
	if err != nil {
		return err
	}
	if m.allowed, err = m.allow(ctx, c); err != nil {
		return err
	}
	if m.record.EndedAt = c.now; config.Metered(m.record.Adapter) {
		m.record.ReservedUSD = m.allowed.usd
	}
	return c.AddAgentCall(ctx, &m.record)
}

// observe takes the usage so far, and reports whether the call must stop.
func (m *meter) observe(soFar agent.Result) bool {
	soFar.Usage = m.node.Config().Pricing.Apply(soFar.Model, soFar.Usage)
	select {
	case <-m.latest:
	default:
	}
	m.latest <- soFar
	if soFar.Usage.Tokens() >= m.allowed.tokens {
		return true
	}
	// An assumed price errs high, so it gives way to a runtime that knows the true one.
	if soFar.Usage.CostEstimated && config.CapsItself(m.record.Adapter) {
		return false
	}
	return soFar.Usage.CostUSD+rounding >= m.allowed.usd
}

// keepStored writes the usage as it comes, so that a crash cannot hide it.
func (m *meter) keepStored(ctx context.Context, ended <-chan struct{}, stop context.CancelCauseFunc) {
	for {
		select {
		case <-ended:
			return
		case soFar := <-m.latest:
			if err := m.node.engine.update(ctx, func(c *change) error {
				c.quiet = true
				m.record.Model, m.record.Usage, m.record.EndedAt = c.secrets.Clean(soFar.Model), soFar.Usage, c.now
				if err := errors.Join(c.SaveAgentCall(ctx, m.record), m.warnOfBudgets(ctx, c)); err != nil {
					return err
				}
				spent, err := m.familyIsOutOfTokens(ctx, c)
				if spent {
					stop(errOverAllowance)
				}
				return err
			}); err != nil {
				m.node.opts.Logger.Error("cannot store a call's usage so far", zap.String("task", m.task.ID), zap.Error(err))
			}
		}
		select {
		case <-ended:
		case <-time.After(usageInterval):
		}
	}
}

// end stores the call's usage and what it shows of the runtime's health. It
// returns the error that the flow is to see, and then its own.
func (m *meter) end(ctx context.Context, c *change, result agent.Result, callErr error) (forFlow, err error) {
	failure, failed := errors.AsType[*agent.Failure](callErr)
	usage := m.node.Config().Pricing.Apply(result.Model, result.Usage)
	var setback *setbackError
	if failed {
		setback = classifyAgent(failure, c.now)
	}
	// Each cap that the runtime says was reached must cost it, or the stage could repeat for ever.
	if failed && failure.Kind == agent.CapReached && !errors.Is(callErr, errOverAllowance) {
		usage.CostUSD, usage.CostKnown = max(usage.CostUSD, m.allowed.usd), true
	}

	c.quiet = m.record.ReservedUSD == 0
	m.record.Model, m.record.Usage, m.record.ReservedUSD, m.record.EndedAt = c.secrets.Clean(result.Model), usage, 0, c.now
	if failed && usage.Tokens() == 0 && (failure.Kind == agent.MissingProgram || failure.Kind == agent.LostSession) {
		err = c.DropAgentCall(ctx, m.record.ID)
	} else if err = c.SaveAgentCall(ctx, m.record); err == nil && (usage.Tokens() > 0 || usage.CostUSD > 0) {
		err = m.warnOfBudgets(ctx, c)
	}
	switch {
	case err != nil:
		return nil, err
	case setback == nil && callErr == nil:
		return nil, m.noteWorking(ctx, c)
	case setback == nil:
		return callErr, nil
	case setback.reason.Until.IsZero():
		return setback, nil
	case m.task.Attendant != "" && failure.Kind != agent.RateLimited:
		return setback, nil // a `run` has its own environment, so this says nothing of the daemon's
	}
	c.quiet = false
	return setback, c.noteProblem(ctx, m.record.Adapter, setback.reason)
}

func (m *meter) noteWorking(ctx context.Context, c *change) error {
	known, err := c.Condition(ctx, m.record.Adapter)
	// A call that began before a pause says nothing against it.
	if known.Code == "" || (known.Until.After(c.now) && m.task.Attendant == "") {
		return err
	}
	c.quiet = false
	return errors.Join(c.ClearCondition(ctx, m.record.Adapter), c.requeueWaiting(ctx, func(code task.ReasonCode) bool { return code == known.Code }))
}
