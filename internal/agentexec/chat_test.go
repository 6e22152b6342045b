package agentexec_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/agentexec"
	"github.com/openswarm/openswarm/internal/engine"
	fakenode "github.com/openswarm/openswarm/internal/fake/node"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
)

func TestTheShareOfAKilledRunDoesNotHoldUpTheChat(t *testing.T) {
	t.Parallel()
	n := fakenode.New(t, "2026-03-02 12:00", "autoApprove: true")
	id := n.AddTask()
	n.RoundAt("2026-03-02 12:00")
	n.Update(func(ctx context.Context, tx *engine.Txn) error {
		all := float64(n.Config.Autonomous.Budget.DailyUSD)
		return tx.AddAgentCall(ctx, &store.AgentCall{TaskID: id, ReservedUSD: all, EndedAt: tx.Now})
	})
	ask := func() (agent.Result, error) {
		return agentexec.MeterChat(t.Context(), n.Engine, n.Config, agentexec.ChatCall{
			Path: "/app", Peers: 1, Timeout: time.Minute,
			Run: func(context.Context, agent.Request) (agent.Result, error) { return agent.Result{Text: "Hello."}, nil },
		})
	}
	if _, err := ask(); err == nil || !strings.Contains(err.Error(), "have reserved") {
		t.Errorf("while the run lives, the chat got the error %v", err)
	}
	n.Restart()
	if reply, err := ask(); err != nil || reply.Text != "Hello." {
		t.Errorf("the reply is %q, with the error %v", reply.Text, err)
	}
}
