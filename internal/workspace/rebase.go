package workspace

import (
	"cmp"
	"context"
	"errors"
)

// Rebase moves the worktree's changes onto a new base, and returns the base that
// it is then on. That stays the old one if they conflict, or git is older than 2.38.
//
// from is the base that the caller has stored, which is out of date if it was
// killed after an earlier Rebase.
func (w *Worktree) Rebase(ctx context.Context, from, onto Base) (Base, error) {
	moved, err := readNote[Base](w.gitDir, baseNote)
	if from = cmp.Or(moved, from); err != nil || (from.Commit == onto.Commit && from.Tree == onto.Tree) {
		return onto, err
	}
	tree, err := w.Snapshot(ctx)
	if err != nil {
		return from, err
	}
	merged, err := w.mergeWork(ctx, from, onto, tree)
	if _, refused := errors.AsType[*RefusedError](err); refused || (err == nil && !merged.clean) {
		from.Branch = onto.Branch
		return from, nil
	} else if err != nil {
		return from, err
	}
	return onto, w.settleOn(ctx, onto, merged.tree)
}

// Replace makes base the worktree's, and its files those of tree. Ignored files stay.
func (w *Worktree) Replace(ctx context.Context, base Base, tree string) error {
	if _, err := w.Snapshot(ctx); err != nil {
		return err
	}
	return w.settleOn(ctx, base, tree)
}

func (w *Worktree) settleOn(ctx context.Context, base Base, tree string) error {
	if err := writeNote(w.gitDir, scratchNote, scratch{Tree: tree, Base: &base}); err != nil {
		return err
	}
	return w.settleScratch(ctx)
}

// workMerge is work merged with a new base, each of which a commit stands for.
type workMerge struct {
	treeMerge
	work, base string
}

// mergeWork merges the change between from and tree with the base onto.
func (w *Worktree) mergeWork(ctx context.Context, from, onto Base, tree string) (merge workMerge, err error) {
	if from.Tree == onto.Tree {
		return workMerge{treeMerge: treeMerge{tree: tree, clean: true}}, nil
	}
	if err := w.borrowObjects(w.gitDir, w.gitDir); err != nil {
		return merge, err
	}
	// Making both sides children of the old base's files merges just the work, even if the branch was rewritten.
	root, err := w.manager.scaffoldCommit(ctx, w.gitDir, from.Tree, "")
	if err != nil {
		return merge, err
	}
	if merge.work, err = w.manager.scaffoldCommit(ctx, w.gitDir, tree, root); err != nil {
		return merge, err
	}
	if merge.base, err = w.manager.scaffoldCommit(ctx, w.gitDir, onto.Tree, root); err != nil {
		return merge, err
	}
	merge.treeMerge, err = w.manager.mergeTree(ctx, w.gitDir, merge.work, merge.base)
	return merge, err
}
