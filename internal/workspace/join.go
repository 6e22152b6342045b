package workspace

import (
	"cmp"
	"context"
	"errors"

	"github.com/openswarm/openswarm/pkg/flow"
)

// The subtasks of a task share a branch that exists only in the mirror. Its tip
// is a [Base] that the caller keeps, and that begins as the task's own.

// ErrConflict means that git cannot merge the work by itself.
var ErrConflict = errors.New("the work conflicts with the branch")

// Join merges tree into the shared branch at tip, and returns the new tip, or
// [ErrConflict]. It changes no file, and is safe to repeat.
func (w *Worktree) Join(ctx context.Context, tree string, tip Base, commit Commit, by Checkout) (Base, error) {
	from, baseErr := readNote[Base](w.gitDir, baseNote)
	shape, layoutErr := readNote[layout](layoutsDir(w.mirror), layoutNote(tip))
	if err := errors.Join(baseErr, layoutErr); err != nil {
		return tip, err
	}
	merge, err := w.mergeWork(ctx, from, tip, tree)
	if err != nil || !merge.clean {
		return tip, cmp.Or(err, ErrConflict)
	}

	// The commit is for the agents' git, which takes submodules as links.
	joined := Base{Tree: merge.tree}
	if commit.Tree, commit.Parent = joined.Tree, tip.Commit; !shape.isPlain() {
		if commit.Tree, err = w.Graft(ctx, cmp.Or(shape.StandIn, tip.Commit), tip.Tree, joined.Tree, func(string) bool { return true }); err != nil {
			return tip, err
		}
	}
	if joined.Commit, err = w.manager.git(ctx, commit.invocation(w.gitDir, by)); err != nil {
		return tip, err
	}
	shape.StandIn = ""
	return joined, errors.Join(w.share(ctx, joined, shape), w.changeKept(func(known *kept) { known.Shared = []Base{joined} }))
}

// share puts a base of this worktree's making into the mirror, for others to check out.
func (w *Worktree) share(ctx context.Context, base Base, shape layout) error {
	m := w.manager
	carrier, err := m.scaffoldCommit(ctx, w.gitDir, base.Tree, base.Commit)
	if err != nil {
		return err
	}
	unlock, err := m.lockMirror(ctx, w.mirror)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := w.fetchIntoMirror(ctx, remote{address: w.gitDir}, carrier, "--no-tags"); err != nil || shape.isPlain() {
		return err
	}
	return writeNote(layoutsDir(w.mirror), layoutNote(base), shape)
}

// Clash is work that was merged onto a base with which it conflicts.
type Clash struct {
	Merge
	// Work is the commit that stands for the work in the markers.
	Work string `json:"work"`
}

// RebaseWithMarkers moves tree, which builds on from, onto a later tip of the shared
// branch, and leaves any conflicts in the files. It is safe to repeat.
func (w *Worktree) RebaseWithMarkers(ctx context.Context, tree string, from, onto Base) (Clash, error) {
	merge, err := w.mergeWork(ctx, from, onto, tree)
	if err != nil {
		return Clash{}, err
	}
	clash := Clash{Work: merge.work, Merge: Merge{Commit: merge.base, Ancestor: from.Tree}}
	clash.Merge.Merge = flow.Merge{Conflicts: merge.paths(), Report: merge.report(merge.work, "this change", merge.base, "the others")}
	if clash.Theirs, err = w.describeCommits(ctx, from.Commit+".."+onto.Commit, clash.Conflicts); err != nil {
		return clash, err
	}
	return clash, errors.Join(w.keep(merge.work, merge.base, from.Tree), w.Replace(ctx, onto, merge.tree))
}
