package workspace

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/pkg/flow"
)

const maxPatchBytes = 400 << 10

// onObjects is a command that reads only stored objects. Having no worktree and no
// index, it is blind to a .gitattributes that would hide a change as binary.
func onObjects(gitDir string, args ...string) invocation {
	return onIndex(gitDir, filepath.Join(gitDir, "no-index"), args...)
}

// onIndex is a command on stored objects and the index at the given path.
func onIndex(gitDir, index string, args ...string) invocation {
	return invocation{options: []string{"--git-dir", gitDir}, args: args, dir: gitDir, env: []string{"GIT_INDEX_FILE=" + index}}
}

func (w *Worktree) objects(args ...string) invocation { return onObjects(w.gitDir, args...) }

// Diff compares two trees, within a size that suits a prompt.
func (w *Worktree) Diff(ctx context.Context, from, to string) (flow.Diff, error) {
	changes, err := w.listChanges(ctx, from, to)
	if err != nil {
		return flow.Diff{}, err
	}
	var paths []string
	for _, change := range changes {
		paths = append(paths, cmp.Or(change.Old.Path, change.New.Path), cmp.Or(change.New.Path, change.Old.Path))
	}
	slices.Sort(paths)
	patch := proc.NewCapture(maxPatchBytes)
	err = w.WritePatch(ctx, patch, from, to)
	return flow.Diff{Paths: slices.Compact(paths), Patch: patch.String(), Truncated: patch.Truncated()}, err
}

// WritePatch writes the difference between two trees.
func (w *Worktree) WritePatch(ctx context.Context, out *proc.Capture, from, to string) error {
	in := w.objects("diff-tree", "--patch", "--find-renames", "--ignore-submodules=none", from, to)
	in.stdout = out
	_, err := w.manager.git(ctx, in)
	return err
}

// WriteChange writes the difference between the worktree's base and a tree.
func (w *Worktree) WriteChange(ctx context.Context, out *proc.Capture, tree string) error {
	base, err := readNote[Base](w.gitDir, baseNote)
	if err != nil || base.Tree == tree {
		return err
	}
	return w.WritePatch(ctx, out, base.Tree, tree)
}

// RootFiles gives access to the files in the root of a tree.
type RootFiles struct {
	manager      *Manager
	gitDir, tree string
	names        []string
}

// Root returns the files in the root of tree.
func (w *Worktree) Root(tree string) *RootFiles {
	return &RootFiles{manager: w.manager, gitDir: w.gitDir, tree: tree}
}

// Read returns a file's content, or an error that is [fs.ErrNotExist].
func (r *RootFiles) Read(ctx context.Context, name string) ([]byte, error) {
	if r.names == nil {
		listing, err := r.manager.git(ctx, onObjects(r.gitDir, "ls-tree", "-z", "--name-only", r.tree))
		if err != nil {
			return nil, err
		}
		r.names = splitNUL(listing)
	}
	if !slices.Contains(r.names, name) {
		return nil, fs.ErrNotExist
	}
	content, err := r.manager.git(ctx, onObjects(r.gitDir, "cat-file", "-p", r.tree+":"+name))
	return []byte(content), err
}
