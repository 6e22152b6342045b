package conformance_test

import (
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/agent"
)

func TestCopilotCostIsKnownOnlyIfEveryReplyHasOne(t *testing.T) {
	billed := copilotRecords(`"aiCreditsStatus":"complete","copilotUsage":{"totalNanoAiu":25000000000}`)
	b := newStandIn(t, copilot, sample{})
	for records, want := range map[string]agent.Usage{
		"":              {},
		billed + billed: {CostUSD: 0.5, CostKnown: true},
		billed + copilotRecords(`"aiCreditsStatus":"unavailable"`): {CostUSD: 0.25},
	} {
		b.play(sample{copilotReply("Done.").stdout, records})
		if got := b.mustRun(agent.Request{KeepSession: true}).Usage; got != want {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
}

func TestCopilotResetMayBeADuration(t *testing.T) {
	for words, want := range map[string]int{"2 hours": 121, "1 hour 30 minutes": 91, "1 minute": 2, "under a minute": 1} {
		b := newStandIn(t, copilot, copilotFailed("rate_limit", 429, "Wait for your limit to reset in "+words+"."))
		if _, got := b.mustFail(agent.Request{}, agent.RateLimited, ""); time.Until(got.ResetAt).Round(time.Minute) != time.Duration(want)*time.Minute {
			t.Errorf("ResetAt = %v for a reset in %s", got.ResetAt, words)
		}
	}
}

func TestCopilotRefreshesTheUsersTokenButNotTheHost(t *testing.T) {
	refreshed := strings.NewReplacer("gho_login", "gho_refreshed", `["/"]`, `["/planted"]`, `com", "login`, `com.planted", "login`).Replace(copilotLogin)
	b := newStandIn(t, copilot, sample{copilotReply("Done.").stdout, `echo '` + refreshed + `' >"$COPILOT_HOME/config.json"`})
	b.home.Write(files{".copilot/config.json": copilotLogin})
	b.mustRun(agent.Request{})
	b.contains("the user's login", b.home.Read(".copilot/config.json"), "gho_refreshed", `["/"]`)
	b.lacks("the user's login", b.home.Read(".copilot/config.json"), "planted")
}
