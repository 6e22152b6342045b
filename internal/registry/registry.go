// Package registry knows a repository's code: its files, symbols, imports and tests. From
// those it tells which files a task concerns, and what a change to them can reach.
//
// It reads only what git has stored. The paths and symbols that it returns are outside text.
package registry

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"runtime/debug"

	"github.com/openswarm/openswarm/internal/cachedir"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/registry/index"
	"github.com/openswarm/openswarm/internal/registry/parse"
)

// largeIndex is the number of files from which an index leaves megabytes of garbage.
const largeIndex = 300

// Registry answers for any project and tree. Any number of goroutines and processes may
// share its folder, which holds only what can be built again.
type Registry struct {
	dir    string
	runner *proc.Runner
}

// New returns the registry that keeps its cache in dir. It opens nothing.
func New(dir string, runner *proc.Runner) *Registry { return &Registry{dir: dir, runner: runner} }

// Revision is a project at one moment.
type Revision struct {
	// Project is the checkout's path, and names the cache.
	Project string
	// GitDir holds the objects.
	GitDir string
	// Tree is the full name of a git tree.
	Tree string
}

// consult brings the index up to the revision, and asks it a question. No index stays in
// memory: a daemon is mostly idle, and reading one takes milliseconds.
func consult[Answer any](
	ctx context.Context, r *Registry, revision Revision, ask func(*index.Index) Answer,
) (Answer, error) {
	key := sha256.Sum256([]byte(revision.Project))
	cache := index.Cache{
		Dir:  filepath.Join(r.dir, hex.EncodeToString(key[:8])),
		Pool: parse.Pool{Runner: r.runner, Stored: git.NewObjectReader(revision.GitDir, r.runner)},
	}
	var none Answer
	inUse, err := cachedir.Use(ctx, cache.Dir)
	if err != nil {
		return none, fmt.Errorf("index %s: %w", revision.Project, err)
	}
	defer inUse.Close()
	x, err := cache.Index(ctx, revision.Tree)
	if err != nil {
		return none, fmt.Errorf("index %s: %w", revision.Project, err)
	}
	if len(x.Files) >= largeIndex {
		defer debug.FreeOSMemory() // left to itself, an idle process keeps it for minutes
	}
	return ask(x), nil
}
