package workspace

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/pkg/flow"
)

const maxPatchBytes = 400 << 10

// objects runs a command that reads only stored objects. Having no worktree, it
// is blind to a .gitattributes that would hide a change as binary.
func (w *Worktree) objects(args ...string) invocation {
	return invocation{options: []string{"--git-dir", w.gitDir}, args: args, dir: w.gitDir, env: []string{"GIT_INDEX_FILE=" + filepath.Join(w.gitDir, "no-index")}}
}

// Diff compares two trees, within a size that suits a prompt.
func (w *Worktree) Diff(ctx context.Context, from, to string) (flow.Diff, error) {
	paths, err := w.manager.git(ctx, w.objects("diff-tree", "-r", "-z", "--name-only", from, to))
	if err != nil {
		return flow.Diff{}, err
	}
	patch := proc.NewCapture(maxPatchBytes)
	err = w.WritePatch(ctx, patch, from, to)
	return flow.Diff{Paths: splitNUL(paths), Patch: patch.String(), Truncated: patch.Truncated()}, err
}

// WritePatch writes the difference between two trees.
func (w *Worktree) WritePatch(ctx context.Context, out *proc.Capture, from, to string) error {
	in := w.objects("diff-tree", "--patch", "--find-renames", from, to)
	in.stdout = out
	_, err := w.manager.git(ctx, in)
	return err
}

// Introduced lists the files of tree that hold one of the texts, where the same
// file of base holds none.
func (w *Worktree) Introduced(ctx context.Context, texts []string, base, tree string) ([]string, error) {
	holding := func(tree string) ([]string, error) {
		in := w.objects("grep", "-z", "--files-with-matches", "--fixed-strings", "-f", "-", tree)
		in.stdin = strings.Join(texts, "\n")
		listing, err := w.manager.git(ctx, in)
		if exitedWith(err, 1) { // no match
			return nil, nil
		}
		return splitNUL(strings.ReplaceAll(listing, tree+":", "")), err
	}
	if len(texts) == 0 {
		return nil, nil
	}
	found, err := holding(tree)
	if len(found) == 0 {
		return nil, err
	}
	known, baseErr := holding(base)
	return slices.DeleteFunc(found, func(file string) bool { return slices.Contains(known, file) }), errors.Join(err, baseErr)
}

// RootFiles gives access to the files in the root of a tree.
type RootFiles struct {
	worktree *Worktree
	tree     string
	names    []string
}

// Root returns the files in the root of tree.
func (w *Worktree) Root(tree string) *RootFiles { return &RootFiles{worktree: w, tree: tree} }

// Read returns a file's content, or an error that is [fs.ErrNotExist].
func (r *RootFiles) Read(ctx context.Context, name string) ([]byte, error) {
	w := r.worktree
	if r.names == nil {
		listing, err := w.manager.git(ctx, w.objects("ls-tree", "-z", "--name-only", r.tree))
		if err != nil {
			return nil, err
		}
		r.names = splitNUL(listing)
	}
	if !slices.Contains(r.names, name) {
		return nil, fs.ErrNotExist
	}
	content, err := w.manager.git(ctx, w.objects("cat-file", "-p", r.tree+":"+name))
	return []byte(content), err
}
