package pricing_test

import (
	"math"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/pricing"
	"github.com/openswarm/openswarm/pkg/agent"
)

var (
	today = time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)
	own   = config.Pricing{
		"big":     {Input: 2, Output: 10, CachedInput: 0.5, CacheWrite: 3},
		"Big-2.5": {Input: 4, Output: 20},
		"gratis":  {},
	}
)

func expect(t *testing.T, name string, got agent.Usage, usd float64, estimated bool) {
	t.Helper()
	if math.Abs(got.CostUSD-usd) > 1e-9 || got.CostEstimated != estimated || !got.CostKnown {
		t.Errorf("%s: got %#v, want $%g, estimated: %v", name, got, usd, estimated)
	}
}

func TestPriceOfAModel(t *testing.T) {
	t.Parallel()
	// A tenth of a million of each, so the cost is a tenth of the sum of the three rates.
	tokens := pricing.Tokens{Input: 200_000, CacheRead: 100_000, Output: 100_000}
	for model, want := range map[pricing.Model]struct {
		rates     float64
		estimated bool
	}{
		{Served: "gpt-6-astra"}:                       {10 + 1 + 50, false},
		{Served: "gpt-6-astra-2026-09-01"}:            {10 + 1 + 50, false},
		{Served: "gpt-5.6-luna"}:                      {0.2 + 0.02 + 1.2, false},
		{Served: "us.anthropic.claude-opus-5-v1:0"}:   {5 + 0.5 + 25, false},
		{Served: "anthropic/Claude-Opus-5[1m]"}:       {5 + 0.5 + 25, false},
		{Served: "deployment", Asked: "gpt-6-astra"}:  {10 + 1 + 50, false},
		{Served: "qwen/qwen3-coder"}:                  {0.22 + 0.22 + 1.8, true},
		{Served: "maker-big-1"}:                       {2 + 0.5 + 10, false},
		{Served: "gpt-6-astra", Asked: "big-2.5-pro"}: {4 + 4 + 20, false},
		{Served: "gratis"}:                            {0, false},

		{Served: "gpt-9-codex"}:     {10 + 1 + 50, true},
		{Served: "gpt-9-pro"}:       {30 + 30 + 180, true},
		{Served: "claude-sonnet-9"}: {3 + 0.3 + 15, true},
		{Served: "claude-opus-9"}:   {5 + 0.5 + 25, true},
		{Served: "sonnet"}:          {3 + 0.3 + 15, true},
		{Served: "gemini-9-pro"}:    {4 + 0.2 + 20, true},
		{Served: "unheard-of"}:      {10 + 1 + 50, true},
		{}:                          {10 + 1 + 50, true},

		{Served: "unheard-of", Private: true}:   {0, false},
		{Served: "qwen3-coder", Private: true}:  {0, false},
		{Served: "gpt-oss-120b", Private: true}: {0, false},
		{Served: "gpt-9", Private: true}:        {10 + 1 + 50, true},
		{Served: "big", Private: true}:          {2 + 0.5 + 10, false},
		{Served: "gpt-6-astra", Private: true}:  {10 + 1 + 50, false},
	} {
		expect(t, model.Served, pricing.Find(own, model, today).Of(tokens), want.rates/10, want.estimated)
	}
}

func TestWhatElseARequestIsChargedFor(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		model  string
		tokens pricing.Tokens
		usd    float64
	}{
		"cache writes": {
			"claude-opus-5", pricing.Tokens{Input: 3e6, CacheWrite: 2e6, CacheWriteHour: 1e6}, 5 + 6.25 + 10,
		},
		"own cache writes": {"big", pricing.Tokens{Input: 1e6, CacheWrite: 1e6}, 3},
		"searches":         {"claude-opus-5", pricing.Tokens{Searches: 3}, 0.03},
		"a long context":   {"gpt-6-astra", pricing.Tokens{Input: 300_000, Output: 100_000}, 6 + 7.5},
		"a faster tier":    {"gpt-6-astra", pricing.Tokens{Input: 100_000, Premium: true}, 2},
	} {
		expect(t, name, pricing.Find(own, pricing.Model{Served: c.model}, today).Of(c.tokens), c.usd, false)
	}
	beforeTheCut := pricing.Find(nil, pricing.Model{Served: "gpt-5.6-luna"}, today.AddDate(0, -6, 0))
	expect(t, "an earlier date", beforeTheCut.Of(pricing.Tokens{Input: 100_000}), 0.1, false)
}

func TestTotalsOfACall(t *testing.T) {
	t.Parallel()
	totals := agent.Usage{InputTokens: 1e6, CachedTokens: 900_000, OutputTokens: 20_000}
	expect(t, "no long-context rate", pricing.Apply(own, "gpt-6-astra", totals, today), 2.90, true)
	expect(t, "Claude's cache writes", pricing.Apply(own, "claude-opus-5", totals, today), 0.625+0.45+0.5, true)
	expect(t, "the user's price", pricing.Apply(own, "big", totals, today), 0.2+0.45+0.2, false)

	reported := agent.Usage{InputTokens: 1e6, CostUSD: 0.1, CostKnown: true}
	expect(t, "a reported cost", pricing.Apply(own, "big", reported, today), 0.1, false)
	if got := pricing.Apply(own, "big", agent.Usage{}, today); got.CostKnown {
		t.Errorf("no usage at all came to %+v, want an unknown cost", got)
	}
}

func TestALocalModelIsFreeWhateverWasAskedForAndHoweverItIsNamed(t *testing.T) {
	t.Parallel()
	for _, model := range []pricing.Model{
		{Served: "qwen3-coder-30b.gguf", Asked: "gpt-6-astra"}, {Asked: "gpt4all-falcon"},
	} {
		model.Private = true
		if got := pricing.Find(nil, model, time.Now()).Of(pricing.Tokens{Input: 1e6}).CostUSD; got != 0 {
			t.Errorf("%+v costs $%g", model, got)
		}
	}
}
