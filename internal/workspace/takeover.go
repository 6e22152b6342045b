package workspace

import (
	"context"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/internal/workspace/publish"
)

// HandOut gives a person the work as a new branch in their checkout, and returns the branch's name.
// The branch is theirs: nothing that the worktree publishes later replaces it.
func (w *Worktree) HandOut(ctx context.Context, req publish.Request) (string, error) {
	publisher, err := w.publisher()
	if err != nil {
		return "", err
	}
	return publisher.HandOut(ctx, req)
}

// TakeEdits replaces the files with those of a person's commit, and the base with the commit on which that builds.
// The person may have merged or rebased onto anything up to newest, so only what is not in that counts as the work.
// It is safe to repeat.
func (w *Worktree) TakeEdits(ctx context.Context, edits mirror.Start, newest mirror.Base) error {
	edited, err := w.Fetch(ctx, edits)
	if err != nil {
		return err
	}
	base, _, err := w.currentLayout()
	if err != nil {
		return err
	}
	// Given three commits, git finds the best ancestor that the first shares with either of the others.
	fork, err := w.git.Run(ctx, git.OnObjects(w.mirror.Dir, "merge-base", edited.Commit, base.Commit, newest.Commit))
	if git.AnsweredNo(err) {
		return &git.RefusedError{Reason: "the submitted branch has no commit in common with the task's base; rebase it"}
	}
	if err != nil {
		return err
	}
	if fork != base.Commit {
		edits.Commit = fork
		base, err = w.Fetch(ctx, edits)
		if err != nil {
			return err
		}
	}
	base.Branch = newest.Branch
	return w.Replace(ctx, base, edited.Tree)
}
