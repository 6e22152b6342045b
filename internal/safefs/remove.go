package safefs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll is like [os.RemoveAll], but also removes read-only folders, such as Go's module cache has.
// It follows no link in path's last part or below it.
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
