package workspace

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/openswarm/openswarm/internal/guard"
)

// folded is a tree as it is committed: see [layout].
type folded struct {
	tree    string
	usesLFS bool
	// objects are what its new pointers stand for, in the worktree's own store.
	objects []string
}

// fold applies the change from the base's files to tree on the tree of the base's commit.
func (w *Worktree) fold(ctx context.Context, tree string) (folded, error) {
	base, shape, err := w.currentLayout()
	if err != nil {
		return folded{}, err
	}
	changes, err := w.listChanges(ctx, base.Tree, tree)
	if err != nil {
		return folded{}, err
	}
	before, after := sides(changes)
	touched := slices.Concat(before, after)
	newAttributes := slices.ContainsFunc(touched, isAttributes)
	if shape.isPlain() && !newAttributes {
		return folded{tree: tree}, nil
	}
	for _, s := range shape.Submodules {
		if slices.ContainsFunc(touched, func(file guard.File) bool { return within(s.Path, file.Path) || within(file.Path, s.Path) }) {
			return folded{}, &RefusedError{Reason: "a change inside the submodule " + s.Path + " cannot be published; have it undone"}
		}
	}

	tracked, put, err := w.manager.splitByLFS(ctx, w.gitDir, tree, after)
	if err != nil {
		return folded{}, err
	}
	if newAttributes && shape.StandIn != "" {
		released, err := w.releasedFromLFS(ctx, base.Commit, shape.StandIn, tree, touched)
		if err != nil {
			return folded{}, err
		}
		put = append(put, released...)
	}
	pointers, objects, err := w.makePointers(ctx, tracked)
	if err != nil {
		return folded{}, err
	}
	tree, err = w.manager.editTree(ctx, w.gitDir, base.Commit, before, append(put, pointers...))
	return folded{tree: tree, usesLFS: shape.UsesLFS || len(objects) > 0, objects: objects}, err
}

// releasedFromLFS returns the untouched files that were in Git LFS, and that tree no longer sends
// there. Their pointers would stay pointers in a clone, so their content is committed.
func (w *Worktree) releasedFromLFS(ctx context.Context, commit, standIn, tree string, touched []guard.File) ([]guard.File, error) {
	unfolded, err := w.listChanges(ctx, commit, standIn)
	if err != nil {
		return nil, err
	}
	var untouched []guard.File
	for _, change := range unfolded {
		if !slices.ContainsFunc(touched, func(file guard.File) bool { return file.Path == change.New.Path }) {
			untouched = append(untouched, change.New)
		}
	}
	_, released, err := w.manager.splitByLFS(ctx, w.gitDir, tree, untouched)
	return released, err
}

// makePointers puts the content of files into the worktree's store, and returns the entries that point to it.
func (w *Worktree) makePointers(ctx context.Context, files []guard.File) (pointers []guard.File, objects []string, err error) {
	for _, file := range files {
		if err := needLFS(file.Path); err != nil {
			return nil, nil, err
		}
		object, size, err := ownLFSStore(w.gitDir).add(func(to io.Writer) error {
			in := w.objects("cat-file", "blob", file.ID)
			in.stdout = to
			_, err := w.manager.git(ctx, in)
			return err
		})
		if err == nil && size > 0 { // Git LFS leaves an empty file as it is
			objects = append(objects, object)
			file.ID, err = w.manager.storeObject(ctx, w.gitDir, "blob", fmt.Sprintf(pointerFormat, object, size))
		}
		if err != nil {
			return nil, nil, err
		}
		pointers = append(pointers, file)
	}
	return pointers, objects, nil
}
