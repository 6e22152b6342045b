package publish

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/workspace/lfs"
)

// folded is a tree as it is committed: see [mirror.Layout].
type folded struct {
	tree    string
	usesLFS bool
	// objects are what its new pointers stand for, in the worktree's own store.
	objects []string
}

// fold takes the change from the base's unfolded tree to tree, and applies it to the tree of the base's commit.
func (p Publisher) fold(ctx context.Context, tree string) (folded, error) {
	base, shape := p.Base, p.Layout
	changes, err := p.Git.DiffTrees(ctx, p.GitDir, base.Tree, tree)
	if err != nil {
		return folded{}, err
	}
	before, after := git.Sides(changes)
	touched := slices.Concat(before, after)
	newAttributes := slices.ContainsFunc(touched, git.IsAttributes)
	if shape.IsPlain() && !newAttributes {
		return folded{tree: tree}, nil
	}
	for _, s := range shape.Submodules {
		if slices.ContainsFunc(touched, func(file guard.File) bool {
			return safefs.Within(s.Path, file.Path) || safefs.Within(file.Path, s.Path)
		}) {
			return folded{}, &git.RefusedError{
				Reason: "a change inside the submodule " + s.Path + " cannot be published; have it undone",
			}
		}
	}

	tracked, put, err := lfs.Split(ctx, p.Git, p.GitDir, tree, after)
	if err != nil {
		return folded{}, err
	}
	if newAttributes && shape.StandIn != "" {
		released, err := p.releasedFromLFS(ctx, base.Commit, shape.StandIn, tree, touched)
		if err != nil {
			return folded{}, err
		}
		put = append(put, released...)
	}
	pointers, objects, err := p.makePointers(ctx, tracked)
	if err != nil {
		return folded{}, err
	}
	tree, err = p.Git.EditTree(ctx, p.GitDir, base.Commit, before, append(put, pointers...))
	return folded{tree: tree, usesLFS: shape.UsesLFS || len(objects) > 0, objects: objects}, err
}

// releasedFromLFS returns the untouched files that were in Git LFS, and that tree no longer sends
// there. Their pointers would stay pointers in a clone, so their content is committed.
func (p Publisher) releasedFromLFS(
	ctx context.Context, commit, standIn, tree string, touched []guard.File,
) ([]guard.File, error) {
	unfolded, err := p.Git.DiffTrees(ctx, p.GitDir, commit, standIn)
	if err != nil {
		return nil, err
	}
	var untouched []guard.File
	for _, change := range unfolded {
		if !slices.ContainsFunc(touched, func(file guard.File) bool { return file.Path == change.New.Path }) {
			untouched = append(untouched, change.New)
		}
	}
	_, released, err := lfs.Split(ctx, p.Git, p.GitDir, tree, untouched)
	return released, err
}

// makePointers puts the content of files into the worktree's store, and returns the entries that point to it.
func (p Publisher) makePointers(
	ctx context.Context, files []guard.File,
) (pointers []guard.File, objects []string, err error) {
	for _, file := range files {
		if err := lfs.Require(file.Path); err != nil {
			return nil, nil, err
		}
		object, size, err := lfs.StoreOf(p.GitDir).Add(func(to io.Writer) error {
			in := git.OnObjects(p.GitDir, "cat-file", "blob", file.ID)
			in.Stdout = to
			_, err := p.Git.Run(ctx, in)
			return err
		})
		if err == nil && size > 0 { // Git LFS leaves an empty file as it is
			objects = append(objects, object)
			file.ID, err = p.Git.StoreObject(ctx, p.GitDir, "blob", fmt.Sprintf(lfs.PointerFormat, object, size))
		}
		if err != nil {
			return nil, nil, err
		}
		pointers = append(pointers, file)
	}
	return pointers, objects, nil
}
