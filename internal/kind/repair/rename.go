package repair

import (
	"cmp"
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// MovePull stores what is known of a pull request under the id that it has since its repository was renamed.
// The old id keeps only the new address. MovePull returns [ErrPullChanged] if old is out of date.
func MovePull(ctx context.Context, e *engine.Engine, old store.Pull, to store.PullID, url string) error {
	if old.State == store.PullMissing && old.URL == url && old.OrderedBy == "" {
		return nil // it has been moved before
	}
	return e.Update(ctx, func(tx *engine.Txn) error {
		stored, err := tx.Pull(ctx, old.PullID)
		if err != nil || stored.Version != old.Version {
			return cmp.Or(err, ErrPullChanged)
		}
		moved, err := tx.Pull(ctx, to)
		if err != nil {
			return err
		}
		if err := moveTask(ctx, tx, old.RepairedBy, moved); err != nil {
			return err
		}
		err = tx.EditPull(ctx, to, func(pull *store.Pull) {
			pull.State, pull.PullMemory = cmp.Or(pull.State, old.State, store.PullOpen), mergeMemory(moved, old)
		})
		if err != nil {
			return err
		}
		return tx.EditPull(ctx, old.PullID, func(pull *store.Pull) {
			*pull = store.Pull{
				PullID: pull.PullID, Version: pull.Version, State: store.PullMissing, PullMemory: store.PullMemory{URL: url},
			}
		})
	})
}

// moveTask makes the task with the given id, if any, repair the pull request to. If that has a task already, as when
// both names were watched, the moved task is cancelled.
func moveTask(ctx context.Context, tx *engine.Txn, id string, to store.Pull) error {
	if id == "" {
		return nil
	}
	t, err := tx.Task(ctx, id)
	switch {
	case err != nil:
		return err
	case to.RepairedBy == "":
		t.SourceKey = to.String()
		return tx.SaveTask(ctx, &t)
	case t.Status.Ended():
		return nil
	}
	return tx.GiveUp(ctx, &t, task.Cancelled,
		task.Reasonf(task.ReasonRepairOff, "Its repository was renamed, and %s repairs the pull request.", to.RepairedBy))
}

// mergeMemory returns what is known of one pull request under its new name and its old one together.
func mergeMemory(renamed, old store.Pull) store.PullMemory {
	if renamed.Version == 0 {
		return old.PullMemory
	}
	memory := renamed.PullMemory
	memory.Path, memory.OpenedBy = cmp.Or(memory.Path, old.Path), cmp.Or(memory.OpenedBy, old.OpenedBy)
	memory.RepairedBy, memory.OrderedBy = cmp.Or(memory.RepairedBy, old.RepairedBy), cmp.Or(memory.OrderedBy, old.OrderedBy)
	memory.Adopted = memory.Adopted || old.Adopted
	memory.Handled = slices.Concat(memory.Handled, old.Handled)
	return memory
}
