package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/safefs"
)

// HasFiles reports whether the working files are there.
func (w *Worktree) HasFiles() bool {
	_, err := os.Lstat(w.Dir)
	return err == nil
}

// RemoveFiles stores the working files and then removes them. The snapshots
// stay, and [Worktree.Recover] brings back all that git does not ignore. It is
// safe to repeat.
func (w *Worktree) RemoveFiles(ctx context.Context) error {
	if w.HasFiles() && w.Exists() {
		if err := w.Recover(ctx); err != nil {
			return err
		}
		// Our index is all that Recover needs, so no tree is written.
		if err := w.withFiles(func(f safefs.Dir) error { return w.indexFiles(ctx, f) }); err != nil {
			return err
		}
	}
	// A half-removed worktree would be taken for a change that deletes files.
	doomed := w.Dir + ".removed"
	if err := safefs.RemoveAll(doomed); err != nil {
		return err
	}
	if err := os.Rename(w.Dir, doomed); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return safefs.RemoveAll(doomed)
}

// Discard removes the working files and the snapshots, of a task whose work is elsewhere.
func (w *Worktree) Discard() error {
	halfGone := filepath.Join(w.taskDir, incompleteNote)
	if err := os.WriteFile(halfGone, nil, 0o600); err != nil {
		return err
	}
	if err := safefs.RemoveAll(w.gitDir); err != nil {
		return err
	}
	if err := safefs.RemoveAll(w.Dir); err != nil {
		return err
	}
	return os.Remove(halfGone)
}
