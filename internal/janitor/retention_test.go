package janitor_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	fakenode "github.com/openswarm/openswarm/internal/fake/node"
	"github.com/openswarm/openswarm/internal/kind/operation"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

// clockwork is a node that a test moves through time.
type clockwork struct {
	*fakenode.Node
	t *testing.T
}

func newClockwork(t *testing.T) clockwork {
	t.Helper()
	return clockwork{fakenode.New(t, "2026-03-01 12:00", ""), t}
}

// leave stores a task that has run, with a log, snapshots and a worktree, and has come to the given status.
func (c clockwork) leave(t store.Task, status task.Status, also func(*engine.Txn, *store.Task) error) {
	ctx := c.t.Context()
	t.SourceKey, t.Progress.BaseCommit, t.Progress.BaseTree = t.ID, "commit", "base"
	c.Must(c.Engine.Update(ctx, func(tx *engine.Txn) error {
		c.Must(tx.Create(ctx, &t, task.Text{Title: "x"}))
		c.Must(tx.Move(ctx, &t, task.Running, task.Reason{}, task.EventStarted, ""))
		if also != nil {
			c.Must(also(tx, &t))
		}
		if c.Store.Shared() {
			c.snapshot(tx, t.ID, store.SnapshotLocation{Site: c.Store.Site()})
		}
		if !status.Ended() {
			return tx.SetStatus(ctx, &t, status, task.Reason{})
		}
		return tx.End(ctx, &t, status, task.Reason{}, "")
	}))
	log, err := c.Engine.Logs.BeginStage(t.ID, "worker")
	c.Must(err)
	log.Close()
	c.Must(os.MkdirAll(filepath.Join(workspace.TaskDir(c.Engine.Home, t.ID), "git"), 0o700))
}

func (c clockwork) snapshot(tx *engine.Txn, id string, files store.SnapshotLocation) {
	c.Must(tx.Upload(c.t.Context(), id, 1, store.Snapshot{SnapshotLocation: files}))
	c.Must(tx.KeepUpload(c.t.Context(), id, 1))
}

// remains tidies up at the given time, and lists what is left of a task.
func (c clockwork) remains(utc, id string) string {
	ctx := c.t.Context()
	c.SetClock(utc)
	_, err := c.Janitor.RemoveDue(ctx)
	c.Must(err)
	c.Must(c.Janitor.Prune(ctx))

	removal, err := c.Store.Removal(ctx, id)
	c.Must(err)
	log, done, err := c.Engine.Logs.Open(ctx, id)
	c.Must(err)
	defer done()
	files, err := c.Store.SnapshotLocation(ctx, id)
	c.Must(err)
	snapshots := c.Machine.Workspaces.Worktree(id, "").Exists()
	if c.Store.Shared() && snapshots != (files.Site != "") {
		c.t.Errorf("%s has snapshots on disk: %t; in the database it is the reverse", id, snapshots)
	}
	events, err := c.Store.EventsOf(ctx, id, 0)
	c.Must(err)
	left := []string{when(removal.TaskID != "", "worktree"), when(log.Size() > 0, "log"), when(snapshots, "snapshots")}
	for _, event := range events {
		left = append(left, string(event.Kind))
	}
	return strings.Join(strings.Fields(strings.Join(left, " ")), " ")
}

func when(condition bool, text string) string { return map[bool]string{true: text}[condition] }

func changed(id, branch, parent string) store.Task {
	return store.Task{Task: task.Task{ID: id, Source: task.FromOrder, Branch: branch, Parent: parent}, Progress: store.Progress{Tree: "changed"}}
}

func TestEachRemainGoesAfterItsOwnRetention(t *testing.T) {
	t.Parallel()
	c := newClockwork(t)
	c.Config.Retention = config.Retention{WorktreeDays: 2, LogDays: 4, EventDays: 6}
	c.leave(changed("done", "swarm/done", ""), task.Succeeded, nil)
	c.leave(changed("failed", "", ""), task.Failed, nil)
	for _, step := range []struct{ at, done, failed string }{
		{"2026-03-03 11:59", "log snapshots created started succeeded", "worktree log snapshots created started failed"},
		{"2026-03-03 12:01", "log snapshots created started succeeded", "log snapshots created started failed"},
		{"2026-03-05 11:59", "log snapshots created started succeeded", "log snapshots created started failed"},
		{"2026-03-05 12:01", "created started succeeded", "snapshots created started failed"},
		{"2026-03-07 11:59", "created started succeeded", "snapshots created started failed"},
		{"2026-03-07 12:01", "succeeded", "snapshots failed"},
	} {
		if done, failed := c.remains(step.at, "done"), c.remains(step.at, "failed"); done != step.done || failed != step.failed {
			t.Errorf("at %s: got %q and %q, want %q and %q", step.at, done, failed, step.done, step.failed)
		}
	}
}

