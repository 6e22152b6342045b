// Package pricing turns tokens into dollars, by the user's own prices or a maintained list.
package pricing

import (
	"cmp"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/pkg/agent"
)

const (
	tokensPerPrice   = 1e6
	searchesPerPrice = 1e3
)

// Tokens are what one request has used.
type Tokens struct {
	// Input includes CacheRead and CacheWrite, and CacheWrite includes CacheWriteHour, which is kept for an hour.
	Input, CacheRead, CacheWrite, CacheWriteHour int64
	// Output includes the model's thinking.
	Output int64
	// Searches counts the searches that the provider made on the web.
	Searches int64
	// Premium says that the request was served in a faster tier, which costs more.
	Premium bool
}

// rates are in dollars for a million tokens, or a thousand searches.
// Where a cache rate is zero, the Input rate applies.
type rates struct {
	Input          float64 `json:"input"`
	CacheRead      float64 `json:"cacheRead"`
	CacheWrite     float64 `json:"cacheWrite"`
	CacheWriteHour float64 `json:"cacheWriteHour"`
	Output         float64 `json:"output"`
	Searches       float64 `json:"searches"`
}

func (r rates) cost(t Tokens) float64 {
	tokens := float64(max(t.Input-t.CacheRead-t.CacheWrite, 0))*r.Input +
		float64(t.CacheRead)*cmp.Or(r.CacheRead, r.Input) +
		float64(max(t.CacheWrite-t.CacheWriteHour, 0))*cmp.Or(r.CacheWrite, r.Input) +
		float64(t.CacheWriteHour)*cmp.Or(r.CacheWriteHour, r.CacheWrite, r.Input) +
		float64(t.Output)*r.Output
	return tokens/tokensPerPrice + float64(t.Searches)*r.Searches/searchesPerPrice
}

// Price is what one model costs. The zero value is free.
type Price struct {
	period period
	// premium multiplies the cost of a request in a faster tier. Zero is no surcharge.
	premium float64
	// assumed says that neither the user nor the model's maker has named this price.
	assumed bool
}

// Of returns the cost of one request.
func (p Price) Of(t Tokens) agent.Usage {
	applied := p.period.Rates
	if p.period.LongFrom > 0 && t.Input > p.period.LongFrom {
		applied = p.period.Long
	}
	cost := applied.cost(t)
	if t.Premium {
		cost *= cmp.Or(p.premium, 1)
	}
	return agent.Usage{
		InputTokens: t.Input, CachedTokens: t.CacheRead, OutputTokens: t.Output,
		CostUSD: cost, CostKnown: true, CostEstimated: p.assumed,
	}
}

// Model identifies what is to be priced.
type Model struct {
	// Served is the name in the provider's reply, and Asked the one in the request. Either may be empty.
	Served, Asked string
	// Private says that it is served from a loopback or private address.
	Private bool
}

// Find returns the price that holds at a time: the user's own, else the list's, else the dearest of the model's family.
// A private model is free, unless the user has priced it or it is one that only its maker can run.
func Find(own config.Pricing, model Model, at time.Time) Price {
	price, priced := ownPrice(own, model.Served, model.Asked)
	if priced {
		return price
	}
	if model.Private && !isProprietary(cmp.Or(model.Served, model.Asked)) {
		return Price{}
	}
	if listed := cmp.Or(lookUp(model.Served), lookUp(model.Asked)); listed != nil {
		return Price{period: listed.periodAt(at), premium: listed.Premium, assumed: listed.Provider == reseller}
	}
	dearest := dearestOfFamily(cmp.Or(model.Served, model.Asked), at)
	return Price{period: dearest.periodAt(at), premium: dearest.Premium, assumed: true}
}

// Apply gives a cost to the totals of a call whose requests nobody has priced. Unless the user has
// priced the model it is an estimate, since totals do not show which requests were long.
// Usage that has a cost, or no tokens, is returned as it is.
func Apply(own config.Pricing, model string, usage agent.Usage, at time.Time) agent.Usage {
	if usage.CostUSD > 0 || usage.Tokens() == 0 {
		return usage
	}
	tokens := Tokens{Input: usage.InputTokens, CacheRead: usage.CachedTokens, Output: usage.OutputTokens}
	price, priced := ownPrice(own, model)
	if priced {
		return price.Of(tokens)
	}
	if familyOf(model).line == claudeLine { // agents write nearly all that Claude has not seen to its cache
		tokens.CacheWrite = tokens.Input - tokens.CacheRead
	}
	price = Find(nil, Model{Served: model}, at)
	price.period.LongFrom, price.assumed = 0, true
	return price.Of(tokens)
}

// ownPrice returns the price with the longest key that is a part of the first name that has one.
func ownPrice(own config.Pricing, names ...string) (price Price, found bool) {
	for _, name := range names {
		var best string
		for key, candidate := range own {
			longer := !found || len(key) > len(best) || (len(key) == len(best) && key < best)
			if longer && strings.Contains(strings.ToLower(name), strings.ToLower(key)) {
				best, found = key, true
				price.period.Rates = rates{
					Input: candidate.Input, Output: candidate.Output,
					CacheRead: candidate.CachedInput, CacheWrite: candidate.CacheWrite,
				}
			}
		}
		if found {
			break
		}
	}
	return price, found
}
