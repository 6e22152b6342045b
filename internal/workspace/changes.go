package workspace

import (
	"context"
	"fmt"

	"github.com/openswarm/openswarm/internal/guard"
)

var _ guard.Repository = (*Worktree)(nil)

// comparison is the list of what differs between two trees, without content.
type comparison struct {
	from, to string
	changes  []guard.Change
}

// listChanges remembers its last answer, since each gate asks about the same two trees.
func (w *Worktree) listChanges(ctx context.Context, from, to string) ([]guard.Change, error) {
	if w.compared.from == from && w.compared.to == to {
		return w.compared.changes, nil
	}
	listing, err := w.manager.git(ctx, w.objects("diff-tree", "-r", "-z", "--find-renames", "--ignore-submodules=none", from, to))
	if err != nil {
		return nil, err
	}
	var changes []guard.Change
	for fields := splitNUL(listing); len(fields) > 0; fields = fields[2:] {
		var change guard.Change
		var status string
		before, after := &change.Old, &change.New
		if _, err := fmt.Sscanf(fields[0], ":%s %s %s %s %s", &before.Kind, &after.Kind, &before.ID, &after.ID, &status); err != nil {
			return nil, fmt.Errorf("read git's list of changes: %w", err)
		}
		before.Path, after.Path = fields[1], fields[1]
		switch status[0] {
		case 'A':
			*before = guard.File{}
		case 'D':
			*after = guard.File{}
		case 'R':
			after.Path, fields = fields[2], fields[1:]
		}
		changes = append(changes, change)
	}
	w.compared = comparison{from: from, to: to, changes: changes}
	return changes, nil
}

func hasBlob(file guard.File) bool { return file.Path != "" && file.Kind != guard.Submodule }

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
	return w.manager.readFiles(ctx, w.gitDir, files, func(file guard.File) error {
		if pair = append(pair, file); len(pair) < 2 {
			return nil
		}
		change := guard.Change{Old: pair[0], New: pair[1]}
		pair = pair[:0]
		return visit(change)
	})
}

// Links returns the target of each symbolic link in a tree, by its path.
func (w *Worktree) Links(ctx context.Context, tree string) (map[string]string, error) {
	// Each gate asks about the base, and listing a large one takes long.
	if base, shape, err := w.currentLayout(); err != nil || (tree == base.Tree && !shape.HasLinks) {
		return nil, err
	}
	entries, err := w.manager.listTree(ctx, w.gitDir, tree, func(entry guard.File) bool { return entry.Kind == guard.Link })
	if err != nil {
		return nil, err
	}
	links := map[string]string{}
	return links, w.manager.readFiles(ctx, w.gitDir, entries, func(link guard.File) error {
		links[link.Path] = string(link.Content)
		return nil
	})
}
