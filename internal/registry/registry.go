// Package registry knows a repository's code: its files, symbols, imports, tests and history. From
// those it tells which files a task concerns, and what a change to them can reach.
//
// It reads only what git has stored. The paths and symbols that it returns are outside text.
package registry

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"sync"

	"github.com/openswarm/openswarm/internal/cachedir"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/registry/history"
	"github.com/openswarm/openswarm/internal/registry/index"
	"github.com/openswarm/openswarm/internal/registry/parse"
)

// largeIndex is the number of files, or of commits, from which a question leaves megabytes of garbage.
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
	// Commit is the full name of the commit that has the tree. Only it and its ancestors count as history,
	// and if it is empty there is none.
	Commit string
}

// consult brings the index up to the revision, and asks it a question that needs no history.
func consult[Answer any](
	ctx context.Context, r *Registry, revision Revision, ask func(*index.Index) Answer,
) (Answer, error) {
	revision.Commit = ""
	return consultWithHistory(ctx, r, revision, func(x *index.Index, _ history.Log) Answer { return ask(x) })
}

// consultWithHistory brings the index and the log up to the revision, side by side, and asks them a question.
// Neither stays in memory: a daemon is mostly idle, and reading them takes milliseconds.
func consultWithHistory[Answer any](
	ctx context.Context, r *Registry, revision Revision, ask func(*index.Index, history.Log) Answer,
) (Answer, error) {
	key := sha256.Sum256([]byte(revision.Project))
	dir := filepath.Join(r.dir, hex.EncodeToString(key[:8]))
	var none Answer
	inUse, err := cachedir.Use(ctx, dir)
	if err != nil {
		return none, fmt.Errorf("index %s: %w", revision.Project, err)
	}
	defer inUse.Close()

	stored := git.NewObjectReader(revision.GitDir, r.runner)
	var log history.Log
	var logErr error
	var reading sync.WaitGroup
	if revision.Commit != "" {
		reading.Go(func() { log, logErr = history.Cache{Dir: dir, Stored: stored}.Log(ctx, revision.Commit) })
	}
	x, err := index.Cache{Dir: dir, Pool: parse.Pool{Runner: r.runner, Stored: stored}}.Index(ctx, revision.Tree)
	reading.Wait()
	if err := cmp.Or(err, logErr); err != nil {
		return none, fmt.Errorf("index %s: %w", revision.Project, err)
	}
	if len(x.Files) >= largeIndex || len(log) >= largeIndex {
		defer debug.FreeOSMemory() // left to itself, an idle process keeps it for minutes
	}
	return ask(x, log), nil
}
