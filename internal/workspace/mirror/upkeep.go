package mirror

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

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/safefs"
)

const (
	// A mirror is repacked once it has more loose objects or more packs than these.
	maxLooseObjects, maxPacks = 2000, 20
	// maxFetchedRefs bounds the refs that remain of the branches that were fetched.
	maxFetchedRefs = 50
	// abandonedAfter is the age at which a temporary file is taken for that of a git that was killed.
	abandonedAfter = 24 * time.Hour
)

// All returns the mirrors in the data directory home, with those that were set aside as damaged.
func All(runner *git.Runner, home string) (mirrors []*Mirror) {
	entries, _ := os.ReadDir(folderIn(home)) // without the folder there are none
	for _, entry := range entries {
		if entry.IsDir() {
			mirrors = append(mirrors, &Mirror{Dir: filepath.Join(folderIn(home), entry.Name()), git: runner})
		}
	}
	return mirrors
}

// UpkeepLock returns the lock that keeps the upkeep of the mirrors in home apart from whoever copies their files.
// Upkeep takes it alone, and copiers share it. Git itself needs no lock against a repack.
func UpkeepLock(home string) *flock.Flock { return flock.New(filepath.Join(home, "mirrors.lock")) }

// Tidy removes what killed fetches have left and the oldest refs, and repacks the mirror if that is due.
// It drops no object: worktrees borrow those to which no ref leads. The caller holds the [UpkeepLock].
func (m *Mirror) Tidy(ctx context.Context, now time.Time) error {
	if strings.HasSuffix(m.Dir, damagedSuffix) {
		return nil
	}
	if err := m.removeAbandonedFiles(now); err != nil {
		return err
	}
	if err := m.dropOldRefs(ctx); err != nil {
		return err
	}
	if len(m.glob("objects/??/*")) <= maxLooseObjects && len(m.glob("objects/pack/*.pack")) <= maxPacks {
		return nil
	}
	repack := git.OnObjects(m.Dir, "repack", "-a", "-d", "--keep-unreachable", "--no-write-bitmap-index", "-n", "-q",
		"--threads=1", "--window-memory=256m")
	// The old packs go next, so the new one must be on the disk.
	repack.Options = append(repack.Options, "-c", "core.fsync=pack,pack-metadata", "-c", "core.fsyncMethod=fsync")
	_, err := m.git.Run(ctx, repack)
	return err
}

// glob returns the names in the mirror that match a pattern.
func (m *Mirror) glob(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(m.Dir), pattern) // it fails only for a bad pattern
	return names
}

// changedAt returns when a file of the mirror was last written, or the zero time if it is gone.
func (m *Mirror) changedAt(name string) time.Time {
	info, err := os.Stat(filepath.Join(m.Dir, name))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (m *Mirror) removeAbandonedFiles(now time.Time) error {
	for _, name := range slices.Concat(m.glob("objects/tmp_*"), m.glob("objects/*/tmp_*"), m.glob("objects/pack/.tmp-*")) {
		if now.Sub(m.changedAt(name)) < abandonedAfter {
			continue
		}
		if err := os.RemoveAll(filepath.Join(m.Dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func (m *Mirror) dropOldRefs(ctx context.Context) error {
	unlock, err := m.lockFolder(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	refs := m.glob("refs/fetched/*")
	slices.SortFunc(refs, func(a, b string) int { return m.changedAt(b).Compare(m.changedAt(a)) })
	for _, ref := range refs[min(len(refs), maxFetchedRefs):] {
		if err := os.RemoveAll(filepath.Join(m.Dir, ref)); err != nil {
			return err
		}
	}
	return nil
}

// RemoveIfUnused removes a mirror in which no base has been fetched since the given time, unless isBorrowed reports
// that something needs its objects. The caller holds the [UpkeepLock].
func (m *Mirror) RemoveIfUnused(ctx context.Context, since time.Time, isBorrowed func() bool) (bool, error) {
	unlock, err := m.lockFolder(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	if m.changedAt(".").After(since) || isBorrowed() { // each fetch of a base replaces the originNote there
		return false, nil
	}
	// Without its ID, a mirror that is half removed passes for another one.
	if err := os.Remove(m.idFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	return true, safefs.RemoveAll(m.Dir)
}

// LendsTo reports whether the git directory dir borrows the mirror's objects.
func (m *Mirror) LendsTo(dir string) bool {
	borrowed, _ := os.ReadFile(filepath.Join(dir, "objects", "info", "alternates")) // without the file it borrows none
	return strings.Contains(string(borrowed), filepath.Join(filepath.Base(m.Dir), "objects"))
}
