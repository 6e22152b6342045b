package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/guard"
)

// emptyTree is known to git in every repository.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// pointer is an entry of a tree that stands for an object in Git LFS.
type pointer struct {
	entry  guard.File
	object string
}

// unfoldLFS returns the repository's tree with content in place of pointers and, if it had any, a commit like its own with that tree.
func (u unfolder) unfoldLFS(ctx context.Context, repository source) (tree, standIn string, err error) {
	pointers, err := u.findPointers(ctx, repository.tree)
	if err != nil || len(pointers) == 0 {
		return repository.tree, "", err
	}
	if err := needLFS(path.Join(repository.dir, pointers[0].entry.Path)); err != nil {
		return "", "", err
	}
	blobs, err := u.importObjects(ctx, repository, pointers)
	if err != nil {
		return "", "", err
	}
	var contents []guard.File
	for _, p := range pointers {
		p.entry.ID = blobs[p.object]
		contents = append(contents, p.entry)
	}
	if tree, err = u.editTree(ctx, u.mirror, repository.tree, nil, contents); err != nil {
		return "", "", err
	}
	commit, err := u.git(ctx, onObjects(u.mirror, "cat-file", "commit", repository.commit))
	if err != nil {
		return "", "", err
	}
	_, afterTree, _ := strings.Cut(commit, "\n")
	standIn, err = u.storeObject(ctx, u.mirror, "commit", "tree "+tree+"\n"+afterTree+"\n")
	return tree, standIn, err
}

// findPointers passes over a file that belongs in Git LFS but was committed whole.
func (u unfolder) findPointers(ctx context.Context, tree string) (pointers []pointer, err error) {
	all, err := u.listTree(ctx, u.mirror, tree, isRegular)
	if err != nil {
		return nil, err
	}
	tracked, _, err := u.splitByLFS(ctx, u.mirror, tree, all)
	if err != nil {
		return nil, err
	}
	err = u.readFiles(ctx, u.mirror, tracked, func(file guard.File) error {
		if match := pointerPattern.FindSubmatch(file.Content); match != nil {
			pointers = append(pointers, pointer{entry: file, object: string(match[1])})
		}
		return nil
	})
	return pointers, err
}

// importObjects makes a blob in the mirror of each object that is not one yet, and returns the blobs by object.
func (u unfolder) importObjects(ctx context.Context, repository source, pointers []pointer) (map[string]string, error) {
	blobs, err := readNote[map[string]string](u.mirror, lfsBlobsNote)
	pointers = slices.DeleteFunc(slices.Clone(pointers), func(p pointer) bool { return blobs[p.object] != "" })
	if err != nil || len(pointers) == 0 {
		return blobs, err
	}
	paths, err := u.obtainObjects(ctx, repository, pointers)
	if err != nil {
		return nil, err
	}
	// Large files seldom shrink, and are read from the mirror far more often than they are written.
	in := onObjects(u.mirror, "hash-object", "-w", "--no-filters", "--stdin-paths")
	in.options, in.stdin = append(in.options, "-c", "core.compression=0"), strings.Join(paths, "\n")+"\n"
	ids, err := u.git(ctx, in)
	if err != nil {
		return nil, err
	}
	if blobs == nil {
		blobs = map[string]string{}
	}
	for i, id := range strings.Fields(ids) {
		blobs[pointers[i].object] = id
	}
	if err := writeNote(u.mirror, lfsBlobsNote, blobs); err != nil {
		return nil, err
	}
	return blobs, RemoveAll(string(ownLFSStore(u.mirror)))
}

// obtainObjects returns a file with the content for each pointer. It downloads what the user's clone lacks.
func (u unfolder) obtainObjects(ctx context.Context, repository source, pointers []pointer) (paths []string, err error) {
	downloads := ownLFSStore(u.mirror)
	atHand := downloads
	if clone, exists := u.clone(repository.dir); exists {
		if atHand, err = u.usersLFSStore(ctx, clone); err != nil {
			return nil, err
		}
	}
	var missing []guard.File
	for _, p := range pointers {
		store := atHand
		if _, err := os.Stat(store.path(p.object)); err != nil {
			store, missing = downloads, append(missing, p.entry)
		}
		paths = append(paths, store.path(p.object))
	}
	if len(missing) == 0 {
		return paths, nil
	}
	return paths, u.download(ctx, repository, missing)
}

func (u unfolder) download(ctx context.Context, repository source, pointers []guard.File) error {
	// git-lfs fetches by commit, so it gets one with only these pointers.
	tree, err := u.editTree(ctx, u.mirror, emptyTree, nil, pointers)
	if err != nil {
		return err
	}
	commit, err := u.scaffoldCommit(ctx, u.mirror, tree, "")
	if err != nil {
		return err
	}
	err = u.atLFSServer(ctx, u.mirror, repository.commit, repository.from, "fetch", "--include=", "--exclude=", "origin", commit)
	if failed, ok := errors.AsType[*RemoteError](err); ok && strings.Contains(failed.Error(), "[404]") {
		return &RefusedError{Reason: fmt.Sprintf("the server of Git LFS lacks content that the base points to; run `git lfs push --all` where it is: %v", failed)}
	}
	return err
}
