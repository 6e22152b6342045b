package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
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
		if err := w.withFiles(func(f files) error { return w.indexFiles(ctx, f) }); err != nil {
			return err
		}
	}
	// A half-removed worktree would be taken for a change that deletes files.
	doomed := w.Dir + ".removed"
	if err := RemoveAll(doomed); err != nil {
		return err
	}
	if err := os.Rename(w.Dir, doomed); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return RemoveAll(doomed)
}

// Discard removes the working files and the snapshots, of a task whose work is elsewhere.
func (w *Worktree) Discard() error {
	halfGone := filepath.Join(w.taskDir, arrivingNote)
	if err := os.WriteFile(halfGone, nil, 0o600); err != nil {
		return err
	}
	if err := errors.Join(RemoveAll(w.gitDir), RemoveAll(w.Dir)); err != nil {
		return err
	}
	return os.Remove(halfGone)
}

// RemoveAll is [os.RemoveAll], also for folders that are read-only, as those of
// Go's module cache are. It follows no link in path's last part or below it.
func RemoveAll(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(removeIn(parent, filepath.Base(path)), parent.Close())
}

// removeIn is [RemoveAll] inside root.
func removeIn(root *os.Root, name string) error {
	err := root.RemoveAll(name)
	if info, statErr := root.Lstat(name); !errors.Is(err, fs.ErrPermission) || statErr != nil || !info.IsDir() {
		return err
	}
	openUp(root, name)
	return root.RemoveAll(name)
}

// openUp lets the owner into dir and the folders below it. The removal that follows names any that stay shut.
func openUp(root *os.Root, dir string) {
	_ = root.Chmod(dir, 0o700)
	inner, err := root.OpenRoot(dir)
	if err != nil {
		return
	}
	defer inner.Close()
	entries, _ := fs.ReadDir(inner.FS(), ".")
	for _, entry := range entries {
		if entry.IsDir() {
			openUp(inner, entry.Name())
		}
	}
}
