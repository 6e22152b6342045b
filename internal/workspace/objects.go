package workspace

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/internal/workspace/note"
	"github.com/openswarm/openswarm/pkg/flow"
)

const maxPatchBytes = 400 << 10

func (w *Worktree) objects(args ...string) git.Command { return git.OnObjects(w.gitDir, args...) }

// Diff compares two trees, within a size that suits a prompt.
func (w *Worktree) Diff(ctx context.Context, from, to string) (flow.Diff, error) {
	paths, err := w.ChangedPaths(ctx, from, to)
	if err != nil {
		return flow.Diff{}, err
	}
	patch := proc.NewCapture(maxPatchBytes)
	err = w.WritePatch(ctx, patch, from, to)
	return flow.Diff{Paths: paths, Patch: patch.String(), Truncated: patch.Truncated()}, err
}

// ChangedPaths lists, in order, the paths that differ between two trees. A rename is its two paths.
func (w *Worktree) ChangedPaths(ctx context.Context, from, to string) ([]string, error) {
	changes, err := w.listChanges(ctx, from, to)
	var paths []string
	for _, change := range changes {
		paths = append(paths, cmp.Or(change.Old.Path, change.New.Path), cmp.Or(change.New.Path, change.Old.Path))
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// WritePatch writes the difference between two trees.
func (w *Worktree) WritePatch(ctx context.Context, out io.Writer, from, to string) error {
	in := w.objects("diff-tree", "--patch", "--find-renames", "--ignore-submodules=none", from, to)
	in.Stdout = out
	_, err := w.git.Run(ctx, in)
	return err
}

// WriteChange writes the difference between the worktree's base and a tree.
func (w *Worktree) WriteChange(ctx context.Context, out *proc.Capture, tree string) error {
	base, err := note.Read[mirror.Base](w.gitDir, baseNote)
	if err != nil || base.Tree == tree {
		return err
	}
	return w.WritePatch(ctx, out, base.Tree, tree)
}

// Files returns the files of a tree, which are read under ctx.
func (w *Worktree) Files(ctx context.Context, tree string) (recipe.Tree, error) {
	entries, err := w.ListFiles(ctx, tree)
	return w.git.RecipeTree(ctx, w.gitDir, entries), err
}

// FilesIn returns the files that lie directly in the given folders of a tree. They are read under ctx.
func (w *Worktree) FilesIn(ctx context.Context, tree string, folders ...string) (recipe.Tree, error) {
	return w.git.FilesIn(ctx, w.gitDir, tree, folders...)
}

// RecentSubjects is [git.Runner.RecentSubjects] for a commit that the worktree has.
func (w *Worktree) RecentSubjects(ctx context.Context, commit string, count int) ([]string, error) {
	return w.git.RecentSubjects(ctx, w.gitDir, commit, count)
}

// WrittenFiles lists the regular files that the change between two trees adds or edits.
// existed says which of those files are also in the tree from.
func (w *Worktree) WrittenFiles(
	ctx context.Context, from, to string,
) (written []string, existed map[string]bool, err error) {
	changes, err := w.listChanges(ctx, from, to)
	existed = map[string]bool{}
	for _, change := range changes {
		// A file that has only moved would no longer show as moved, once it was formatted.
		if git.IsRegular(change.New) && change.New.ID != change.Old.ID {
			written = append(written, change.New.Path)
			existed[change.New.Path] = change.Old.Path == change.New.Path
		}
	}
	return written, existed, err
}
