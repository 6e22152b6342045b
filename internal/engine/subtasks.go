package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// StageCombine is the stage at which a parent goes on after the last of its subtasks.
const StageCombine = "combine"

// awaitsSubtasks reports whether t has given up its slot to wait for its subtasks.
func awaitsSubtasks(t *store.Task) bool {
	return t.Code == task.ReasonSubtasks || t.Code == task.ReasonSubtaskStopped
}

// forEachSubtask calls visit with each subtask of a task, in order, up to the first error.
func (tx *Txn) forEachSubtask(ctx context.Context, parentID string, visit func(*store.Task) error) error {
	subtasks, err := tx.Subtasks(ctx, parentID)
	if err != nil {
		return err
	}
	for i := range subtasks {
		if err := visit(&subtasks[i]); err != nil {
			return err
		}
	}
	return nil
}

// Spawn creates the subtasks of parent, and makes parent wait for them.
// The argument then names the stage at which the parent's flow goes on afterwards.
func (tx *Txn) Spawn(ctx context.Context, parent *store.Task, subtasks []flow.Subtask, then string) error {
	if !maySpawn(parent, subtasks) {
		return tx.Park(ctx, parent,
			task.Reasonf(task.ReasonInternal, "The flow asked for subtasks that the task cannot have."))
	}
	var listing strings.Builder
	for i, wanted := range subtasks {
		sub := newSubtask(parent, i, wanted.After)
		if err := tx.Create(ctx, &sub, wanted.Text); err != nil {
			return err
		}
		if err := tx.SetFlowState(ctx, sub.ID, wanted.State); err != nil {
			return err
		}
		fmt.Fprintf(&listing, "\n%s: %s", sub.ID, sub.Title)
		if len(sub.Part.After) > 0 {
			fmt.Fprintf(&listing, " (after %s)", strings.Join(sub.Part.After, ", "))
		}
	}
	parent.Split = store.Split{Commit: parent.Progress.BaseCommit, Tree: parent.Progress.BaseTree, Then: then}
	if err := tx.Record(ctx, parent, task.EventSplit, listing.String()); err != nil {
		return err
	}
	return tx.AwaitSubtasks(ctx, parent)
}

// SetFlowState stores the state of a task's flow, without secrets. A nil state leaves what is stored alone.
func (tx *Txn) SetFlowState(ctx context.Context, id string, state json.RawMessage) error {
	if state == nil {
		return nil
	}
	return tx.SaveFlowState(ctx, id, []byte(tx.Secrets.Clean(string(state))))
}

// maySpawn allows one split of a task that is no subtask, into subtasks that depend only on earlier ones.
func maySpawn(t *store.Task, subtasks []flow.Subtask) bool {
	for i, subtask := range subtasks {
		if slices.ContainsFunc(subtask.After, func(index int) bool { return index < 0 || index >= i }) {
			return false
		}
	}
	return len(subtasks) > 0 && t.Parent == "" && t.Split.Commit == "" && t.Source != task.FromPullRequest
}

func newSubtask(parent *store.Task, index int, after []int) store.Task {
	idOf := func(index int) string { return fmt.Sprintf("%s.%d", parent.ID, index+1) }
	sub := store.Task{
		Task: task.Task{
			ID: idOf(index), Source: task.FromPlan, Parent: parent.ID, Project: parent.Project, Path: parent.Path,
		},
		SourceKey: uuid.NewString(), // by which its tracker can tell a repeated request for its sub-issue
		Rank:      parent.Rank, ForegroundNode: parent.ForegroundNode, Options: parent.Options,
		Approval: store.Approval{OrderedAt: parent.Approval.OrderedAt},
		Progress: store.Progress{
			SharesBudgetWith: parent.ID, BudgetAfterCall: parent.Progress.BudgetAfterCall,
			Steering: parent.Progress.Steering, Gates: parent.Progress.Gates,
		},
		Part: store.Part{Origin: parent.Source},
	}
	for _, earlier := range after {
		sub.Part.After = append(sub.Part.After, idOf(earlier))
	}
	return sub
}

// AwaitSubtasks makes parent wait for its subtasks, and restarts the subtasks that were given up.
func (tx *Txn) AwaitSubtasks(ctx context.Context, parent *store.Task) error {
	err := tx.forEachSubtask(ctx, parent.ID, func(sub *store.Task) error {
		if !sub.Status.GivenUp() {
			return nil
		}
		sub.Approval.OrderedAt = parent.Approval.OrderedAt
		return tx.Restart(ctx, sub, "Retried with "+parent.ID+".")
	})
	if err != nil {
		return err
	}
	parent.Stage, parent.Reason = StageCombine, task.Reason{}
	return tx.alignFamily(ctx, parent)
}

// resumeParent restarts the subtasks that were given up. Any words steer the parent and its subtasks alike.
func (tx *Txn) resumeParent(ctx context.Context, parent *store.Task, words, by string) error {
	subtasks, err := tx.Subtasks(ctx, parent.ID)
	if err != nil {
		return err
	}
	asking := slices.IndexFunc(subtasks, func(sub store.Task) bool { return sub.Status == task.NeedsInput })
	anyGivenUp := slices.ContainsFunc(subtasks, func(sub store.Task) bool { return sub.Status.GivenUp() })
	if asking >= 0 && !anyGivenUp {
		return RefuseAsItStands(parent.ID+" only waits for its subtask", &subtasks[asking])
	}
	if err := tx.Record(ctx, parent, task.EventResumed, "Resumed by "+by+"."); err != nil {
		return err
	}
	if words != "" {
		if err := tx.steer(ctx, parent, words, by); err != nil {
			return err
		}
	}
	return tx.AwaitSubtasks(ctx, parent)
}

// checkParentWaits refuses to restart a subtask for a parent that would not take its work.
func (tx *Txn) checkParentWaits(ctx context.Context, t *store.Task) error {
	if t.Parent == "" {
		return nil
	}
	parent, err := tx.Task(ctx, t.Parent)
	if err != nil || awaitsSubtasks(&parent) {
		return err
	}
	return RefuseAsItStands(t.ID+" starts again with the task that it is a part of", &parent)
}

// NameSubtask records what a subtask's sub-issue is called, and where it is.
func (e *Engine) NameSubtask(ctx context.Context, id, identifier, url string) error {
	_, err := e.UpdateTask(ctx, id, func(tx *Txn, t *store.Task) error {
		tx.Quiet = true
		t.Identifier, t.URL = identifier, url
		return tx.SaveTask(ctx, t)
	})
	return err
}
