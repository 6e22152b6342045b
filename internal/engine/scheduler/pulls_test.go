package scheduler_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
	fakenode "github.com/openswarm/openswarm/internal/fake/node"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestNewWorkWaitsWhileTenPullRequestsAreOpenAndTheDigestListsTheOldest(t *testing.T) {
	t.Parallel()
	n := fakenode.New(t, "2026-05-01 08:00", `autoApprove: true, digest: {enabled: true, schedule: "0 9 * * *", timezone: UTC}`)
	edit := func(number int, change func(*prstate.Pull)) {
		n.Update(func(ctx context.Context, tx *engine.Txn) error {
			return tx.EditPull(ctx, prstate.IDOf("acme/app", number), change)
		})
	}
	for number := 1; number <= 11; number++ {
		edit(number, func(pull *prstate.Pull) {
			pull.State, pull.Path, pull.URL, pull.Title = prstate.Open, n.Project().Path, fmt.Sprint("pull/", number), "Fix"
			pull.OpenedAt = n.Engine.Now().Add(-time.Duration(number) * 7 * time.Hour)
			if number != 11 { // which is a person's
				pull.OpenedBy = "T0"
			}
		})
	}
	id := n.AddTask()
	n.RoundAt("2026-05-01 08:00")
	n.RoundAt("2026-05-01 09:00")
	if got := n.Task(id); got.Status != task.Queued || got.Code != task.ReasonOpenPulls {
		t.Errorf("with ten open it is %s: %+v", got.Status, got.Reason)
	}
	const want = "longest waiting first: 10\n  pull/10 Fix (2 days)\n  pull/9 Fix (2 days)\n  pull/8 Fix (2 days)\n" +
		"  pull/7 Fix (2 days)\n  pull/6 Fix (43 h)\nSpent"
	if got := n.Events(task.EventDigest)[0].Text; !strings.Contains(got, want) {
		t.Errorf("got the digest\n%s\nwant it with\n%s", got, want)
	}

	edit(3, func(pull *prstate.Pull) { pull.State = prstate.Closed })
	n.RoundAt("2026-05-01 09:01")
	if got := n.Task(id); got.Status != task.Running {
		t.Errorf("with nine open it is %s: %+v", got.Status, got.Reason)
	}
}
