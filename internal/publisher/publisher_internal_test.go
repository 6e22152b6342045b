package publisher

import (
	"testing"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestANodeThatWakesAfterItsPushLeavesWhatAnotherHasPublished(t *testing.T) {
	t.Parallel()
	ctx, home := t.Context(), t.TempDir()
	db, err := store.Open(ctx, home, store.Options{URL: fakedatabase.URL(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	deps := &executor.Deps{Engine: engine.New(db, home, redact.New())}
	for theirs, want := range map[string]string{"swarm/theirs": "swarm/theirs", "": "swarm/ours"} {
		stored := store.Task{Task: task.Task{Source: task.FromOrder, Status: task.Cancelled, Branch: theirs}}
		if err := db.Update(ctx, func(tx *store.Tx) error { return tx.CreateTask(ctx, &stored) }); err != nil {
			t.Fatal(err)
		}
		late := publication{Stage: &repowork.Stage{Stage: &executor.Stage{Deps: deps, Task: stored}}}
		late.Task.JobID = 7
		if err := late.record(ctx, published{branch: "swarm/ours"}); err != nil {
			t.Fatal(err)
		}
		if got, err := db.Task(ctx, stored.ID); err != nil || got.Branch != want {
			t.Errorf("the task has the branch %q, want %q: %v", got.Branch, want, err)
		}
	}
}
