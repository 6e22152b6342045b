package index

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/registry/parse"
)

const (
	keptSnapshots = 6
	lockRetry     = 10 * time.Millisecond
)

var objectName = lazyregexp.New(`^[0-9a-f]{40,64}$`)

// Cache is a folder of one project's snapshots, each named after its tree. A snapshot
// appears whole and never changes, so only those who build one take the lock.
type Cache struct {
	Dir  string
	Pool parse.Pool
}

// Index returns the index of a tree, which it builds unless it has a sound one.
func (c Cache) Index(ctx context.Context, tree string) (*Index, error) {
	if !objectName().MatchString(tree) {
		return nil, fmt.Errorf("%q is not the full name of a git tree", tree)
	}
	path := filepath.Join(c.Dir, tree)
	if found, ok := use(path); ok {
		return found, nil
	}

	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(c.Dir, "lock"))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, err
	}
	if found, ok := use(path); ok { // whoever held the lock has built it
		return found, nil
	}

	kept := c.lastUsedFirst()
	built, err := build(ctx, c.Pool, tree, kept)
	if err != nil {
		return nil, err
	}
	for _, old := range kept[min(len(kept), keptSnapshots-1):] {
		_ = os.Remove(old) // the next build tries again
	}
	draft := filepath.Join(c.Dir, "draft")
	if err := built.write(draft); err != nil {
		return nil, err
	}
	markUsed(draft)
	return &built.index, os.Rename(draft, path)
}

func use(path string) (*Index, bool) {
	found, err := readIndex(path)
	if err == nil {
		markUsed(path)
	}
	return found, err == nil
}

func markUsed(path string) {
	_ = os.Chtimes(path, time.Time{}, time.Now()) // at worst it is dropped early
}

func (c Cache) lastUsedFirst() []string {
	entries, _ := os.ReadDir(c.Dir) // what cannot be listed is as good as gone
	var paths []string
	used := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && objectName().MatchString(entry.Name()) {
			path := filepath.Join(c.Dir, entry.Name())
			paths, used[path] = append(paths, path), info.ModTime()
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return used[b].Compare(used[a]) })
	return paths
}
