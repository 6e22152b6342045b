// Package cachedir bounds folders of caches. A cache is removed whole or not at all, since the tools that fill it
// trust what they find there. Whoever uses the cache DIR holds a lock on DIR.lock. That file's time marks the last use.
package cachedir

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/openswarm/openswarm/internal/safefs"
)

const (
	lockSuffix = ".lock"
	// removedSuffix follows the name of a cache while it is being removed.
	removedSuffix = ".removed"
	lockInterval  = 20 * time.Millisecond
)

// Use keeps the cache dir from being removed until the caller closes the lock. Any number may use it at once.
func Use(ctx context.Context, dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(dir + lockSuffix)
	if _, err := lock.TryRLockContext(ctx, lockInterval); err != nil {
		return nil, err
	}
	now := time.Now()
	_ = os.Chtimes(lock.Path(), now, now) // at worst the cache goes before an older one
	return lock, nil
}

// Bounds say which caches [Trim] keeps.
type Bounds struct {
	// MaxBytes is for all caches together.
	MaxBytes  int64
	UsedSince time.Time
	// Spared are caches that stay in any case, as do those in use.
	Spared []string
}

type cache struct {
	dir    string
	usedAt time.Time
	bytes  int64
}

// Trim removes caches from the given folders, the least recently used first, until the rest are within bounds.
func Trim(ctx context.Context, bounds Bounds, folders ...string) error {
	var caches []cache
	var total int64
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // without the folder there are none
		for _, entry := range entries {
			if entry.IsDir() {
				found := measure(ctx, filepath.Join(folder, entry.Name()))
				caches, total = append(caches, found), total+found.bytes
			}
		}
	}
	slices.SortFunc(caches, func(a, b cache) int { return a.usedAt.Compare(b.usedAt) })

	var failures []error
	for _, c := range caches {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if (total <= bounds.MaxBytes && c.usedAt.After(bounds.UsedSince)) || slices.Contains(bounds.Spared, c.dir) {
			continue
		}
		removed, err := removeUnlessInUse(c.dir)
		if removed {
			total -= c.bytes
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// measure follows no link, and passes over what it cannot read.
func measure(ctx context.Context, dir string) cache {
	found := cache{dir: dir}
	for _, path := range []string{dir, dir + lockSuffix} {
		info, err := os.Stat(path)
		if err == nil && info.ModTime().After(found.usedAt) && !strings.HasSuffix(dir, removedSuffix) {
			found.usedAt = info.ModTime()
		}
	}
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error { // it fails only once ctx has ended
		if err == nil && info.Mode().IsRegular() {
			found.bytes += info.Size()
		}
		return ctx.Err()
	})
	return found
}

func removeUnlessInUse(dir string) (removed bool, err error) {
	if strings.HasSuffix(dir, removedSuffix) { // a kill has cut its removal short
		return true, safefs.RemoveAll(dir)
	}
	lock := flock.New(dir + lockSuffix)
	if locked, err := lock.TryLock(); !locked {
		return false, err
	}
	err = os.Rename(dir, dir+removedSuffix)
	if err := errors.Join(err, lock.Close()); err != nil {
		return false, err
	}
	return true, safefs.RemoveAll(dir + removedSuffix)
}
