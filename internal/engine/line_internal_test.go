package engine

import (
	"fmt"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestALongLineLeavesNoSlotFreeAndNoReasonStaleForLong(t *testing.T) {
	t.Parallel()
	c := newClockwork(t, "2026-03-02 12:00", "autoApprove: true, maxConcurrentTasks: 1")
	must(t, c.node.Adopt(t.Context()))
	add := func() string {
		added, err := c.node.engine.AddToBacklog(t.Context(), c.config.AllowedProjects()[0], task.Text{Title: "x"}, store.Order{})
		must(t, err)
		return added.ID
	}
	expectAt := func(utc, id string, status task.Status, code task.ReasonCode) {
		t.Helper()
		c.at(utc)
		if got, err := c.db.Task(t.Context(), id); err != nil || got.Status != status || got.Code != code {
			t.Errorf("at %s, %s is %s (%s, %v), want %s (%s)", utc, id, got.Status, got.Code, err, status, code)
		}
	}
	for range 3 * lineHead {
		add()
	}
	expectAt("2026-03-02 12:00", fmt.Sprint("T", 3*lineHead), task.Queued, task.ReasonConcurrency)
	last := add()
	expectAt("2026-03-02 12:00", last, task.Queued, task.ReasonReady)
	expectAt("2026-03-02 12:01", last, task.Queued, task.ReasonConcurrency)

	c.finishAll(task.Succeeded)
	must(t, c.node.engine.update(t.Context(), func(change *change) error {
		head, err := change.Line(t.Context(), true, lineHead)
		for i := range head {
			must(t, change.save(t.Context(), &head[i], task.Waiting, task.Reason{Code: task.ReasonBackoff, Until: c.now.Add(time.Hour)}))
		}
		return err
	}))
	expectAt("2026-03-02 12:01", fmt.Sprint("T", lineHead+2), task.Running, "")
}
