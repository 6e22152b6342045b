package harness

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// OpenInside opens a regular file in a folder that an agent can write. It follows
// no link out, and does not wait on a named pipe.
func OpenInside(dir, name string) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fs.ErrInvalid, err, file.Close())
	}
	return file, nil
}

// ReadInside returns up to limit bytes of a file, and nothing for what [OpenInside] refuses.
func ReadInside(dir, name string, limit int64) []byte {
	file, err := OpenInside(dir, name)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, limit))
	return content
}
