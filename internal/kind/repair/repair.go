// Package repair is the kind of task that mends a pull request. A pull request that needs repair gets one task for
// the rest of its life, and each repair is a run of the pair pipeline. Between runs the task holds no slot, and waits
// for the watcher of pull requests, which directs it through [ChangePull].
package repair

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Kind returns the kind's entry in the list of integrations.
func Kind() executor.Kind {
	return executor.Kind{
		Kind: engine.Kind{
			Name:      "repair",
			Handles:   func(t *store.Task) bool { return t.Source == task.FromPullRequest },
			Traits:    engine.Traits{EndIsNoNews: true}, // the news is the merge or the close
			IsIdle:    func(t *store.Task) bool { return !t.Progress.RepairDue },
			AwaitWork: askWatcher, BeforeEnd: noteCancelled, AfterEvent: afterEvent,
		},
		NewRun: func() executor.Run { return repowork.NewRun(describe) },
	}
}

var awaitsWatcher = task.Reason{Code: task.ReasonCIPending, Text: "Its pull request is about to be read again."}

// UnderWay reports whether the task of a pull request is in the middle of a repair.
func UnderWay(t *store.Task) bool { return t.Progress.RunID != 0 || t.Status == task.NeedsInput }

// askWatcher has the watcher read the pull request, and decide what its task is to do.
func askWatcher(ctx context.Context, tx *engine.Txn, t *store.Task) error {
	if err := tx.SetStatus(ctx, t, task.Waiting, awaitsWatcher); err != nil {
		return err
	}
	return lookAt(ctx, tx, t, tx.Now)
}

// lookAt has the watcher read the pull request of t at the given time.
func lookAt(ctx context.Context, tx *engine.Txn, t *store.Task, when time.Time) error {
	return tx.EditPull(ctx, t.Pull(), func(pull *prstate.Pull) { pull.LookAt = when })
}

// noteCancelled notes that a repair is being cut short, so that the next repair goes on from its files.
func noteCancelled(t *store.Task) {
	t.Progress.RepairCancelled = t.Progress.RepairCancelled || UnderWay(t)
}

// afterEvent tells the watcher of steering, which is a cause for a repair.
func afterEvent(ctx context.Context, tx *engine.Txn, t *store.Task, event task.Event) error {
	if event.Kind != task.EventSteered {
		return nil
	}
	return lookAt(ctx, tx, t, tx.Now)
}

// endRun ends a repair, however it went, with an event of the given kind.
func endRun(ctx context.Context, tx *engine.Txn, t *store.Task, kind task.EventKind, text string) error {
	if t.Stage != engine.StagePrepare { // until then, the run has not taken up the files of a cancelled repair
		t.Progress.RepairCancelled = false
	}
	engine.CloseRun(t)
	if kind == task.EventRepaired { // the next repair is new work
		t.Progress.Gates = store.Gates{}
	}
	t.Progress.Publication = nil
	return tx.Move(ctx, t, task.Waiting, awaitsWatcher, kind, text)
}

// abandonRun ends a repair whose work is thrown away, so that what it was steered to do is still owed.
func abandonRun(ctx context.Context, tx *engine.Txn, t *store.Task, text string) error {
	t.Progress.Steering = slices.Concat(t.Progress.Heard, t.Progress.Steering)
	return endRun(ctx, tx, t, task.EventNote, text)
}

// saveRepair stores a repair without secrets.
func saveRepair(ctx context.Context, tx *engine.Txn, taskID string, repair prstate.Repair) error {
	encoded, err := json.Marshal(repair)
	if err != nil {
		return err
	}
	var cleaned prstate.Repair
	if err := json.Unmarshal([]byte(tx.Secrets.Clean(string(encoded))), &cleaned); err != nil {
		return err
	}
	return tx.SaveRepair(ctx, taskID, cleaned)
}
