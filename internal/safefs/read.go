package safefs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// OpenRegular opens a regular file, and never waits for a pipe.
func (f Dir) OpenRegular(name string) (*os.File, error) {
	file, err := f.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		_ = file.Close() // nothing was written
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return file, nil
}

// RegularFilesIn lists the regular files at any depth of dir, by their paths from there.
func (f Dir) RegularFilesIn(dir string) []string {
	if !f.IsFolder(dir) {
		return nil
	}
	var names []string
	_ = fs.WalkDir(f.FS(), dir, func(name string, entry fs.DirEntry, err error) error { // it returns no error
		if err == nil && entry.Type().IsRegular() {
			names = append(names, strings.TrimPrefix(name, dir+"/"))
		}
		return nil
	})
	return names
}

// CopyOut copies the regular file name to the path to, which lies outside the folder.
func (f Dir) CopyOut(name, to string) error {
	source, err := f.OpenRegular(name)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	closeErr := target.Close()
	return errors.Join(err, closeErr)
}

// ReadTail returns up to limit bytes from the end of a regular file, and reports whether it could be read.
func (f Dir) ReadTail(name string, limit int64) (string, bool) {
	info, err := f.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := f.Open(name)
	if err != nil {
		return "", false
	}
	defer file.Close()
	content, err := io.ReadAll(io.NewSectionReader(file, max(info.Size()-limit, 0), limit))
	return string(content), err == nil
}

// HasMode reports whether name is a regular file that git would store with the given mode.
func (f Dir) HasMode(name, mode string) bool {
	info, err := f.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || beyondLink(f.Root, name) {
		return false
	}
	return (info.Mode()&0o100 != 0) == (mode == "100755")
}

// HasContent reports whether a regular file has exactly that content.
func (f Dir) HasContent(name string, content []byte) bool {
	info, err := f.Lstat(name)
	if err != nil || info.Size() != int64(len(content)) {
		return false
	}
	found, err := f.ReadFile(name)
	return err == nil && bytes.Equal(found, content)
}

// ReadyToStore reports whether git can take name, and lets it read a file that has been shut.
// Git refuses a pipe or a socket, and will not look into a folder that has become a link.
func (f Dir) ReadyToStore(name string) bool {
	if beyondLink(f.Root, name) {
		return false
	}
	info, err := f.Lstat(name)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) // git then removes it
	}
	if !info.Mode().IsRegular() {
		return info.Mode().Type()&^(fs.ModeSymlink|fs.ModeDir) == 0
	}
	if info.Mode()&0o400 == 0 {
		_ = f.Chmod(name, info.Mode()|0o400) // another user's file stays shut
	}
	file, err := f.Open(name)
	return err == nil && file.Close() == nil
}
