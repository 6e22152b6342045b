package mirror

import (
	"context"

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
