package safefs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// CopyFile copies a file that we trust. Only the owner may read the copy.
func CopyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o600)
}

// AppendFile adds text to a file that we trust, which it creates if need be.
func AppendFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// CopyFolder copies a folder with its modes, which [os.CopyFS] widens: many a program refuses a key that others may
// read.
func CopyFolder(from, to string) error {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		mode := info.Mode().Perm()
		if info.IsDir() {
			mode |= 0o700 // or it could not be moved into place
		}
		return os.Chmod(filepath.Join(to, name), mode)
	})
}
