package mirror

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/workspace/lfs"
	"github.com/openswarm/openswarm/internal/workspace/note"
)

// lfsBlobsNote, in a mirror, has git's name for each object that came from Git LFS.
const lfsBlobsNote = "lfs-blobs.json"

// pointer is an entry of a tree that stands for an object in Git LFS.
type pointer struct {
	entry  guard.File
	object string
}

// unfoldLFS returns the repository's tree with content in place of pointers.
// If there were any pointers, it also returns standIn: a copy of the repository's commit that has the new tree.
func (u unfolder) unfoldLFS(ctx context.Context, repository commitSource) (tree, standIn string, err error) {
	pointers, err := u.findPointers(ctx, repository.tree)
	if err != nil || len(pointers) == 0 {
		return repository.tree, "", err
	}
	if err := lfs.Require(path.Join(repository.dir, pointers[0].entry.Path)); err != nil {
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
	tree, err = u.git.EditTree(ctx, u.Dir, repository.tree, nil, contents)
	if err != nil {
		return "", "", err
	}
	commit, err := u.git.Run(ctx, git.OnObjects(u.Dir, "cat-file", "commit", repository.commit))
	if err != nil {
		return "", "", err
	}
	_, afterTree, _ := strings.Cut(commit, "\n")
	standIn, err = u.git.StoreObject(ctx, u.Dir, "commit", "tree "+tree+"\n"+afterTree+"\n")
	return tree, standIn, err
}

// findPointers returns the Git LFS pointers in a tree.
// It passes over a file that belongs in Git LFS but was committed whole.
func (u unfolder) findPointers(ctx context.Context, tree string) (pointers []pointer, err error) {
	all, err := u.git.ListTree(ctx, u.Dir, tree, git.IsRegular)
	if err != nil {
		return nil, err
	}
	tracked, _, err := lfs.Split(ctx, u.git, u.Dir, tree, all)
	if err != nil {
		return nil, err
	}
	err = u.git.ReadFiles(ctx, u.Dir, tracked, func(file guard.File) error {
		if match := lfs.PointerPattern.FindSubmatch(file.Content); match != nil {
			pointers = append(pointers, pointer{entry: file, object: string(match[1])})
		}
		return nil
	})
	return pointers, err
}

// importObjects stores each Git LFS object as a blob in the mirror, unless it is there already.
// It returns the blobs' ids by object.
func (u unfolder) importObjects(
	ctx context.Context, repository commitSource, pointers []pointer,
) (map[string]string, error) {
	blobs, err := note.Read[map[string]string](u.Dir, lfsBlobsNote)
	pointers = slices.DeleteFunc(slices.Clone(pointers), func(p pointer) bool { return blobs[p.object] != "" })
	if err != nil || len(pointers) == 0 {
		return blobs, err
	}
	paths, err := u.obtainObjects(ctx, repository, pointers)
	if err != nil {
		return nil, err
	}
	// Large files seldom shrink, and are read from the mirror far more often than they are written.
	in := git.OnObjects(u.Dir, "hash-object", "-w", "--no-filters", "--stdin-paths")
	in.Options, in.Stdin = append(in.Options, "-c", "core.compression=0"), strings.Join(paths, "\n")+"\n"
	ids, err := u.git.Run(ctx, in)
	if err != nil {
		return nil, err
	}
	if blobs == nil {
		blobs = map[string]string{}
	}
	for i, id := range strings.Fields(ids) {
		blobs[pointers[i].object] = id
	}
	if err := note.Write(u.Dir, lfsBlobsNote, blobs); err != nil {
		return nil, err
	}
	return blobs, safefs.RemoveAll(string(lfs.StoreOf(u.Dir)))
}

// obtainObjects returns a file with the content for each pointer. It downloads what the user's clone lacks.
func (u unfolder) obtainObjects(
	ctx context.Context, repository commitSource, pointers []pointer,
) (paths []string, err error) {
	downloads := lfs.StoreOf(u.Dir)
	atHand := downloads
	if clone, exists := u.clone(repository.dir); exists {
		atHand, err = lfs.UsersStore(ctx, u.git, clone)
		if err != nil {
			return nil, err
		}
	}
	var missing []guard.File
	for _, p := range pointers {
		store := atHand
		if _, err := os.Stat(store.Path(p.object)); err != nil {
			store, missing = downloads, append(missing, p.entry)
		}
		paths = append(paths, store.Path(p.object))
	}
	if len(missing) == 0 {
		return paths, nil
	}
	return paths, u.download(ctx, repository, missing)
}

func (u unfolder) download(ctx context.Context, repository commitSource, pointers []guard.File) error {
	// git-lfs fetches by commit, so it gets a commit with only these pointers.
	tree, err := u.git.EditTree(ctx, u.Dir, git.EmptyTree, nil, pointers)
	if err != nil {
		return err
	}
	commit, err := u.git.InternalCommit(ctx, u.Dir, tree, "")
	if err != nil {
		return err
	}
	err = lfs.RunAtServer(ctx, u.git, u.Dir, repository.commit, repository.from, "fetch", "--include=", "--exclude=",
		"origin", commit)
	if failed, ok := errors.AsType[*git.RemoteError](err); ok && strings.Contains(failed.Error(), "[404]") {
		return &git.RefusedError{
			Reason: fmt.Sprintf("the server of Git LFS lacks content that the base points to; "+
				"run `git lfs push --all` where it is: %v", failed),
		}
	}
	return err
}
