package squad

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// fileMode lets any shell script run, as SWAT does: marketplaces rely on it.
func fileMode(name string, executable bool) fs.FileMode {
	if executable || path.Ext(name) == ".sh" {
		return 0o755
	}
	return 0o644
}

// CopyTree copies the file or folder at source to target, over what is there. A link
// below source is copied as a link. skip, if set, gets each path from source down.
func CopyTree(into *os.Root, target string, from fs.FS, source string, skip func(name string) bool) error {
	if err := into.MkdirAll(path.Dir(target), 0o700); err != nil {
		return err
	}
	return fs.WalkDir(from, source, func(name string, entry fs.DirEntry, walkErr error) error {
		below, err := filepath.Rel(source, name)
		if err := errors.Join(walkErr, err); err != nil {
			return err
		}
		skipped, to := entry.Name() == ".git" || (skip != nil && below != "." && skip(below)), path.Join(target, below)
		switch {
		case skipped && entry.IsDir():
			return fs.SkipDir
		case skipped:
			return nil
		case entry.IsDir():
			return into.MkdirAll(to, 0o700)
		case entry.Type().IsRegular():
			return copyFile(into, to, from, name)
		case entry.Type() == fs.ModeSymlink:
			link, err := fs.ReadLink(from, name)
			return errors.Join(err, into.RemoveAll(to), into.Symlink(link, to))
		}
		return nil
	})
}

func copyFile(into *os.Root, target string, from fs.FS, source string) error {
	original, err := from.Open(source)
	if err != nil {
		return err
	}
	defer original.Close()
	info, err := original.Stat()
	if err != nil {
		return err
	}
	copied, err := into.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode(source, info.Mode()&0o100 != 0))
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, original)
	return errors.Join(err, copied.Close())
}
