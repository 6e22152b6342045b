package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/pkg/agent"
)

// Dollars is an amount that must be above 0 where it is written. Zero therefore
// means that it was not.
type Dollars float64

// Budget bounds spend.
type Budget struct {
	PerTaskUSD    Dollars `yaml:"perTaskUsd"`
	PerTaskTokens Count   `yaml:"perTaskTokens"`
	// DailyUSD counts over a rolling 24 hours. A project's own holds beside the overall one.
	DailyUSD Dollars `yaml:"dailyUsd"`
}

// Price is what a model costs, in dollars for a million tokens.
type Price struct {
	Input  float64 `yaml:"input"`
	Output float64 `yaml:"output"`
	// CachedInput is for tokens read from a cache. Zero means the same as Input.
	CachedInput float64 `yaml:"cachedInput"`
}

// Pricing has prices by a model's name, or by a part of it.
type Pricing map[string]Price

// assumedPrices are for models that the config does not price. They are meant to
// err on the high side, so input costs what writing it to a cache does. The empty
// name matches any model.
var assumedPrices = Pricing{
	"":       {Input: 18.75, CachedInput: 1.5, Output: 75},
	"sonnet": {Input: 3.75, CachedInput: 0.3, Output: 15},
	"haiku":  {Input: 1.25, CachedInput: 0.1, Output: 5},
	"gpt":    {Input: 5, CachedInput: 0.5, Output: 30},
	"gemini": {Input: 4, CachedInput: 0.4, Output: 18},
}

// find returns the price with the longest name that is a part of the model's.
func (p Pricing) find(model string) (price Price, found bool) {
	var best string
	for name, candidate := range p {
		longer := !found || len(name) > len(best) || (len(name) == len(best) && name < best)
		if longer && strings.Contains(strings.ToLower(model), strings.ToLower(name)) {
			best, price, found = name, candidate, true
		}
	}
	return price, found
}

// Apply gives a cost to usage that has only tokens. Without tokens either, the
// cost stays unknown.
func (p Pricing) Apply(model string, usage agent.Usage) agent.Usage {
	if usage.CostUSD > 0 || usage.Tokens() == 0 {
		return usage
	}
	price, priced := p.find(model)
	if !priced {
		price, _ = assumedPrices.find(model)
	}
	if price.CachedInput == 0 {
		price.CachedInput = price.Input
	}
	usage.CostUSD = (float64(usage.InputTokens-usage.CachedTokens)*price.Input +
		float64(usage.CachedTokens)*price.CachedInput + float64(usage.OutputTokens)*price.Output) / 1e6
	usage.CostKnown, usage.CostEstimated = true, !priced
	return usage
}

// Metered reports whether an adapter tells of its usage, so that budgets hold it.
func Metered(adapter string) bool { return adapter != AdapterCommand }

// CapsItself reports whether an adapter knows its true cost, and stops at a cap that it is given.
func CapsItself(adapter string) bool { return adapter == AdapterClaude }

// Unmetered words what bounds the agents whose spend no budget can see while they
// run. It is empty if there are none.
func (c *Config) Unmetered() string {
	var notes []string
	adapters := c.AdaptersInUse()
	if slices.Contains(adapters, AdapterCommand) {
		notes = append(notes, "the command adapter reports no usage, so its cost is unknown and no budget stops it; "+
			"each role's timeoutMs, maxIterations and maxAttempts are its bounds")
	}
	if slices.Contains(adapters, AdapterOpenClaw) {
		notes = append(notes, "the openclaw adapter reports usage only when a call ends, so one call can overshoot a budget; "+
			"the role's timeoutMs is its bound")
	}
	return strings.Join(notes, "; ")
}

// validatePricing keeps a price that was left out from passing for free.
func (r *reader) validatePricing() {
	for _, model := range slices.Sorted(maps.Keys(r.cfg.Pricing)) {
		if key := "pricing." + model; r.lines[key+".input"] == 0 || r.lines[key+".output"] == 0 {
			r.fail(key, "set both input and output, in dollars for a million tokens")
		}
	}
}
