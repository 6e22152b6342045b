package git

import (
	"context"
	"strconv"
)

// UncommittedOn returns the worktree of the checkout at path that is on a branch, and its tracked files that differ from
// that branch. Both are empty if no worktree is on it.
func (r *Runner) UncommittedOn(ctx context.Context, path, branch string) (worktree string, files []string, err error) {
	worktree, err = r.worktreeOn(ctx, path, branch)
	if err != nil || worktree == "" {
		return "", nil, err
	}
	listing, err := r.InCheckout(ctx, worktree, "diff", "--name-only", "-z", "HEAD", "--")
	return worktree, SplitNUL(listing), err
}

// OwnSubjects returns the subjects of the last few commits of a branch that come after base and are on no other
// branch, oldest first. It leaves merges out.
func (r *Runner) OwnSubjects(ctx context.Context, path, branch, base string, count int) ([]string, error) {
	listing, err := r.InCheckout(ctx, path, "log", "-z", "--format=%s", "--no-show-signature", "--no-merges", "--reverse",
		"--max-count="+strconv.Itoa(count), "refs/heads/"+branch,
		"--not", base, "--exclude="+branch, "--branches", "--exclude=*/"+branch, "--remotes", "--")
	return SplitNUL(listing), err
}

// UntrackedOn returns the files that are neither tracked nor ignored, in the worktree that is on a branch.
func (r *Runner) UntrackedOn(ctx context.Context, path, branch string) ([]string, error) {
	worktree, err := r.worktreeOn(ctx, path, branch)
	if err != nil || worktree == "" {
		return nil, err
	}
	listing, err := r.InCheckout(ctx, worktree, "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
	return SplitNUL(listing), err
}

func (r *Runner) worktreeOn(ctx context.Context, path, branch string) (string, error) {
	return r.InCheckout(ctx, path, "for-each-ref", "--format=%(worktreepath)", "refs/heads/"+branch)
}
