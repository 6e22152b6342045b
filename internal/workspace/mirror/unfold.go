package mirror

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/workspace/lfs"
	"github.com/openswarm/openswarm/internal/workspace/note"
)

// Layout says how a commit's tree was unfolded.
//
// A commit only points to its submodules and to what it keeps in Git LFS. Its
// unfolded tree has those files in place of the pointers, like any others. Every
// tree that a worktree takes or returns is unfolded, so snapshots, diffs and
// guards see all that the tests see, and our git never enters a submodule or runs
// a filter on an agent's files. Only package publish folds a tree again.
type Layout struct {
	Submodules []Submodule `json:"submodules,omitempty"`
	// UsesLFS says that a .gitattributes sends files to Git LFS.
	UsesLFS bool `json:"usesLFS,omitempty"`
	// StandIn, if set, is the commit with content in place of Git LFS's pointers. It replaces
	// the real one for the agents, whose git then needs neither git-lfs nor the network.
	StandIn string `json:"standIn,omitempty"`
}

// IsPlain reports whether the commit has neither submodules nor files in Git LFS.
func (l Layout) IsPlain() bool { return len(l.Submodules) == 0 && !l.UsesLFS }

func (m *Mirror) layoutsDir() string { return filepath.Join(m.Dir, "layouts") }

// Layout returns how a base was unfolded.
func (m *Mirror) Layout(base Base) (Layout, error) {
	return note.Read[Layout](m.layoutsDir(), base.LayoutName())
}

// SaveLayout records how a base was unfolded. A plain layout needs no record.
func (m *Mirror) SaveLayout(base Base, shape Layout) error {
	if shape.IsPlain() {
		return nil
	}
	if err := os.MkdirAll(m.layoutsDir(), 0o700); err != nil {
		return err
	}
	return note.Write(m.layoutsDir(), base.LayoutName(), shape)
}

// LayoutName returns the name under which the base's layout is stored, in a mirror and in a bundle.
func (b Base) LayoutName() string { return b.Commit + "-" + b.Tree + ".json" }

// unfolder fetches what a base points to. Its caller holds the mirror's lock.
type unfolder struct {
	*Mirror
	start Start
}

// commitSource is a commit in the mirror, of the project or of a submodule.
type commitSource struct {
	commit, tree string
	// dir is where its files go in the worktree.
	dir  string
	from git.Remote
}

// clone returns where the user has the same repository, if they have it.
func (u unfolder) clone(dir string) (path string, exists bool) {
	path = filepath.Join(u.start.Checkout.Path, dir)
	_, err := os.Stat(filepath.Join(path, ".git"))
	return path, err == nil
}

// Unfold fetches what a base points to, and returns it with the unfolded tree: see [Layout].
// The caller holds the mirror's lock.
func (m *Mirror) Unfold(ctx context.Context, start Start, base Base) (Base, error) {
	project := commitSource{commit: base.Commit, tree: base.Tree, from: start.Origin()}
	tree, shape, err := unfolder{Mirror: m, start: start}.unfold(ctx, project)
	if err != nil {
		return base, err
	}
	base.Tree = tree
	return base, m.SaveLayout(base, shape)
}

func (u unfolder) unfold(ctx context.Context, repository commitSource) (tree string, shape Layout, err error) {
	entries, err := u.git.ListTree(ctx, u.Dir, repository.tree, func(entry guard.File) bool {
		return entry.Kind == guard.Submodule || git.IsAttributes(entry)
	})
	if err != nil {
		return "", shape, err
	}
	tree = repository.tree
	shape.UsesLFS, err = lfs.IsMentioned(ctx, u.git, u.Dir, entries)
	if err != nil {
		return "", shape, err
	}
	if shape.UsesLFS {
		tree, shape.StandIn, err = u.unfoldLFS(ctx, repository)
		if err != nil {
			return "", shape, err
		}
	}

	links := slices.DeleteFunc(entries, func(entry guard.File) bool { return entry.Kind != guard.Submodule })
	if len(links) == 0 {
		return tree, shape, nil
	}
	declared, err := u.git.ReadConfig(ctx, u.Dir, repository.commit, ".gitmodules")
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
	tree, err = u.git.EditTree(ctx, u.Dir, tree, links, inside)
	return tree, shape, err
}
