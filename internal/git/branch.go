package git

import (
	"context"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// notInBranchName matches what git-check-ref-format forbids in the name of a branch.
var notInBranchName = lazyregexp.New(`^$|^HEAD$|^[-/.]|[/.]$|\.\.|//|@\{|/\.|\.lock(/|$)|[\x00-\x20\x7f~^:?*\[\\]`)

// ParseBranch returns the branch that a person means by typed, which may begin with origin/.
func ParseBranch(typed string) (string, error) {
	name := strings.TrimPrefix(typed, "origin/")
	if notInBranchName().MatchString(name) {
		return "", fmt.Errorf("%.100q cannot be the name of a branch; give one such as release/2.1", typed)
	}
	return name, nil
}

// BranchTip returns the commit of a branch of the checkout at path: its own, or else origin's as last fetched.
// The name must have passed [ParseBranch].
func (r *Runner) BranchTip(ctx context.Context, path, name string) (string, error) {
	for _, prefix := range []string{"refs/heads/", "refs/remotes/origin/", "refs/remotes/"} {
		commit, err := r.InCheckout(ctx, path, "rev-parse", "--verify", "--quiet", prefix+name+"^{commit}")
		if !AnsweredNo(err) {
			return commit, err
		}
	}
	return "", &RefusedError{Reason: fmt.Sprintf("%s has no branch %s; fetch it, or correct --base", path, name)}
}

// IsCheckedOut reports whether any worktree of the checkout at path is on a branch.
func (r *Runner) IsCheckedOut(ctx context.Context, path, branch string) (bool, error) {
	worktree, err := r.InCheckout(ctx, path, "for-each-ref", "--format=%(worktreepath)", "refs/heads/"+branch)
	return worktree != "", err
}
