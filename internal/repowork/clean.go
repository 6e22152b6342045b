package repowork

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/guard/instructions"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
)

// inCleanCheckout implements [flow.Tools.InCleanCheckout].
func (t *tools) inCleanCheckout(
	ctx context.Context, wanted flow.CleanCheckout, use func() error,
) (failedSetup flow.CommandResult, err error) {
	err = t.runner.UseCleanCheckout(ctx, wanted, func(clean workspace.CleanCheckout) (err error) {
		if wanted.SetUp {
			failed, stopped, err := t.runner.SetUpCleanCheckout(ctx, wanted.ForAgent)
			if err != nil || stopped {
				failedSetup = failed.CommandResult
				return err
			}
		}
		shown := wanted.Tree
		if wanted.ForAgent {
			shown, err = t.restoreInstructions(ctx, clean, wanted)
			if err != nil {
				return err
			}
		}
		if err := use(); err != nil || !wanted.KeepEdits {
			return err
		}
		return t.takeEdits(ctx, clean, shown, wanted.Tree)
	})
	return failedSetup, err
}

// restoreInstructions gives a clean checkout the base's instructions for agents, so that nothing which a Worker has
// written instructs its Reviewer. It returns the tree that the checkout then has.
func (t *tools) restoreInstructions(
	ctx context.Context, clean workspace.CleanCheckout, wanted flow.CleanCheckout,
) (string, error) {
	report, err := t.Keeper.Inspect(ctx, wanted.Tree)
	if err != nil {
		return "", err
	}
	shown := wanted.Tree
	if len(report.Instructions) > 0 {
		isInstruction := func(path string) bool { return slices.Contains(report.Instructions, path) }
		shown, err = t.Worktree.Graft(ctx, wanted.Tree, wanted.Tree, t.Task.Progress.BaseTree, isInstruction)
		if err != nil {
			return "", err
		}
		if err := clean.Restore(ctx, shown); err != nil {
			return "", err
		}
	}
	if !wanted.SetUp {
		return shown, nil
	}
	// The setup has run the change's own code, which may have written instructions too.
	return shown, clean.RemoveUntracked(ctx, instructions.Instructs)
}

// takeEdits sets the worktree to tree plus the edits made in a clean checkout.
// shown is the tree that the checkout had before those edits.
func (t *tools) takeEdits(ctx context.Context, clean workspace.CleanCheckout, shown, tree string) error {
	edited, err := clean.Snapshot(ctx)
	// An agent that has checked the base out, to compare, has not undone the work.
	if err != nil || edited == shown || edited == t.Task.Progress.BaseTree {
		return err
	}
	tree, err = t.Worktree.Graft(ctx, tree, shown, edited, func(string) bool { return true })
	if err != nil {
		return err
	}
	return t.Worktree.Restore(ctx, tree)
}
