package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
)

// ErrBranchMoved means that a branch is no longer at the commit on which the work builds.
var ErrBranchMoved = errors.New("the branch has moved")

// Advance adds the commit to a branch, and returns its id. It is safe to
// repeat. Unless the branch is at the commit's parent, it returns [ErrBranchMoved].
func (p Publisher) Advance(ctx context.Context, req Request) (string, error) {
	req.ToOrigin = req.ToOrigin || req.Checkout.AddressOnly
	commit, err := p.prepareCommit(ctx, req)
	if err != nil {
		return "", err
	}
	if err := req.Journal.record(ctx, req.Branch, commit); err != nil {
		return "", err
	}
	to, options := req.destination()
	// Without the lease, a push would undo a person's removal of the head, or of the branch.
	report, err := p.push(ctx, to, options, commit, pushed{branch: req.Branch, commit: req.Parent})
	if !strings.Contains(report, staleLease) {
		return commit, rejection(req.Branch, report, err)
	}

	twin, err := p.findEarlierPush(ctx, to, req.Branch, commit)
	if twin == "" {
		return "", cmp.Or(err, ErrBranchMoved)
	}
	return twin, nil
}

// findEarlierPush returns the commit by which an earlier try has put the same work on a branch, or "". That commit
// may have been built on since. If it came from another machine, it may have another author or signature.
func (p Publisher) findEarlierPush(ctx context.Context, at git.Remote, branch, commit string) (string, error) {
	const seen, format = "refs/seen", "--format=%H %T %at %B"
	ref := "refs/heads/" + branch
	if listing, err := p.Git.AtRemote(ctx, p.GitDir, at, "ls-remote", "--", at.Address, ref); err != nil ||
		listing == "" {
		return "", err
	}
	if err := os.RemoveAll(filepath.Join(p.GitDir, seen+".lock")); err != nil {
		return "", err
	}
	if err := p.Git.Fetch(ctx, p.GitDir, at, []string{"--no-tags"}, fmt.Sprintf("+%s:%s", ref, seen)); err != nil {
		return "", err
	}
	ours, oursErr := p.Git.Run(ctx, git.OnObjects(p.GitDir, "log", "-z", format, "-1", commit))
	theirs, err := p.Git.Run(ctx, git.OnObjects(p.GitDir, "log", "-z", format, seen, "--not", commit+"^@"))
	_, wanted, _ := strings.Cut(strings.TrimSuffix(ours, "\x00"), " ")
	for _, entry := range git.SplitNUL(theirs) {
		if id, description, _ := strings.Cut(entry, " "); description == wanted {
			return id, nil
		}
	}
	return "", errors.Join(oursErr, err)
}
