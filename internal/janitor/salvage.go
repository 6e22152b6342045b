package janitor

import (
	"context"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/cluster"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/internal/workspace/salvage"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxNamedRefs bounds the refs that a report of salvaged work names.
const maxNamedRefs = 10

// Salvager saves the unpublished work in a worktree, and tells people how to get it back.
type Salvager struct {
	Engine *engine.Engine
	Member *cluster.Member
}

func hasWorkToKeep(t *store.Task) bool { return engine.HasWorktree(t) && !t.IsReplay() }

// saveAll comes before a worktree's removal. It alerts people to whatever `retry` would not bring back.
func (s Salvager) saveAll(ctx context.Context, t *store.Task, worktree *workspace.Worktree) error {
	if !hasWorkToKeep(t) {
		return nil
	}
	saved, err := worktree.Salvage(ctx, t.PublishedTrees())
	if err != nil {
		return fmt.Errorf("its unpublished work cannot be saved: %w", err)
	}
	return s.Report(ctx, t.ID, worktree, saved, len(saved.Refs) > 0 || t.Status == task.Succeeded)
}

// SaveRefs saves a worktree's stashes and side branches. It comes before whatever gives the worktree a new .git while
// its files live on: a new base, a workflow's next step, or a move to another machine.
func (s Salvager) SaveRefs(ctx context.Context, t *store.Task, worktree *workspace.Worktree, alert bool) error {
	if !hasWorkToKeep(t) {
		return nil
	}
	saved, err := worktree.SalvageRefs(ctx)
	if err != nil {
		return err
	}
	return s.Report(ctx, t.ID, worktree, saved, alert)
}

// Report notes on a task what was saved, if anything, and how to get it back. With alert, people are told too.
func (s Salvager) Report(
	ctx context.Context, taskID string, worktree *workspace.Worktree, saved salvage.Saved, alert bool,
) error {
	kept := describeSaved(saved)
	if kept == "" {
		return nil
	}
	where := "the project's checkout"
	if s.Member.HasPeers() {
		where += " on " + s.Member.Describe().Name
	}
	text := fmt.Sprintf("Unpublished work in the worktree of %s was kept: %s. To get it as branches, run this in %s: `%s`",
		taskID, kept, where, worktree.SalvageCommand())
	_, err := s.Engine.UpdateTask(ctx, taskID, func(tx *engine.Txn, t *store.Task) error {
		tx.Quiet = true
		if err := tx.Record(ctx, t, task.EventNote, text); err != nil || !alert {
			return err
		}
		return tx.Broadcast(ctx, task.EventAlert, text)
	})
	return err
}

func describeSaved(saved salvage.Saved) string {
	var parts []string
	if saved.Files {
		parts = append(parts, "its changed files")
	}
	for _, ref := range saved.Refs[:min(len(saved.Refs), maxNamedRefs)] {
		parts = append(parts, ref.String())
	}
	if more := len(saved.Refs) - maxNamedRefs; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}
