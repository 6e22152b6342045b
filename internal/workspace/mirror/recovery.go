package mirror

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/atomicfile"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/safefs"
)

// damagedSuffix follows the name of a mirror that was set aside. It stays for a while, for a person to search.
const damagedSuffix = ".damaged"

// ErrBaseLost means that neither the checkout nor its origin has a commit any more.
var ErrBaseLost = errors.New("the base cannot be fetched again")

func (m *Mirror) idFile() string { return filepath.Join(m.Dir, "id") }

// ID tells the mirror from one that is made in its place, which may lack what was borrowed from this one.
// It is empty while there is no mirror.
func (m *Mirror) ID() string {
	id, _ := os.ReadFile(m.idFile()) // see above
	return string(id)
}

// ensureID gives a new mirror its ID. The caller holds the mirror's lock.
func (m *Mirror) ensureID() error {
	if m.ID() != "" {
		return nil
	}
	return atomicfile.Write(m.idFile(), []byte(rand.Text()))
}

// Has reports whether the mirror has a commit or a tree, with all of its files.
func (m *Mirror) Has(ctx context.Context, objects ...string) bool {
	list := git.OnObjects(m.Dir, "rev-list", "--objects", "--no-walk", "--quiet")
	list.Args = append(list.Args, objects...)
	_, err := m.git.Run(ctx, list)
	return err == nil
}

// SetAsideIfDamaged moves a mirror that git cannot read out of the way, so that the next fetch makes a new one.
// It looks at the latest commits. With thorough it reads the whole history and every object, which can take minutes.
func (m *Mirror) SetAsideIfDamaged(ctx context.Context, thorough bool) (wasDamaged bool, err error) {
	unlock, err := m.lockFolder(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	if _, err := os.Stat(m.Dir); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	checks := [][]string{{"rev-list", "--all", "--objects", "--quiet", "--no-walk"}}
	if thorough { // git fsck would also object to odd commits in the project's own history
		checks = [][]string{
			{"rev-list", "--all", "--objects", "--quiet"}, {"cat-file", "--batch", "--batch-all-objects", "--unordered"},
		}
	}
	for _, args := range checks {
		check := git.OnObjects(m.Dir, args...)
		check.Stdout = io.Discard
		_, err := m.git.Run(ctx, check)
		if exit, failed := errors.AsType[*proc.ExitError](err); failed && exit.Code > 0 {
			return true, m.setAside()
		} else if err != nil {
			return false, err
		}
	}
	return false, nil
}

func (m *Mirror) setAside() error {
	if err := safefs.RemoveAll(m.Dir + damagedSuffix); err != nil {
		return err
	}
	return os.Rename(m.Dir, m.Dir+damagedSuffix)
}

// FetchAgain brings a commit that an earlier mirror had into this one, with its submodules and what it keeps in
// Git LFS. Unless start.Commit is set, it looks first in the history of the base branch. Its error may be
// [ErrBaseLost].
func (m *Mirror) FetchAgain(ctx context.Context, start Start, commit string) error {
	if start.Commit == "" && !m.Has(ctx, commit) {
		if _, err := m.Fetch(ctx, start); err != nil { // this tells an outage from a commit that is gone
			return err
		}
	}
	unlock, err := m.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	for _, from := range []git.Remote{{Address: start.Checkout.Path}, start.Origin()} {
		if !m.Has(ctx, commit) {
			_, _ = m.FetchRef(ctx, from, commit, start.depthFrom(from)...) // either may lack it
		}
	}
	if !m.Has(ctx, commit) {
		return errors.Join(ErrBaseLost, context.Cause(ctx))
	}
	tree, err := m.git.Run(ctx, git.OnObjects(m.Dir, "rev-parse", commit+"^{tree}"))
	if err != nil {
		return err
	}
	_, err = m.Unfold(ctx, start, Base{Commit: commit, Tree: tree})
	return err
}
