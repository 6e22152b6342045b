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
	to := p.Checkout.origin(p.Checkout.pushURL, p.Token)
	// Without the lease, a push would undo a person's removal of the head, or of the branch.
	report, err := w.push(ctx, to, nil, commit, pushed{branch: p.Branch, commit: p.Parent})
	if !strings.Contains(report, staleLease) {
		return commit, rejection(p.Branch, report, err)
	}

	twin, err := w.landed(ctx, to, p.Branch, commit)
	if twin == "" {
		return "", cmp.Or(err, ErrBranchMoved)
	}
	return twin, nil
}

// landed returns the commit by which an earlier try has put the same work on a branch, or "". It
// may have been built on since. One from another machine may have another author or signature.
func (w *Worktree) landed(ctx context.Context, at remote, branch, commit string) (string, error) {
	const seen, format = "refs/seen", "--format=%H %T %at %B"
	ref := "refs/heads/" + branch
	if listing, err := w.manager.atRemote(ctx, w.gitDir, at, "ls-remote", "--", at.address, ref); err != nil || listing == "" {
		return "", err
	}
	if err := errors.Join(os.RemoveAll(filepath.Join(w.gitDir, seen+".lock")), w.manager.fetch(ctx, w.gitDir, at, []string{"--no-tags"}, fmt.Sprintf("+%s:%s", ref, seen))); err != nil {
		return "", err
	}
	ours, oursErr := w.manager.git(ctx, w.objects("log", "-z", format, "-1", commit))
	theirs, err := w.manager.git(ctx, w.objects("log", "-z", format, seen, "--not", commit+"^@"))
	_, wanted, _ := strings.Cut(strings.TrimSuffix(ours, "\x00"), " ")
	for _, entry := range splitNUL(theirs) {
		if id, description, _ := strings.Cut(entry, " "); description == wanted {
			return id, nil
		}
	}
	return "", errors.Join(oursErr, err)
}
