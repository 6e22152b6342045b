package backup

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
)

// lockInterval is how often a backup asks whether a repack has ended.
const lockInterval = 100 * time.Millisecond

// leftOut is what belongs to running processes, or is made again when it is missing. A
// task's worktree is, from its snapshots.
var leftOut = strings.Fields(store.FileName + `* ` + dumpName +
	` daemon.lock daemon*.log mirrors.lock nodes web/address caches registry
	chat/gateways chat/scratch mirrors/*.damaged
	tasks/*/{work,work.removed,clean-*,private,lock} {tasks/*/git,mirrors}/**/*.lock`)

// lastToCopy are the folders of git's objects, which other files refer to. While no mirror is repacked,
// objects are only added, so a later copy has all that an earlier ref or index names. A task's objects build on a mirror's.
var lastToCopy = []string{"tasks/*/git/objects", "mirrors", "mirrors/*/objects"}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, name)
	})
}

func copyFiles(ctx context.Context, home, to string) error {
	upkeep := mirror.UpkeepLock(home)
	if _, err := upkeep.TryRLockContext(ctx, lockInterval); err != nil {
		return err
	}
	defer upkeep.Close()
	for roots := []string{"."}; len(roots) > 0; roots = roots[1:] {
		err := fs.WalkDir(os.DirFS(home), roots[0], func(name string, entry fs.DirEntry, err error) error {
			switch {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case err != nil:
			case matches(leftOut, name):
				return skip(entry)
			case name != roots[0] && matches(lastToCopy, name):
				roots = append(roots, name)
				return skip(entry)
			default:
				err = copyEntry(filepath.Join(home, name), filepath.Join(to, name), entry.Type())
			}
			if errors.Is(err, fs.ErrNotExist) {
				return nil // it has been removed meanwhile
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// copyEntry leaves out pipes and sockets.
func copyEntry(from, to string, kind fs.FileMode) error {
	switch {
	case kind.IsDir():
		return os.MkdirAll(to, 0o700)
	case kind.IsRegular():
		return copyFile(from, to)
	case kind == fs.ModeSymlink:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	return nil
}

func copyFile(from, to string) error {
	// A squad's agent may just have replaced it.
	source, err := os.OpenFile(from, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err == nil {
		err = target.Sync()
	}
	return errors.Join(err, target.Close())
}
