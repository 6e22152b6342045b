//go:build postgres

package engine

import (
	"os"
	"testing"

	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

func newSharedClockwork(t *testing.T) clockwork {
	t.Helper()
	c := newClockwork(t, "2026-03-01 12:00", "")
	if !c.db.Shared() {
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
		must(t, c.node.engine.update(t.Context(), func(change *change) error {
			c.snapshot(change, want.id, store.Whereabouts{Site: "its old name", Pinned: want.pinned})
			return nil
		}))
		worktree := c.node.workspaces.Worktree(want.id, "")
		must(t, os.MkdirAll(worktree.Dir, 0o700))
		must(t, c.node.removeStrays(t.Context()))
		if worktree.HasFiles() != want.kept {
			t.Errorf("%s has its files: %t, want %t", want.id, !want.kept, want.kept)
		}
	}
}

func TestAnOperationsFolderStaysWithinReachOfEveryMachine(t *testing.T) {
	t.Parallel()
	c, ctx := newSharedClockwork(t), t.Context()
	id, err := c.node.engine.Dispatch(ctx, squad.Request{Brief: "Look into it"})
	must(t, err)
	log, err := c.node.engine.openStageLog(id, "operate")
	must(t, err)
	log.close()
	_, err = c.node.engine.order(ctx, id, func(change *change, operation *store.Task) error {
		c.snapshot(change, id, store.Whereabouts{Site: "elsewhere"})
		return change.end(ctx, operation, task.Succeeded, task.Reason{}, "")
	})
	must(t, err)

	c.setClock("2027-03-01 12:00")
	must(t, c.node.prune(ctx))
	if files, err := c.db.Whereabouts(ctx, id); err != nil || files.Site == "" {
		t.Errorf("its folder was pruned from the database: %v", err)
	}
}
