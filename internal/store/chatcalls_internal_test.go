package store

import (
	"testing"
	"time"

	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	"github.com/openswarm/openswarm/pkg/agent"
)

func TestAKilledChatKeepsItsSpendAndLosesItsReservation(t *testing.T) {
	t.Parallel()
	ctx, now := t.Context(), time.Now()
	db, err := Open(ctx, t.TempDir(), Options{URL: fakedatabase.URL(t)})
	check(t, err)
	defer db.Close()
	call := ChatCall{Project: "app", Path: "/app", ReservedUSD: 5, ReservedUntil: now.Add(time.Minute), EndedAt: now}
	check(t, db.Update(ctx, func(tx *Tx) error { return tx.AddChatCall(ctx, &call) }))
	call.Usage = agent.Usage{CostUSD: 2}
	check(t, db.Update(ctx, func(tx *Tx) error { return tx.SaveChatCall(ctx, call) }))

	for later, reserved := range map[time.Duration]float64{0: 5, time.Hour: 0} {
		spends, err := db.SpendsOfDay(ctx, now.Add(later))
		if err != nil || len(spends) != 1 || spends[0].USD != 2 || spends[0].ReservedUSD != reserved {
			t.Errorf("after %v: got %+v (%v), want $2 spent and $%g reserved", later, spends, err, reserved)
		}
	}
	sums, err := db.SumCalls(ctx, now.Add(-time.Hour), now.Add(time.Hour))
	if err != nil || len(sums) != 1 || sums[0].Role != "chat" || sums[0].Project != "app" {
		t.Errorf("got %+v (%v), want the chat's call", sums, err)
	}
	calls, err := db.AgentCallsSince(ctx, now.Add(-time.Hour))
	if err != nil || len(calls) != 1 || calls[0].Usage.CostUSD != 2 {
		t.Errorf("got %+v (%v), want the chat's call", calls, err)
	}
}
