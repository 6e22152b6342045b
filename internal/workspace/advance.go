package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ErrBranchMoved means that a branch is no longer at the commit on which the work builds.
var ErrBranchMoved = errors.New("the branch has moved")

// Advance adds the commit to a branch of origin, and returns its id. It is safe to
// repeat. Unless the branch is at the commit's parent, it returns [ErrBranchMoved].
func (w *Worktree) Advance(ctx context.Context, p Push) (string, error) {
	commit, err := w.readyCommit(ctx, p)
	if err != nil {
		return "", err
	}
	to, ref := p.Checkout.origin(p.Checkout.pushURL, p.Token), "refs/heads/"+p.Branch
	// Without the lease, a push would undo a person's removal of the head, or of the branch.
	report, err := w.push(ctx, to, nil, commit, pushed{branch: p.Branch, commit: p.Parent})
	if !strings.Contains(report, staleLease) {
		return commit, rejection(p.Branch, report, err)
	}

	// An earlier try may have landed, and been built on since.
	const seen = "refs/seen"
	if listing, err := w.manager.atRemote(ctx, w.gitDir, to, "ls-remote", "--", to.address, ref); err != nil || listing == "" {
		return "", cmp.Or(err, ErrBranchMoved)
	}
	if err := errors.Join(os.RemoveAll(filepath.Join(w.gitDir, seen+".lock")), w.manager.fetch(ctx, w.gitDir, to, []string{"--no-tags"}, fmt.Sprintf("+%s:%s", ref, seen))); err != nil {
		return "", err
	}
	if landed, err := w.manager.isAncestor(ctx, w.gitDir, commit, seen); landed || err != nil {
		return commit, err
	}
	return "", ErrBranchMoved
}
