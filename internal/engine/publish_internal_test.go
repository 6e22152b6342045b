package engine

import (
	"testing"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestANodeThatWakesAfterItsPushLeavesWhatAnotherHasPublished(t *testing.T) {
	t.Parallel()
	c, ctx := newClockwork(t, "2026-03-01 12:00", ""), t.Context()
	c.leave(changed("taken-over", "swarm/theirs", ""), task.Succeeded, nil)
	c.leave(changed("cancelled", "", ""), task.Cancelled, nil)
	for id, want := range map[string]string{"taken-over": "swarm/theirs", "cancelled": "swarm/ours"} {
		late := driver{node: c.node, task: store.Task{Task: task.Task{ID: id}}, job: &river.Job[runArgs]{JobRow: &rivertype.JobRow{ID: 7}}}
		must(t, late.recordPublication(ctx, "swarm/ours", ""))
		if got, err := c.db.Task(ctx, id); err != nil || got.Branch != want {
			t.Errorf("%s has the branch %q, want %q: %v", id, got.Branch, want, err)
		}
	}
}
