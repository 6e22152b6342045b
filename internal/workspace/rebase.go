package workspace

import (
	"cmp"
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/internal/workspace/note"
)

// Rebase moves the worktree's changes onto a new base, and returns the base that the worktree is then on.
// It stays on the old base if the changes conflict, or git is older than 2.38. from is the base that the caller
// has stored, which is out of date if the caller was killed after an earlier Rebase.
func (w *Worktree) Rebase(ctx context.Context, from, onto mirror.Base) (mirror.Base, error) {
	moved, err := note.Read[mirror.Base](w.gitDir, baseNote)
	from = cmp.Or(moved, from)
	if err != nil || (from.Commit == onto.Commit && from.Tree == onto.Tree) {
		return onto, err
	}
	tree, err := w.Snapshot(ctx)
	if err != nil {
		return from, err
	}
	merged, err := w.mergeWork(ctx, from, onto, tree)
	if _, refused := errors.AsType[*git.RefusedError](err); refused || (err == nil && !merged.Clean) {
		from.Branch = onto.Branch
		return from, nil
	} else if err != nil {
		return from, err
	}
	return onto, w.settleOn(ctx, onto, merged.Tree)
}

// Replace sets the worktree's base to base, and its files to tree. Ignored files stay.
func (w *Worktree) Replace(ctx context.Context, base mirror.Base, tree string) error {
	if _, err := w.Snapshot(ctx); err != nil {
		return err
	}
	return w.settleOn(ctx, base, tree)
}

func (w *Worktree) settleOn(ctx context.Context, base mirror.Base, tree string) error {
	if err := note.Write(w.gitDir, scratchNote, scratch{Tree: tree, Base: &base}); err != nil {
		return err
	}
	return w.settleScratch(ctx)
}

// workMerge is work merged with a new base. work and base are the commits that stand for the two sides.
type workMerge struct {
	git.TreeMerge
	work, base string
}

// mergeWork merges the change between from and tree with the base onto.
func (w *Worktree) mergeWork(ctx context.Context, from, onto mirror.Base, tree string) (merge workMerge, err error) {
	if from.Tree == onto.Tree {
		return workMerge{TreeMerge: git.TreeMerge{Tree: tree, Clean: true}}, nil
	}
	if err := w.mirror.LendObjects(w.gitDir, w.gitDir); err != nil {
		return merge, err
	}
	// Making both sides children of the old base's files merges just the work, even if the branch was rewritten.
	root, err := w.git.InternalCommit(ctx, w.gitDir, from.Tree, "")
	if err != nil {
		return merge, err
	}
	merge.work, err = w.git.InternalCommit(ctx, w.gitDir, tree, root)
	if err != nil {
		return merge, err
	}
	merge.base, err = w.git.InternalCommit(ctx, w.gitDir, onto.Tree, root)
	if err != nil {
		return merge, err
	}
	merge.TreeMerge, err = w.git.MergeTree(ctx, w.gitDir, merge.work, merge.base)
	return merge, err
}
