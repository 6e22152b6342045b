package workspace

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/guard"
)

// layout says how a commit's tree was unfolded.
//
// A commit only points to its submodules and to what it keeps in Git LFS. Its
// unfolded tree has those files in place of the pointers, like any others. Every
// tree that this package takes or returns is unfolded, so snapshots, diffs and
// guards see all that the tests see, and our git never enters a submodule or runs
// a filter on an agent's files. Only [Worktree.Push] folds a tree again.
type layout struct {
	Submodules []submodule `json:"submodules,omitempty"`
	// UsesLFS says that a .gitattributes sends files to Git LFS.
	UsesLFS bool `json:"usesLFS,omitempty"`
	// StandIn, if set, is the commit with content in place of Git LFS's pointers. It replaces
	// the real one for the agents, whose git then needs neither git-lfs nor the network.
	StandIn string `json:"standIn,omitempty"`
	// HasLinks says that the commit has symbolic links.
	HasLinks bool `json:"hasLinks,omitempty"`
}

func (l layout) isPlain() bool { return len(l.Submodules) == 0 && !l.UsesLFS }

func layoutsDir(mirror string) string { return filepath.Join(mirror, "layouts") }
func layoutNote(base Base) string     { return base.Commit + "-" + base.Tree + ".json" }

// currentLayout returns the worktree's base and its layout.
func (w *Worktree) currentLayout() (Base, layout, error) {
	base, err := readNote[Base](w.gitDir, baseNote)
	if err != nil {
		return Base{}, layout{}, err
	}
	shape, err := readNote[layout](layoutsDir(w.mirror), layoutNote(base))
	return base, shape, err
}

// Submodules returns the paths of the base's own submodules. No change there can be published.
func (w *Worktree) Submodules() (paths []string, err error) {
	_, shape, err := w.currentLayout()
	for _, s := range shape.Submodules {
		paths = append(paths, s.Path)
	}
	return paths, err
}

// unfolder fetches what a base points to. Its user holds the mirror.
type unfolder struct {
	*Manager
	mirror string
	start  Start
}

// source is a commit in the mirror, of the project or of a submodule.
type source struct {
	commit, tree string
	// dir is where its files go in the worktree.
	dir  string
	from remote
}

// clone returns where the user has the same repository, if they have it.
func (u unfolder) clone(dir string) (path string, exists bool) {
	path = filepath.Join(u.start.Checkout.Path, dir)
	_, err := os.Stat(filepath.Join(path, ".git"))
	return path, err == nil
}

func (u unfolder) unfoldBase(ctx context.Context, base Base) (Base, error) {
	tree, shape, err := u.unfold(ctx, source{commit: base.Commit, tree: base.Tree, from: u.start.origin()})
	if base.Tree = tree; err != nil || (shape.isPlain() && !shape.HasLinks) {
		return base, err
	}
	if err := os.MkdirAll(layoutsDir(u.mirror), 0o700); err != nil {
		return base, err
	}
	return base, writeNote(layoutsDir(u.mirror), layoutNote(base), shape)
}

func (u unfolder) unfold(ctx context.Context, repository source) (tree string, shape layout, err error) {
	entries, err := u.listTree(ctx, u.mirror, repository.tree, func(entry guard.File) bool {
		shape.HasLinks = shape.HasLinks || entry.Kind == guard.Link
		return entry.Kind == guard.Submodule || isAttributes(entry)
	})
	if err != nil {
		return "", shape, err
	}
	tree = repository.tree
	if shape.UsesLFS, err = u.mentionLFS(ctx, u.mirror, entries); err != nil {
		return "", shape, err
	}
	if shape.UsesLFS {
		if tree, shape.StandIn, err = u.unfoldLFS(ctx, repository); err != nil {
			return "", shape, err
		}
	}

	links := slices.DeleteFunc(entries, func(entry guard.File) bool { return entry.Kind != guard.Submodule })
	if len(links) == 0 {
		return tree, shape, nil
	}
	declared, err := u.readSettings(ctx, u.mirror, repository.commit, ".gitmodules")
	if err != nil {
		return "", shape, err
	}
	var inside []guard.File
	for _, link := range links {
		s, itsFiles, err := u.unfoldSubmodule(ctx, repository, declared, link)
		if err != nil {
			return "", shape, err
		}
		shape.Submodules = append(shape.Submodules, s)
		for _, file := range itsFiles {
			file.Path = path.Join(link.Path, file.Path)
			inside = append(inside, file)
		}
	}
	tree, err = u.editTree(ctx, u.mirror, tree, links, inside)
	return tree, shape, err
}
