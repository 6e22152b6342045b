package mirror

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/workspace/note"
)

// originNote has the address of the checkout's origin as of the last fetch, without any password.
const originNote = "origin.json"

func originOf(checkout git.Checkout) string {
	return git.WithoutPassword(strings.Join(checkout.Origin, " "))
}

// HasOriginOf reports whether the mirror was last fetched for a checkout with the same origin, or likewise with none.
func (m *Mirror) HasOriginOf(checkout git.Checkout) bool {
	origin, _ := note.Read[*string](m.Dir, originNote) // what cannot be read is no match
	return origin != nil && *origin == originOf(checkout)
}

// IsEmpty reports whether nothing has been fetched into the mirror.
func (m *Mirror) IsEmpty() bool {
	refs, _ := os.ReadDir(m.fetchedRefsDir()) // without the folder there are none
	return len(refs) == 0
}

// SharesHistoryWith reports whether the mirror has a first commit of one of a checkout's branches.
func (m *Mirror) SharesHistoryWith(ctx context.Context, checkout git.Checkout) (bool, error) {
	roots, err := m.git.InCheckout(ctx, checkout.Path, "rev-list", "--max-parents=0", "--branches", "--remotes")
	if err != nil {
		return false, err
	}
	for root := range strings.FieldsSeq(roots) {
		if m.Has(ctx, root) {
			return true, nil
		}
	}
	return false, nil
}

// ShareWith makes this the mirror of the checkout at another path too, unless that has one. It leaves a link under
// that checkout's name, since worktrees and kept work name the mirror's own folder.
func (m *Mirror) ShareWith(home, checkout string) error {
	if m.IsEmpty() {
		return nil
	}
	if err := os.Symlink(filepath.Base(m.Dir), pathFor(home, checkout)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