func TestRetentionSparesWhatIsStillNeeded(t *testing.T) {
	t.Parallel()
	c, ctx := newClockwork(t), t.Context()
	effect := func(to store.Destination, settled bool) func(*engine.Txn, *store.Task) error {
		return func(tx *engine.Txn, of *store.Task) error {
			started, err := tx.LastEventID(ctx)
			c.Must(err)
			write := store.Effect{EventID: started, TaskID: of.ID, Destination: to, Action: store.Post, UUID: of.ID}
			if settled {
				write.SettledAt = tx.Now
			}
			return tx.AddEffect(ctx, write)
		}
	}
	unchanged := changed("report", "", "")
	unchanged.Progress.Tree = "base"
	c.leave(unchanged, task.Succeeded, nil)
	c.leave(changed("unpublished", "", ""), task.Succeeded, nil)
	c.leave(changed("parked", "", ""), task.NeedsInput, nil)
	c.leave(changed("whole", "swarm/whole", ""), task.Succeeded, nil)
	c.leave(changed("whole.1", "", "whole"), task.Succeeded, nil)
	c.leave(changed("half", "swarm/earlier", ""), task.Cancelled, nil)
	c.leave(changed("half.1", "", "half"), task.Succeeded, nil)
	c.leave(changed("reported", "b", ""), task.Succeeded, effect("chat", true))
	c.leave(changed("undelivered", "b", ""), task.Succeeded, effect("chat", false))
	c.leave(changed("commented", "b", ""), task.Succeeded, effect("tracker", true))
	commented := c.Task("commented")
	commented.Source = "tracker" // only now, or each of its events would have queued writes to the tracker
	c.Update(func(ctx context.Context, tx *engine.Txn) error { return tx.SaveTask(ctx, &commented) })
	c.Must(c.Engine.Update(ctx, func(tx *engine.Txn) error {
		for i := range 1200 { // which takes two batches
			c.Must(tx.Broadcast(ctx, task.EventAlert, fmt.Sprint(i)))
		}
		return nil
	}))

	for id, want := range map[string]string{
		"report":      "succeeded",
		"unpublished": "snapshots succeeded",
		"parked":      "log snapshots created started",
		"whole.1":     "succeeded",
		"half":        "snapshots cancelled",
		"half.1":      "snapshots succeeded",
		"reported":    "succeeded",
		"undelivered": "created started succeeded",
		"commented":   "started succeeded",
	} {
		if got := c.remains("2027-03-01 12:00", id); got != want {
			t.Errorf("%s has %q, want %q", id, got, want)
		}
	}
	if ours, err := c.Store.IsEffect(ctx, "commented"); err != nil || !ours {
		t.Errorf("our own comment is no longer known: %v", err)
	}
	if alerts, err := c.Store.EventsOf(ctx, "", 0); err != nil || len(alerts) != 1 || alerts[0].Text != "1199" {
		t.Errorf("%d alerts are left, want only the last: %v", len(alerts), err)
	}
}

func TestAnOperationLosesItsLogAndKeepsItsFolder(t *testing.T) {
	t.Parallel()
	c, ctx := newClockwork(t), t.Context()
	id, err := operation.Dispatch(ctx, c.Engine, squad.Request{Brief: "Look into it"})
	c.Must(err)
	log, err := c.Engine.Logs.BeginStage(id, "operate")
	c.Must(err)
	log.Close()
	c.Must(os.MkdirAll(squad.OperationDir(c.Engine.Home, id), 0o700))
	_, err = c.Engine.Cancel(ctx, id, "a test")
	c.Must(err)

	if early, late := c.remains("2026-03-02 12:00", id), c.remains("2027-03-01 12:00", id); early != "log created cancelled" || late != "cancelled" {
		t.Errorf("it has %q after a day, and %q after a year", early, late)
	}
	_, err = os.Stat(squad.OperationDir(c.Engine.Home, id))
	c.Must(err)
}

func TestAJanitorThatStartsPrunesThroughTheQueue(t *testing.T) {
	t.Parallel()
	c := newClockwork(t)
	c.leave(changed("done", "swarm/done", ""), task.Succeeded, nil)
	c.SetClock("2027-03-01 12:00")
	stop := c.Start(c.KeepTidy)
	defer stop()
	c.Await("the old events to go", func() bool { return len(c.Events(task.EventStarted)) == 0 })
}
