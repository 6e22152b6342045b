package bundle

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/safefs"
)

// PackFolder returns a bundle of the files and links in a folder that has no snapshots.
// It leaves out the names for which skip reports true, and whatever it lacks permission to read.
// It follows no link, and redacts the files. Its error may be [ErrTooLarge].
func PackFolder(ctx context.Context, dir string, secrets *redact.Secrets, skip func(name string) bool) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	packed := &Buffer{}
	archive := zip.NewWriter(packed)
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, name == ".":
		case skip(name) && entry.IsDir():
			return fs.SkipDir
		case !skip(name):
			err = packEntry(archive, root, name, secrets)
		}
		if errors.Is(err, fs.ErrPermission) {
			err = nil
		}
		return errors.Join(err, ctx.Err())
	})
	err = errors.Join(err, archive.Close())
	if err != nil {
		return nil, err
	}
	return packed.Content, nil
}

func packEntry(archive *zip.Writer, root *os.Root, name string, secrets *redact.Secrets) error {
	info, err := root.Lstat(name)
	if err != nil {
		return err
	}
	var content io.Reader = &bytes.Reader{}
	switch info.Mode().Type() {
	case fs.ModeDir:
		name += "/"
	case fs.ModeSymlink:
		target, err := root.Readlink(name)
		if err != nil {
			return err
		}
		content = bytes.NewBufferString(target)
	case 0:
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		content = file
	default: // a pipe or a socket
		return nil
	}
	header := &zip.FileHeader{Name: name, Method: zip.Deflate}
	header.SetMode(info.Mode())
	packed, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	redacted := secrets.Stream(packed)
	_, err = io.Copy(redacted, content)
	return errors.Join(err, redacted.Close())
}

// UnpackFolder replaces all that is in dir with what [PackFolder] has packed.
func UnpackFolder(dir string, packed []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return err
	}
	if err := safefs.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, entry := range archive.File {
		if err := unpackEntry(root, entry); err != nil {
			return err
		}
	}
	return nil
}

func unpackEntry(root *os.Root, entry *zip.File) error {
	name, mode := path.Clean(entry.Name), entry.Mode()
	if mode.IsDir() {
		return root.Mkdir(name, 0o700)
	}
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if mode.Type() == fs.ModeSymlink {
		target, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return root.Symlink(string(target), name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content) //nolint:gosec // It was a file of this size on the machine that packed it.
	return errors.Join(err, file.Close())
}
