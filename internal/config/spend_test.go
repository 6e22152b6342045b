package config_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
)

func TestPricing(t *testing.T) {
	t.Parallel()
	pricing := newFolder(t).mustLoad(t, `pricing: {big: {input: 2, output: 10, cachedInput: 0.5}, Big-2.5: {input: 4, output: 20}, local: {input: 0, output: 0}}`).Pricing
	tokens := agent.Usage{InputTokens: 3e6, CachedTokens: 2e6, OutputTokens: 1e6}
	for model, want := range map[string]struct {
		usd       float64
		estimated bool
	}{
		"maker-big-1": {2 + 1 + 10, false}, "maker-big-2.5-pro": {12 + 20, false}, "local": {0, false},
		"claude-sonnet-9": {3.75 + 0.6 + 15, true}, "unheard-of": {18.75 + 3 + 75, true},
		"gpt-9-codex": {5 + 1 + 30, true}, "gemini-9-pro": {4 + 0.8 + 18, true},
	} {
		if got := pricing.Apply(model, tokens); math.Abs(got.CostUSD-want.usd) > 1e-9 || got.CostEstimated != want.estimated || !got.CostKnown {
			t.Errorf("%s: got %+v, want %+v", model, got, want)
		}
	}
	if reported := (agent.Usage{InputTokens: 1e6, CostUSD: 0.1, CostKnown: true}); pricing.Apply("big", reported) != reported {
		t.Error("a reported cost was replaced")
	}
	if got := pricing.Apply("big", agent.Usage{}); got.CostKnown {
		t.Errorf("no usage at all came to %+v, want an unknown cost", got)
	}
}

func TestTimeWindow(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	hours := f.mustLoad(t, `autonomous: {timeWindow: {start: 22:00, end: 6:30, days: ["Fri-mon, wednesday"], timezone: Asia/Seoul}}`).Autonomous.TimeWindow.Hours
	days := []time.Weekday{time.Friday, time.Saturday, time.Sunday, time.Monday, time.Wednesday}
	if hours.Start != 22*time.Hour || hours.End != 390*time.Minute || !slices.Equal(hours.Days, days) || hours.Zone.String() != "Asia/Seoul" {
		t.Errorf("got %+v", hours)
	}
	for _, off := range []string{"", "autonomous: {timeWindow: {enabled: false, days: mon}}"} {
		if f.mustLoad(t, off).Autonomous.TimeWindow.Hours != nil {
			t.Errorf("%q turns the window on", off)
		}
	}
}

func TestUnmeteredNamesTheAdaptersThatABudgetCannotStop(t *testing.T) {
	t.Parallel()
	for adapter, want := range map[string]string{"claude": "", "codex": "", "openclaw": "one call can overshoot a budget"} {
		got := newFolder(t).mustLoad(t, "adapter: "+adapter).Unmetered()
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", adapter, got, want)
		}
	}
}
