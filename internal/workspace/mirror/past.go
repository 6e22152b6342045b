package mirror

import (
	"context"

	"github.com/openswarm/openswarm/internal/git"
)

// pastDepth is how many commits of history a mirror of the past has. There is one such mirror for each case of an eval.
const pastDepth = "--depth=1000"

// OfPast returns a mirror that has a checkout's history up to a commit, and nothing later. Whatever base it is asked
// for, it fetches that commit.
func OfPast(runner *git.Runner, home, checkout, commit string) *Mirror {
	return &Mirror{Dir: pathFor(home, checkout+"@"+commit), git: runner, until: commit}
}

// fetchPast asks origin only if the checkout lacks the commit, as that of another machine may.
// The caller holds the mirror's lock.
func (m *Mirror) fetchPast(ctx context.Context, start Start) (Base, error) {
	checkout := git.Remote{Address: start.Checkout.Path}
	ref, err := m.FetchRef(ctx, checkout, m.until, append([]string{pastDepth}, start.depthFrom(checkout)...)...)
	if err != nil && start.Checkout.Origin != nil {
		ref, err = m.FetchRef(ctx, start.Origin(), m.until, pastDepth)
	}
	if err != nil {
		return Base{}, err
	}
	return m.baseAt(ctx, start, ref, "")
}
