// Package toolcache keeps the downloads and compiled code with which a project's clean checkouts start.
//
// Code that is under judgement runs in a clean checkout, and can write what it likes into the caches
// there. So each gets a copy, which goes with it. Only a run of the base's own code fills the seed.
package toolcache

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/openswarm/openswarm/internal/cachedir"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/safefs"
)

const (
	// maxAge is how long a seed is built upon. Starting afresh drops what the project no longer uses.
	maxAge       = 7 * 24 * time.Hour
	lockInterval = 20 * time.Millisecond
	labelFile    = "seed.json"
)

// keptFolders are the parts of a cache whose entries go by a version or a digest of their content.
// What a project's own scripts put into a cache need not, so a stale entry could decide a result.
var keptFolders = strings.Fields(`
	go-build go-modules npm/_cacache pnpm pnpm-home/store yarn yarn-berry/cache node/corepack node-gyp ms-playwright
	pip uv pypoetry/cache pypoetry/artifacts cargo/registry cargo/git gradle/caches/modules-2 gradle/wrapper`)

var manifestName = lazyregexp.New(
	`^(go\.(mod|sum|work)|package(-lock)?\.json|pnpm-lock\.yaml|(yarn|uv|poetry|Cargo)\.lock|` +
		`Cargo\.toml|pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|(build|settings)\.gradle(\.kts)?)$`)

// IsManifest reports whether a file names dependencies that a kept cache would hold.
func IsManifest(file string) bool { return manifestName().MatchString(path.Base(file)) }

// Seed is the cache of one project. Any number of processes may use it at once.
type Seed struct {
	dir string
}

// At returns the seed in the folder dir, which need not exist.
func At(dir string) Seed { return Seed{dir: dir} }

// label says what a seed was filled for.
type label struct {
	Key string `json:"key"`
	// Started is when it was last empty.
	Started time.Time `json:"started"`
}

// readLabel returns false for a seed that is missing or too old.
func (s Seed) readLabel(now time.Time) (label, bool) {
	var found label
	content, err := os.ReadFile(filepath.Join(s.dir, labelFile))
	if err != nil || json.Unmarshal(content, &found) != nil {
		return found, false
	}
	return found, now.Sub(found.Started) < maxAge
}

// IsFilledFor reports whether the seed was last filled under key, and is not too old.
func (s Seed) IsFilledFor(key string, now time.Time) bool {
	found, usable := s.readLabel(now)
	return usable && found.Key == key
}

// CopyTo copies the seed into the new folder cache, unless it is missing or too old.
func (s Seed) CopyTo(ctx context.Context, cache string, now time.Time) error {
	if _, usable := s.readLabel(now); !usable {
		return nil
	}
	lock, err := cachedir.Use(ctx, s.dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := os.CopyFS(cache, os.DirFS(s.dir)); err != nil {
		return err
	}
	return expireGoTests(cache, now)
}

// expireGoTests does what `go clean -testcache` does. Go would repeat a test's result without
// running it, though a script that the test starts has changed.
func expireGoTests(cache string, now time.Time) error {
	stamp := strconv.FormatInt(now.UnixNano(), 10) + "\n"
	err := os.WriteFile(filepath.Join(cache, "go-build", "testexpire.txt"), []byte(stamp), 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// FillFrom replaces the seed with the kept folders of cache, which it moves. No code but the base's may have written
// there.
func (s Seed) FillFrom(ctx context.Context, cache, key string, now time.Time) error {
	if err := os.MkdirAll(filepath.Dir(s.dir), 0o700); err != nil {
		return err
	}
	lock := flock.New(s.dir + ".lock")
	if _, err := lock.TryLockContext(ctx, lockInterval); err != nil {
		return err
	}
	defer lock.Close()

	next := label{Key: key, Started: now}
	if last, usable := s.readLabel(now); usable {
		next.Started = last.Started
	}
	// The label goes first and comes back last, so that a crash leaves no seed that passes for whole.
	if err := os.RemoveAll(filepath.Join(s.dir, labelFile)); err != nil {
		return err
	}
	if err := safefs.RemoveAll(s.dir); err != nil {
		return err
	}
	if err := os.Mkdir(s.dir, 0o700); err != nil {
		return err
	}
	for _, folder := range keptFolders {
		if err := moveFolder(cache, s.dir, folder); err != nil {
			return err
		}
	}
	content, err := json.Marshal(next)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.dir, labelFile), content, 0o600)
}

// moveFolder passes over a folder that is missing, or lies behind a link: that is the user's own, which they have
// opened.
func moveFolder(from, to, folder string) error {
	for part := folder; part != "."; part = path.Dir(part) {
		if info, _ := os.Lstat(filepath.Join(from, part)); info == nil || !info.IsDir() {
			return nil
		}
	}
	if err := os.MkdirAll(filepath.Join(to, path.Dir(folder)), 0o700); err != nil {
		return err
	}
	return os.Rename(filepath.Join(from, folder), filepath.Join(to, folder))
}
