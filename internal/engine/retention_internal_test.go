package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

// leave stores a task that has run, with a log, snapshots and a worktree, and has come to the given status.
func (c clockwork) leave(t store.Task, status task.Status, also func(*change, *store.Task) error) {
	ctx, e := c.t.Context(), c.node.engine
	t.SourceKey, t.Progress.BaseCommit, t.Progress.BaseTree = t.ID, "commit", "base"
	must(c.t, e.update(ctx, func(change *change) error {
		must(c.t, change.create(ctx, &t, task.Text{Title: "x"}))
		must(c.t, change.record(ctx, &t, task.EventStarted, ""))
		if also != nil {
			must(c.t, also(change, &t))
		}
		if c.db.Shared() {
			c.snapshot(change, t.ID, store.Whereabouts{Site: c.db.Site()})
		}
		if !status.Ended() {
			return change.save(ctx, &t, status, task.Reason{})
		}
		return change.end(ctx, &t, status, task.Reason{}, "")
	}))
	log, err := e.openStageLog(t.ID, "worker")
	must(c.t, err)
	log.close()
	must(c.t, os.MkdirAll(filepath.Join(workspace.TaskDir(c.home, t.ID), "git"), 0o700))
}

func (c clockwork) snapshot(change *change, id string, files store.Whereabouts) {
	must(c.t, change.Upload(c.t.Context(), id, 1, store.Snapshot{Whereabouts: files}))
	must(c.t, change.KeepUpload(c.t.Context(), id, 1))
}

// remains tidies up at the given time, and lists what is left of a task.
func (c clockwork) remains(utc, id string) string {
	ctx := c.t.Context()
	c.setClock(utc)
	_, err := c.node.Tidy(ctx)
	must(c.t, err)
	must(c.t, c.node.prune(ctx))

	removal, err := c.db.Removal(ctx, id)
	must(c.t, err)
	log, done, err := c.node.engine.OpenLog(ctx, id)
	must(c.t, err)
	defer done()
	files, err := c.db.Whereabouts(ctx, id)
	must(c.t, err)
	snapshots := c.node.workspaces.Worktree(id, "").Exists()
	if c.db.Shared() && snapshots != (files.Site != "") {
		c.t.Errorf("%s has snapshots on disk: %t; in the database it is the reverse", id, snapshots)
	}
	events, err := c.db.EventsOf(ctx, id, 0)
	must(c.t, err)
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
	c := newClockwork(t, "2026-03-01 12:00", "")
	c.config.Retention = config.Retention{WorktreeDays: 2, LogDays: 4, EventDays: 6}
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
	c, ctx := newClockwork(t, "2026-03-01 12:00", ""), t.Context()
	effect := func(to store.Destination, settled bool) func(*change, *store.Task) error {
		return func(change *change, of *store.Task) error {
			started, err := change.LastEventID(ctx)
			must(t, err)
			write := store.Effect{EventID: started, TaskID: of.ID, Destination: to, Action: store.Post, UUID: of.ID}
			if settled {
				write.SettledAt = change.now
			}
			return change.AddEffect(ctx, write)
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
	c.leave(changed("reported", "b", ""), task.Succeeded, effect(store.Discord, true))
	c.leave(changed("undelivered", "b", ""), task.Succeeded, effect(store.Discord, false))
	c.leave(changed("commented", "b", ""), task.Succeeded, effect(store.Linear, true))
	must(t, c.node.engine.update(ctx, func(change *change) error {
		for i := range 1200 { // which takes two batches
			must(t, change.tell(ctx, task.EventAlert, fmt.Sprint(i)))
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
	if ours, err := c.db.IsEffect(ctx, "commented"); err != nil || !ours {
		t.Errorf("our own comment is no longer known: %v", err)
	}
	if alerts, err := c.db.EventsOf(ctx, "", 0); err != nil || len(alerts) != 1 || alerts[0].Text != "1199" {
		t.Errorf("%d alerts are left, want only the last: %v", len(alerts), err)
	}
}

func TestAnOperationLosesItsLogAndKeepsItsFolder(t *testing.T) {
	t.Parallel()
	c, ctx := newClockwork(t, "2026-03-01 12:00", ""), t.Context()
	id, err := c.node.engine.Dispatch(ctx, squad.Request{Brief: "Look into it"})
	must(t, err)
	log, err := c.node.engine.openStageLog(id, "operate")
	must(t, err)
	log.close()
	must(t, os.MkdirAll(squad.OperationDir(c.home, id), 0o700))
	_, err = c.node.engine.Cancel(ctx, id, "a test")
	must(t, err)

	if early, late := c.remains("2026-03-02 12:00", id), c.remains("2027-03-01 12:00", id); early != "log created cancelled" || late != "cancelled" {
		t.Errorf("it has %q after a day, and %q after a year", early, late)
	}
	_, err = os.Stat(squad.OperationDir(c.home, id))
	must(t, err)
}
