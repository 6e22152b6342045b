package executor_test

import (
	"context"
	"slices"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	fakenode "github.com/openswarm/openswarm/internal/fake/node"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// stubborn is a run whose one stage succeeds when the test says so, even if it has been told to stop.
type stubborn struct {
	begun, finish chan struct{}
}

func (s stubborn) RunStage(context.Context, *executor.Stage) (executor.Result, error) {
	close(s.begun)
	<-s.finish
	return executor.Result{
		Edit: func(t *store.Task) { t.Branch = "result" },
		Conclude: func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
			return tx.End(ctx, t, task.Succeeded, task.Reason{}, "")
		},
	}, nil
}

func (stubborn) Checkpoint(context.Context, *executor.Stage, error) (executor.Checkpoint, error) {
	return executor.Checkpoint{Tree: "files"}, nil
}

func TestWhatIsKeptOfAStageThatIsOvertaken(t *testing.T) {
	t.Parallel()
	type kept struct {
		status       task.Status
		branch, tree string
	}
	for name, c := range map[string]struct {
		meanwhile func(ctx context.Context, tx *engine.Txn, t *store.Task) error
		want      kept
	}{
		"by nothing": {
			meanwhile: func(context.Context, *engine.Txn, *store.Task) error { return nil },
			want:      kept{status: task.Succeeded, branch: "result", tree: "files"},
		},
		"by a cancel": {
			meanwhile: func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
				return tx.GiveUp(ctx, t, task.Cancelled, task.Reason{})
			},
			want: kept{status: task.Cancelled, tree: "files"},
		},
		"by a node that has taken the task from this one": {
			meanwhile: func(ctx context.Context, tx *engine.Txn, t *store.Task) error {
				t.Epoch++
				t.Node, t.JobID = "", 0
				return tx.SetStatus(ctx, t, task.NeedsInput, task.Reason{})
			},
			want: kept{status: task.NeedsInput},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := fakenode.New(t, "", "")
			run := stubborn{begun: make(chan struct{}), finish: make(chan struct{})}
			n.Config.Node.MinFreeDiskMB = 1
			n.Config.Integrations = slices.Insert(n.Config.Integrations, 0, config.Integration(executor.Kind{
				Kind:   engine.Kind{Name: "stubborn", Handles: func(*store.Task) bool { return true }},
				NewRun: func() executor.Run { return run },
			}))
			ordered, err := n.Engine.AddOrder(t.Context(), n.Project(), task.Text{Title: "x"}, store.RunOptions{}, "a test")
			n.Must(err)
			stop := n.Start()
			<-run.begun
			_, err = n.Engine.UpdateTask(t.Context(), ordered.ID, func(tx *engine.Txn, running *store.Task) error {
				return c.meanwhile(t.Context(), tx, running)
			})
			close(run.finish)
			stop() // which waits for the stage's commit
			n.Must(err)

			after := n.Task(ordered.ID)
			if got := (kept{after.Status, after.Branch, after.Progress.Tree}); got != c.want || after.Node != "" {
				t.Errorf("got %+v on the node %q, want %+v on none", got, after.Node, c.want)
			}
		})
	}
}
