package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/guard"
)

// Graft takes the changes to the chosen paths between the trees from and to, and applies them to the tree onto.
// It returns the resulting tree.
func (w *Worktree) Graft(ctx context.Context, onto, from, to string, chosen func(path string) bool) (string, error) {
	changes, err := w.listChanges(ctx, from, to)
	if err != nil {
		return "", err
	}
	before, after := git.Sides(changes)
	passedOver := func(file guard.File) bool { return !chosen(file.Path) }
	return w.git.EditTree(ctx, w.gitDir, onto, slices.DeleteFunc(before, passedOver),
		slices.DeleteFunc(after, passedOver))
}

// Rewrite returns tree without the paths in remove, and then with the files in put, whose content it stores.
func (w *Worktree) Rewrite(ctx context.Context, tree string, remove []string, put []guard.File) (string, error) {
	var removed []guard.File
	for _, name := range remove {
		removed = append(removed, guard.File{Path: name, ID: git.EmptyTree}) // git wants an id, and ignores it
	}
	put = slices.Clone(put)
	for i, file := range put {
		id, err := w.git.StoreObject(ctx, w.gitDir, "blob", string(file.Content))
		if err != nil {
			return "", err
		}
		put[i].ID = id
	}
	return w.git.EditTree(ctx, w.gitDir, tree, removed, put)
}

// DigestOf returns a digest of the chosen files of a tree, or "" if it has none.
func (w *Worktree) DigestOf(ctx context.Context, tree string, chosen func(path string) bool) (string, error) {
	all, err := w.ListFiles(ctx, tree)
	entries := slices.DeleteFunc(slices.Clone(all), func(entry guard.File) bool { return !chosen(entry.Path) })
	if len(entries) == 0 {
		return "", err
	}
	hash := sha256.New()
	for _, entry := range entries {
		fmt.Fprintf(hash, "%s %s\x00", entry.ID, entry.Path)
	}
	return hex.EncodeToString(hash.Sum(nil)), err
}
