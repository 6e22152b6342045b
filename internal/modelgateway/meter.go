package modelgateway

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/pricing"
	"github.com/openswarm/openswarm/pkg/agent"
)

const (
	// maxInFlight bounds the requests that are paid for before any of them can be counted.
	maxInFlight = 8
	// rounding is what floating point can leave of a cap that is really reached.
	rounding = 1e-9
)

// ErrSpent refuses a request of a call that has reached a cap.
var ErrSpent = errors.New("the call has spent its share of the budget")

// MeterOptions configure a [Meter].
type MeterOptions struct {
	Pricing config.Pricing
	// MaxCostUSD and MaxTokens are the call's caps. Zero is none.
	MaxCostUSD float64
	MaxTokens  int64
	// ForwardsTo, if set, says that the server only forwards to a paid model, and names that.
	ForwardsTo string
	// OnUsage, if set, is as in [agent.Request]. Its reports include an estimate of the requests under way.
	OnUsage func(soFar agent.Result)
	// OnSpent, if set, is called when a request is refused with [ErrSpent].
	OnSpent func()
}

// Meter counts the requests of one call, and holds it to its caps. It is safe for concurrent use.
type Meter struct {
	opts MeterOptions

	mu sync.Mutex
	// settled has the usage of the requests that have ended, by model.
	settled  map[string]agent.Usage
	inFlight []*exchange
	// lastInput is the input of each model's last request, which the next one is likely to find in a cache.
	lastInput map[string]int64
	prices    map[pricing.Model]pricing.Price
	// changed is closed, and replaced, when a request ends.
	changed chan struct{}
	used    bool
	trouble *agent.Failure
	// lastAsked is the model that the last request to end has named.
	lastAsked string
}

// NewMeter returns a meter that has counted nothing.
func NewMeter(opts MeterOptions) *Meter {
	return &Meter{
		opts: opts, settled: map[string]agent.Usage{}, lastInput: map[string]int64{}, changed: make(chan struct{}),
		prices: map[pricing.Model]pricing.Price{},
	}
}

// Used reports whether any model request has been let through.
func (m *Meter) Used() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.used
}

// UnlessUsed passes a program's own reports on only until the meter has seen a request, so that
// nothing is counted twice, and a program that goes past the gateway is still counted.
func (m *Meter) UnlessUsed(onUsage func(agent.Result)) func(agent.Result) {
	return func(soFar agent.Result) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if !m.used && onUsage != nil {
			onUsage(soFar)
		}
	}
}

// Result returns the usage so far, and the model that accounts for most of it.
func (m *Meter) Result() agent.Result {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.result()
}

// Trouble returns the provider's failure if the last request ended in one, and otherwise nil.
// model is the one that this request asked for.
func (m *Meter) Trouble() (trouble *agent.Failure, model string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.trouble, m.lastAsked
}

func (m *Meter) result() agent.Result {
	byModel := maps.Clone(m.settled)
	for _, e := range m.inFlight {
		add(byModel, e.model(), e.usage)
	}
	result := agent.Result{Usage: agent.Usage{CostKnown: true}, Metered: true}
	var most agent.Usage
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		usage := byModel[model]
		result.Usage = result.Usage.Plus(usage)
		if cmp.Or(cmp.Compare(usage.CostUSD, most.CostUSD), cmp.Compare(usage.Tokens(), most.Tokens())) > 0 {
			result.Model, most = model, usage
		}
	}
	return result
}

func add(byModel map[string]agent.Usage, model string, usage agent.Usage) {
	if earlier, seen := byModel[model]; seen {
		usage = earlier.Plus(usage)
	}
	byModel[model] = usage
}

// report must be called with mu held, which keeps the reports in order.
func (m *Meter) report() {
	if m.opts.OnUsage != nil {
		m.opts.OnUsage(m.result())
	}
}

// priceOf must be called with mu held. It remembers each price, since every event of a stream needs one.
func (m *Meter) priceOf(model pricing.Model) pricing.Price {
	price, known := m.prices[model]
	if !known {
		price = pricing.Find(m.opts.Pricing, model, time.Now())
		m.prices[model] = price
	}
	return price
}

func (m *Meter) isSpent() bool {
	usage := m.result().Usage
	return (m.opts.MaxCostUSD > 0 && usage.CostUSD+rounding >= m.opts.MaxCostUSD) ||
		(m.opts.MaxTokens > 0 && usage.Tokens() >= m.opts.MaxTokens)
}

// admit books an estimate of a request before it is sent, so that a crash cannot hide it. A request
// that only estimates stand in the way of waits for the true counts, and so none is refused on a guess.
func (m *Meter) admit(ctx context.Context, e *exchange) error {
	for {
		changed, err := m.tryToAdmit(e)
		if errors.Is(err, ErrSpent) && m.opts.OnSpent != nil {
			m.opts.OnSpent()
		}
		if changed == nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// tryToAdmit returns a channel to wait on if it is too early to say.
func (m *Meter) tryToAdmit(e *exchange) (changed <-chan struct{}, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	spent := m.isSpent()
	if spent && len(m.inFlight) == 0 {
		return nil, ErrSpent
	}
	if spent || len(m.inFlight) >= maxInFlight {
		return m.changed, nil
	}
	e.estimate.CacheRead = min(e.estimate.Input, m.lastInput[e.asked])
	e.usage = e.priced()
	m.inFlight, m.used = append(m.inFlight, e), true
	m.report()
	return nil, nil
}

// end replaces a request's estimate with what it has used, which is nothing unless it was charged for.
func (m *Meter) end(e *exchange, charged bool, trouble *agent.Failure) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if charged {
		usage := e.priced()
		add(m.settled, e.model(), usage)
		m.lastInput[e.asked] = usage.InputTokens
	}
	m.inFlight = slices.DeleteFunc(m.inFlight, func(other *exchange) bool { return other == e })
	m.trouble, m.lastAsked = trouble, e.asked
	close(m.changed)
	m.changed = make(chan struct{})
	m.report()
}
