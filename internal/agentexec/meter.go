package agentexec

import (
	"cmp"
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/budget"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/pricing"
	"github.com/openswarm/openswarm/pkg/agent"
)

// usageInterval is the least time between two writes of one call's usage.
const usageInterval = 100 * time.Millisecond

var errOverAllowance = &agent.Failure{Kind: agent.CapReached, Message: "the call has used all that it was allowed"}

// account is whoever pays for a call: a task, or the chat. Each method runs in a transaction of its own, which is
// quiet unless the method says otherwise. The results that it gets are priced.
type account interface {
	// open checks the budgets, and reserves the call's share of them.
	open(ctx context.Context, tx *engine.Txn) (budget.Allowance, error)
	// update stores the usage so far, so that a crash cannot hide it. It reports whether the call must stop.
	update(ctx context.Context, tx *engine.Txn, soFar agent.Result) (stop bool, err error)
	// close stores the final usage and frees the share. It returns the error that the caller is to see,
	// and then the error of storing. It may be repeated after its transaction has failed.
	close(ctx context.Context, tx *engine.Txn, result agent.Result, callErr error) (forCaller, err error)
}

// meter makes one call within the budgets, and records it however it ends.
type meter struct {
	engine  *engine.Engine
	cfg     *config.Config
	logger  *zap.Logger
	adapter string
	account account
	// giveUp ends the wait for a database that is away when the call ends.
	giveUp <-chan struct{}
}

// call gives run the request with its caps and OnUsage filled in, and stops run once it has used its allowance.
func (m meter) call(
	ctx context.Context, request agent.Request, run func(context.Context, agent.Request) (agent.Result, error),
) (agent.Result, error) {
	var allowed budget.Allowance
	err := m.engine.UpdateQuietly(ctx, func(tx *engine.Txn) (err error) {
		allowed, err = m.account.open(ctx, tx)
		return err
	})
	if err != nil {
		return agent.Result{}, err
	}
	lasting := context.WithoutCancel(ctx) // what was spent counts even if the caller has been stopped
	calling, stop := context.WithCancelCause(ctx)
	latest := make(chan agent.Result, 1)
	var writer sync.WaitGroup
	writer.Go(func() { m.keepStored(lasting, latest, calling.Done(), stop) })

	request.MaxCostUSD, request.MaxTokens = allowed.USD, allowed.Tokens
	request.OnUsage = func(soFar agent.Result) {
		soFar = m.priced(soFar)
		replace(latest, soFar)
		if allowed.IsExceededBy(soFar, m.cfg.Runtime(m.adapter).CapsItself) {
			stop(errOverAllowance)
		}
	}
	result, callErr := run(calling, request)
	stop(nil)
	writer.Wait()

	var forCaller error
	err = engine.RetryWhileUnavailable(m.giveUp, func() error {
		return m.engine.UpdateQuietly(lasting, func(tx *engine.Txn) (err error) {
			forCaller, err = m.account.close(lasting, tx, m.priced(result), callErr)
			return err
		})
	})
	return result, cmp.Or(err, forCaller)
}

// priced returns a result whose usage has its cost. The gateway has priced a metered result already.
func (m meter) priced(result agent.Result) agent.Result {
	if !result.Metered {
		result.Usage = pricing.Apply(m.cfg.Pricing, result.Model, result.Usage, m.engine.Now())
	}
	return result
}

// replace sends soFar on latest, in place of any report that is still unread. There must be only one sender at a time.
func replace(latest chan agent.Result, soFar agent.Result) {
	select {
	case <-latest:
	default:
	}
	latest <- soFar
}

// keepStored writes the usage as it comes, until ended is closed.
func (m meter) keepStored(
	ctx context.Context, latest <-chan agent.Result, ended <-chan struct{}, stop context.CancelCauseFunc,
) {
	for {
		var soFar agent.Result
		select {
		case <-ended:
			return
		case soFar = <-latest:
		}
		err := m.engine.UpdateQuietly(ctx, func(tx *engine.Txn) error {
			mustStop, err := m.account.update(ctx, tx, soFar)
			if mustStop {
				stop(errOverAllowance)
			}
			return err
		})
		if err != nil {
			m.logger.Error("cannot store a call's usage so far", zap.Error(err))
		}
		if soFar.Metered { // the gateway reports only a few times for each request
			continue
		}
		select {
		case <-ended:
		case <-time.After(usageInterval):
		}
	}
}
