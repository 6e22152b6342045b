package workspace

import (
	"cmp"
	"context"
	"errors"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/internal/workspace/note"
	"github.com/openswarm/openswarm/pkg/flow"
)

// The subtasks of a task share a branch that exists only in the mirror.
// Its tip is a [mirror.Base] that the caller keeps, and that begins as the parent task's base.

// ErrConflict means that git cannot merge the work by itself.
var ErrConflict = errors.New("the work conflicts with the branch")

// Join merges tree into the shared branch at tip, and returns the new tip, or
// [ErrConflict]. It changes no file, and is safe to repeat.
func (w *Worktree) Join(
	ctx context.Context, tree string, tip mirror.Base, commit git.Commit, by git.Checkout,
) (mirror.Base, error) {
	from, baseErr := note.Read[mirror.Base](w.gitDir, baseNote)
	shape, layoutErr := w.mirror.Layout(tip)
	if err := errors.Join(baseErr, layoutErr); err != nil {
		return tip, err
	}
	merge, err := w.mergeWork(ctx, from, tip, tree)
	if err != nil || !merge.Clean {
		return tip, cmp.Or(err, ErrConflict)
	}

	// The commit is for the agents' git, which takes submodules as links.
	joined := mirror.Base{Tree: merge.Tree}
	commit.Tree, commit.Parent = joined.Tree, tip.Commit
	if !shape.IsPlain() {
		commit.Tree, err = w.Graft(ctx, cmp.Or(shape.StandIn, tip.Commit), tip.Tree, joined.Tree, func(string) bool {
			return true
		})
		if err != nil {
			return tip, err
		}
	}
	joined.Commit, err = w.git.Run(ctx, commit.Command(w.gitDir, by))
	if err != nil {
		return tip, err
	}
	shape.StandIn = ""
	if err := w.share(ctx, joined, shape); err != nil {
		return joined, err
	}
	return joined, w.updateCreated(func(known *created) { known.Shared = []mirror.Base{joined} })
}

// share puts a base of this worktree's making into the mirror, for others to check out.
func (w *Worktree) share(ctx context.Context, base mirror.Base, shape mirror.Layout) error {
	carrier, err := w.git.InternalCommit(ctx, w.gitDir, base.Tree, base.Commit)
	if err != nil {
		return err
	}
	unlock, err := w.mirror.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := w.mirror.FetchRef(ctx, git.Remote{Address: w.gitDir}, carrier, "--no-tags"); err != nil {
		return err
	}
	return w.mirror.SaveLayout(base, shape)
}

// Conflict is work that was merged onto a base with which it conflicts.
type Conflict struct {
	mirror.Merge
	// Work is the commit that stands for the work in the markers.
	Work string `json:"work"`
}

// RebaseWithMarkers moves tree, which builds on from, onto a later tip of the shared
// branch, and leaves any conflicts in the files. It is safe to repeat.
func (w *Worktree) RebaseWithMarkers(ctx context.Context, tree string, from, onto mirror.Base) (Conflict, error) {
	merge, err := w.mergeWork(ctx, from, onto, tree)
	if err != nil {
		return Conflict{}, err
	}
	conflict := Conflict{Work: merge.work, Merge: mirror.Merge{Commit: merge.base, Ancestor: from.Tree}}
	conflict.Merge.Merge = flow.Merge{
		Conflicts: merge.Paths(), Report: merge.Report(merge.work, "this change", merge.base, "the others"),
	}
	conflict.Theirs, err = w.mirror.DescribeCommits(ctx, from.Commit+".."+onto.Commit, conflict.Conflicts)
	if err != nil {
		return conflict, err
	}
	if err := w.noteCreated(merge.work, merge.base, from.Tree); err != nil {
		return conflict, err
	}
	return conflict, w.Replace(ctx, onto, merge.Tree)
}
