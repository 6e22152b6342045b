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
	merged, err := w.merge(ctx, from, onto)
	if merged == "" {
		from.Branch = onto.Branch
		return from, err
	}
	if err := writeNote(w.gitDir, scratchNote, scratch{Tree: merged, Base: &onto}); err != nil {
		return from, err
	}
	return onto, w.settleScratch(ctx)
}

// merge returns the tree with the worktree's changes on the new base, or "" if git cannot make it.
func (w *Worktree) merge(ctx context.Context, from, onto Base) (string, error) {
	tree, err := w.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	if err := w.borrowObjects(w.gitDir, w.gitDir); err != nil {
		return "", err
	}
	// Making both sides children of the old base's files merges just the work, even if the branch was rewritten.
	root, err := w.manager.scaffoldCommit(ctx, w.gitDir, from.Tree, "")
	if err != nil {
		return "", err
	}
	var sides []string
	for _, side := range []string{onto.Tree, tree} {
		commit, err := w.manager.scaffoldCommit(ctx, w.gitDir, side, root)
		if err != nil {
			return "", err
		}
		sides = append(sides, commit)
	}
	merged, err := w.manager.git(ctx, w.objects("merge-tree", "--write-tree", sides[0], sides[1]))
	if _, failed := errors.AsType[*gitError](err); failed {
		return "", nil
	}
	return merged, err
}
