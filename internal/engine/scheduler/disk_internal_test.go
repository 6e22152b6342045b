package scheduler

import (
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// A machine that takes no new runs is the least busy, so it would get every run that moves.
func TestARunMovesToALowDiskOnlyIfThereIsNoOther(t *testing.T) {
	t.Parallel()
	r := round{lowDisks: map[string]task.Reason{"low": {Code: task.ReasonLowDisk}}}
	low, roomy := store.Node{Site: "low"}, store.Node{Site: "roomy"}
	begun := store.Task{Progress: store.Progress{RunID: 1}}
	for _, c := range []struct {
		task        store.Task
		nodes       []store.Node
		files, want string
	}{
		{begun, []store.Node{low, roomy}, "dead", "roomy"},
		{begun, []store.Node{low, roomy}, "low", "low roomy"},
		{begun, []store.Node{low}, "dead", "low"},
		{store.Task{}, []store.Node{low, roomy}, "low", "roomy"},
		{store.Task{}, []store.Node{low}, "low", "low_disk"},
	} {
		able, hold := r.withRoomOnDisk(&c.task, c.files, c.nodes)
		got := strings.Fields(string(hold.Code))
		for _, node := range able {
			got = append(got, node.Site)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("run %d with its files at %q: got %q, want %q", c.task.Progress.RunID, c.files, got, c.want)
		}
	}
}
