//go:build postgres

package janitor_test

import (
	"os"
	"testing"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/kind/operation"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

func newSharedClockwork(t *testing.T) clockwork {
	t.Helper()
	c := newClockwork(t)
	if !c.Store.Shared() {
		t.Fatal("the database is SQLite; run this through tools/postgres/with-server")
	}
	return c
}

func TestARenamedMachineKeepsTheWorkThatOnlyItHas(t *testing.T) {
	t.Parallel()
	c := newSharedClockwork(t)
	for _, want := range []struct {
		id           string
		status       task.Status
		pinned, kept bool
	}{
		{"stored", task.NeedsInput, false, false},
		{"waiting", task.NeedsInput, true, true},
		{"failed", task.Failed, true, true},
		{"published", task.Succeeded, true, false},
	} {
		c.leave(changed(want.id, "", ""), want.status, nil)
		c.Must(c.Engine.Update(t.Context(), func(tx *engine.Txn) error {
			c.snapshot(tx, want.id, store.SnapshotLocation{Site: "its old name", Pinned: want.pinned})
			return nil
		}))
		worktree := c.Machine.Workspaces.Worktree(want.id, "")
		c.Must(os.MkdirAll(worktree.Dir, 0o700))
		c.Must(c.Janitor.RemoveStrays(t.Context()))
		if worktree.HasFiles() != want.kept {
			t.Errorf("%s has its files: %t, want %t", want.id, !want.kept, want.kept)
		}
	}
}

func TestAnOperationsFolderStaysWithinReachOfEveryMachine(t *testing.T) {
	t.Parallel()
	c, ctx := newSharedClockwork(t), t.Context()
	id, err := operation.Dispatch(ctx, c.Engine, squad.Request{Brief: "Look into it"})
	c.Must(err)
	log, err := c.Engine.Logs.BeginStage(id, "operate")
	c.Must(err)
	log.Close()
	_, err = c.Engine.UpdateTask(ctx, id, func(tx *engine.Txn, ended *store.Task) error {
		c.snapshot(tx, id, store.SnapshotLocation{Site: "elsewhere"})
		c.Must(tx.SetStatus(ctx, ended, task.Running, task.Reason{}))
		return tx.End(ctx, ended, task.Succeeded, task.Reason{}, "")
	})
	c.Must(err)

	c.SetClock("2027-03-01 12:00")
	c.Must(c.Janitor.Prune(ctx))
	if files, err := c.Store.SnapshotLocation(ctx, id); err != nil || files.Site == "" {
		t.Errorf("its folder was pruned from the database: %v", err)
	}
}
