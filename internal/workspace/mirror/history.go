package mirror

import (
	"context"
	"errors"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/recipe"
)

// BranchContains fetches the branch start.Branch, and reports whether commit is in its history.
// It reports false once a force-push has taken the commit out of the branch.
func (m *Mirror) BranchContains(ctx context.Context, start Start, commit string) (bool, error) {
	unlock, err := m.Lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	tip, err := m.fetchBranch(ctx, start)
	if err != nil {
		return false, err
	}
	return m.git.IsAncestor(ctx, m.Dir, commit, tip)
}

// RootFiles returns the files in the root of a branch, as [Mirror.BranchContains] has last fetched it.
func (m *Mirror) RootFiles(ctx context.Context, branch string) (recipe.Tree, error) {
	return m.git.FilesIn(ctx, m.Dir, fetchedRef("refs/heads/"+branch), ".")
}

// ForkPoint fetches the branch start.Branch, and returns the latest commit that it has in common
// with the given one. It returns "" if there is none.
func (m *Mirror) ForkPoint(ctx context.Context, start Start, commit string) (string, error) {
	unlock, err := m.Lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	tip, err := m.fetchBranch(ctx, start)
	if err != nil {
		return "", err
	}
	common, err := m.git.Run(ctx, git.OnObjects(m.Dir, "merge-base", commit, tip))
	if git.AnsweredNo(err) {
		return "", nil
	}
	return common, err
}

// fetchBranch returns a ref to the tip of start.Branch. The caller holds the mirror's lock.
func (m *Mirror) fetchBranch(ctx context.Context, start Start) (ref string, err error) {
	from := start.Origin()
	ref, err = m.FetchRef(ctx, from, "refs/heads/"+start.Branch, start.depthFrom(from)...)
	if err == nil {
		return ref, nil
	}
	// A branch that is gone is no outage, and FindBranch says what to do about it.
	if _, lookupErr := FindBranch(ctx, m.git, m.Dir, start); lookupErr != nil {
		return "", lookupErr
	}
	return "", err
}

// StartOnUnmerged returns a start at the tip of a branch that was published without a pull request: into the
// checkout, or to the address of a project that has none. It reports false if the branch is gone, or if merging it
// would add nothing to the base that start gives.
func (m *Mirror) StartOnUnmerged(ctx context.Context, start Start, branch string) (Start, bool, error) {
	base, err := m.Fetch(ctx, start)
	if err != nil {
		return start, false, err
	}
	unlock, err := m.Lock(ctx)
	if err != nil {
		return start, false, err
	}
	defer unlock()
	from := git.Remote{Address: start.Checkout.Path}
	if start.Checkout.AddressOnly {
		from = start.Origin()
	}
	listing, err := m.git.AtRemote(ctx, m.Dir, from, "ls-remote", "--", from.Address, "refs/heads/"+branch)
	tip, _, exists := strings.Cut(listing, "\t")
	if err != nil || !exists {
		return start, false, err
	}
	if _, err := m.FetchRef(ctx, from, "refs/heads/"+branch, start.depthFrom(from)...); err != nil {
		return start, false, err
	}
	if isMerged, err := m.addsNothing(ctx, base.Commit, tip); isMerged || err != nil {
		return start, false, err
	}
	if start.Checkout.AddressOnly {
		start.Branch, start.Commit = branch, ""
	} else {
		start.Commit, start.ForPullRequest = tip, false
	}
	return start, true, nil
}

// addsNothing reports whether base has the changes of tip, be it by a merge, a squash or a rebase.
func (m *Mirror) addsNothing(ctx context.Context, base, tip string) (bool, error) {
	merged, err := m.git.MergeTree(ctx, m.Dir, base, tip)
	if _, cannotMerge := errors.AsType[*git.RefusedError](err); cannotMerge {
		return m.git.IsAncestor(ctx, m.Dir, tip, base)
	}
	if err != nil {
		return false, err
	}
	tree, err := m.git.Run(ctx, git.OnObjects(m.Dir, "rev-parse", base+"^{tree}"))
	return merged.Clean && merged.Tree == tree, err
}
