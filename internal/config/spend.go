package config

import (
	"maps"
	"slices"
)

// Dollars is an amount that must be above 0 where it is written. Zero therefore
// means that it was not.
type Dollars float64

// Budget bounds spend.
type Budget struct {
	PerTaskUSD    Dollars `yaml:"perTaskUsd"`
	PerTaskTokens Count   `yaml:"perTaskTokens"`
	// DailyUSD counts over a rolling 24 hours. A project's own daily budget applies as well as the overall budget.
	DailyUSD Dollars `yaml:"dailyUsd"`
}

// Price is what a model costs, in dollars for a million tokens.
type Price struct {
	Input  float64 `yaml:"input"`
	Output float64 `yaml:"output"`
	// CachedInput is for tokens read from a cache, and CacheWrite for those written to one.
	// Zero means the same as Input.
	CachedInput float64 `yaml:"cachedInput"`
	CacheWrite  float64 `yaml:"cacheWrite"`
}

// Pricing has prices by a model's name, or by a part of it.
type Pricing map[string]Price

// CountsUsage reports whether a call to an adapter can spend any of a budget.
// A program that goes past the gateway reports no usage.
func (c *Config) CountsUsage(adapter string) bool {
	return adapter != AdapterCommand || len(c.Adapters.Command.ProvidersIn(c.Env)) > 0
}

// validatePricing keeps a price that was left out from passing for free.
func (r *reader) validatePricing() {
	for _, model := range slices.Sorted(maps.Keys(r.cfg.Pricing)) {
		if key := "pricing." + model; r.lines[key+".input"] == 0 || r.lines[key+".output"] == 0 {
			r.fail(key, "set both input and output, in dollars for a million tokens")
		}
	}
}
