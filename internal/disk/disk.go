// Package disk measures free space.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"
)

// FreeMB returns the mebibytes that an ordinary user can still write on the disk that
// holds path, or that would hold it once it is made.
func FreeMB(path string) (int, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(path, &disk)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		return FreeMB(parent)
	} else if err != nil {
		return 0, fmt.Errorf("measure the disk of %s: %w", path, err)
	}
	return int(disk.Bavail * uint64(disk.Bsize) >> 20), nil //nolint:gosec // No disk is that large.
}
