package workspace

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/guard"
)

var _ guard.Repository = (*Worktree)(nil)

// comparison is the list of what differs between two trees, without content.
type comparison struct {
	from, to string
	changes  []guard.Change
}

// listChanges lists what differs between two trees.
// It remembers its last answer, since each gate asks about the same two trees.
func (w *Worktree) listChanges(ctx context.Context, from, to string) ([]guard.Change, error) {
	if w.compared.from == from && w.compared.to == to {
		return w.compared.changes, nil
	}
	changes, err := w.git.DiffTrees(ctx, w.gitDir, from, to)
	if err != nil {
		return nil, err
	}
	w.compared = comparison{from: from, to: to, changes: changes}
	return changes, nil
}

// WalkChanges visits each file that differs between two trees, with its content.
func (w *Worktree) WalkChanges(ctx context.Context, from, to string, visit func(guard.Change) error) error {
	changes, err := w.listChanges(ctx, from, to)
	if err != nil {
		return err
	}
	var files []guard.File
	for _, change := range changes {
		files = append(files, change.Old, change.New)
	}
	var pair []guard.File
	return w.git.ReadFiles(ctx, w.gitDir, files, func(file guard.File) error {
		pair = append(pair, file)
		if len(pair) < 2 {
			return nil
		}
		change := guard.Change{Old: pair[0], New: pair[1]}
		pair = pair[:0]
		return visit(change)
	})
}

// maxCachedBytes bounds the content that a [guardCache] keeps.
const maxCachedBytes = 4 << 20

// guardCache keeps what the guards ask about the base at each gate, so that git is asked only once.
type guardCache struct {
	tree    string
	entries []guard.File
	// blobs has files with their content, by ID, and blobBytes is their total size.
	blobs     map[string]guard.File
	blobBytes int
}

// ListFiles returns all entries of a tree, sorted by path, without size or content. It remembers its last answer.
func (w *Worktree) ListFiles(ctx context.Context, tree string) ([]guard.File, error) {
	if w.guardCache.tree == tree {
		return w.guardCache.entries, nil
	}
	entries, err := w.git.ListTree(ctx, w.gitDir, tree, func(guard.File) bool { return true })
	if err != nil {
		return nil, err
	}
	w.guardCache.tree, w.guardCache.entries = tree, entries
	return entries, nil
}

// ReadFiles returns the entries with their size and content. It starts at most one process.
func (w *Worktree) ReadFiles(ctx context.Context, files []guard.File) ([]guard.File, error) {
	cache := &w.guardCache
	if cache.blobs == nil || cache.blobBytes > maxCachedBytes {
		cache.blobs, cache.blobBytes = map[string]guard.File{}, 0
	}
	missing := slices.DeleteFunc(slices.Clone(files), func(file guard.File) bool {
		_, isCached := cache.blobs[file.ID]
		return isCached
	})
	err := w.git.ReadFiles(ctx, w.gitDir, missing, func(file guard.File) error {
		cache.blobs[file.ID] = file
		cache.blobBytes += len(file.Content)
		return nil
	})
	if err != nil {
		return nil, err
	}
	read := slices.Clone(files)
	for i, file := range files {
		read[i].Size, read[i].Content = cache.blobs[file.ID].Size, cache.blobs[file.ID].Content
	}
	return read, nil
}
