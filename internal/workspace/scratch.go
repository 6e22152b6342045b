package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/internal/workspace/note"
)

// scratch says what the worktree must be brought to. It is on disk for as long
// as the files are not the task's work, so that a crash loses nothing.
type scratch struct {
	Tree string `json:"tree"`
	// KeepNewFiles leaves new files in place, and out of snapshots until an agent changes them.
	KeepNewFiles bool `json:"keepNewFiles,omitempty"`
	// Base, if set, becomes the worktree's base.
	Base *mirror.Base `json:"base,omitempty"`
}

// Scratch calls use and then undoes its changes to the files that git does not
// ignore. If the process dies or ctx ends first, [Worktree.Recover] undoes them.
func (w *Worktree) Scratch(ctx context.Context, use func()) error {
	return w.scratch(ctx, scratch{}, use)
}

func (w *Worktree) scratch(ctx context.Context, pending scratch, use func()) (err error) {
	pending.Tree, err = w.Snapshot(ctx)
	if err != nil {
		return err
	}
	if err := note.Write(w.gitDir, scratchNote, pending); err != nil {
		return err
	}
	use()
	return w.settleScratch(ctx)
}

// settleScratch carries out the scratch note, if there is one. It is safe to repeat.
func (w *Worktree) settleScratch(ctx context.Context) error {
	pending, err := note.Read[scratch](w.gitDir, scratchNote)
	if err != nil || pending.Tree == "" {
		return err
	}
	if pending.KeepNewFiles {
		if err := w.adoptNewFiles(ctx, pending.Tree); err != nil {
			return err
		}
	}
	if err := w.refreshLeftovers(); err != nil {
		return err
	}
	if pending.Base != nil {
		if err := w.moveBase(ctx, *pending.Base); err != nil {
			return err
		}
	}
	if err := w.Restore(ctx, pending.Tree); err != nil {
		return err
	}
	return os.Remove(filepath.Join(w.gitDir, scratchNote))
}

// Try is [Worktree.Scratch], except that use sees the given files as tree has them.
// It returns the worktree's tree before and after the call to use.
func (w *Worktree) Try(
	ctx context.Context, tree string, files []string, use func() error,
) (before, after string, err error) {
	try := func() (err error) {
		work := w.indexed
		before, err = w.Graft(ctx, work, work, tree, func(path string) bool { return slices.Contains(files, path) })
		if err != nil {
			return err
		}
		if err := w.Restore(ctx, before); err != nil {
			return err
		}
		if err := use(); err != nil {
			return err
		}
		// The files of setup that use has rewritten must not pass for work.
		if err := w.refreshLeftovers(); err != nil {
			return err
		}
		after, err = w.Snapshot(ctx)
		return err
	}
	var tryErr error
	err = w.Scratch(ctx, func() { tryErr = try() })
	return before, after, cmp.Or(tryErr, err)
}
