package agentexec

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestAnAgentReachesItsMCPServersAndThoseThatItStartsFindTheProxy(t *testing.T) {
	t.Parallel()
	configured := config.Env{"DB_URL": "postgres://db", "NO_PROXY": "db"}
	servers := map[string]config.MCPServer{
		"docs": {URL: "https://docs.example/mcp"}, "db": {Command: "db-mcp", Env: configured},
	}
	var needs execenv.Needs
	connectServers(servers, &needs)
	if !slices.Equal(needs.Hosts, []string{"https://docs.example/mcp"}) {
		t.Errorf("the agent may reach %q", needs.Hosts)
	}
	if env := servers["db"].Env; env["HTTPS_PROXY"] == "" || env["NO_PROXY"] != "db" || len(configured) != 2 {
		t.Errorf("the server gets %v, and the config now has %v", env, configured)
	}
}

func TestOnlyTheWorksOwnFailureCostsAnAttempt(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		failure  agent.Failure
		code     task.ReasonCode
		recovery flow.Recovery
		pause    time.Duration
	}{
		{failure: agent.Failure{Kind: agent.FailedWork}},
		{failure: agent.Failure{Kind: agent.LostSession}},
		{agent.Failure{Kind: agent.RateLimited, ResetAt: now.Add(time.Hour)}, task.ReasonRateLimited, flow.RetryLater, time.Hour},
		{agent.Failure{Kind: agent.RateLimited}, task.ReasonRateLimited, flow.RetryLater, runtimePause},
		{agent.Failure{Kind: agent.BadCredentials}, task.ReasonCredentials, flow.RetryLater, runtimePause},
		{agent.Failure{Kind: agent.MissingProgram}, task.ReasonMissingAgent, flow.RetryLater, runtimePause},
		{agent.Failure{Kind: agent.Outage}, task.ReasonOutage, flow.RetryLater, 0},
		{agent.Failure{Kind: agent.UnknownModel}, task.ReasonUnknownModel, flow.AskPerson, 0},
		{agent.Failure{Kind: agent.CapReached}, task.ReasonTaskBudget, flow.RetryNow, 0},
	} {
		got := cmp.Or(classify(&c.failure, now), &flow.StageError{})
		pause := cmp.Or(got.Reason.Until, now).Sub(now)
		if got.Reason.Code != c.code || got.Recovery != c.recovery || pause != c.pause {
			t.Errorf("%v: got %+v, want %s, recovery %d and a pause of %v", c.failure.Kind, got, c.code, c.recovery, c.pause)
		}
	}
}
