package repair

import (
	"cmp"
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/store/outcomestore"
	"github.com/openswarm/openswarm/pkg/task"
)

// MovePull stores what is known of a pull request under the id that it has since its repository was renamed.
// The old id keeps only the new address. MovePull returns [ErrPullChanged] if old is out of date.
func MovePull(ctx context.Context, e *engine.Engine, old prstate.Pull, to prstate.ID, url string) error {
	if old.State == prstate.Missing && old.URL == url && old.OrderedBy == "" {
		return nil // it has been moved before
	}
	return e.Update(ctx, func(tx *engine.Txn) error {
		stored, err := tx.Pull(ctx, old.ID)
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
		if err := outcomestore.Move(ctx, tx.Tx, old.ID, to); err != nil {
			return err
		}
		err = tx.EditPull(ctx, to, func(pull *prstate.Pull) {
			pull.State, pull.Memory = cmp.Or(pull.State, old.State, prstate.Open), mergeMemory(moved, old)
		})
		if err != nil {
			return err
		}
		return tx.EditPull(ctx, old.ID, func(pull *prstate.Pull) {
			*pull = prstate.Pull{
				ID: pull.ID, Version: pull.Version, State: prstate.Missing, Memory: prstate.Memory{URL: url},
			}
		})
	})
}

// moveTask makes the task with the given id, if any, repair the pull request to. If that has a task already, as when
// both names were watched, the moved task is cancelled.
func moveTask(ctx context.Context, tx *engine.Txn, id string, to prstate.Pull) error {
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
func mergeMemory(renamed, old prstate.Pull) prstate.Memory {
	if renamed.Version == 0 {
		return old.Memory
	}
	memory := renamed.Memory
	memory.Path, memory.OpenedBy = cmp.Or(memory.Path, old.Path), cmp.Or(memory.OpenedBy, old.OpenedBy)
	memory.RepairedBy, memory.OrderedBy = cmp.Or(memory.RepairedBy, old.RepairedBy), cmp.Or(memory.OrderedBy, old.OrderedBy)
	memory.Below, memory.Gated = cmp.Or(memory.Below, old.Below), cmp.Or(memory.Gated, old.Gated)
	memory.FollowUps = slices.Concat(memory.FollowUps, old.FollowUps)
	memory.Adopted = memory.Adopted || old.Adopted
	memory.Handled = slices.Concat(memory.Handled, old.Handled)
	if memory.History.First == "" {
		memory.History = old.History
	}
	return memory
}
