// Package mirror fetches the bases of a project into one bare repository, with their submodules and the
// content that they keep in Git LFS.
package mirror

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/workspace/note"
)

// LendObjects lets the git directory dir read the mirror's objects, once dir has been moved to the path home.
func (m *Mirror) LendObjects(dir, home string) error {
	// A relative path keeps working when the data directory is moved.
	objects, err := filepath.Rel(filepath.Join(home, "objects"), filepath.Join(m.Dir, "objects"))
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "objects", "info", "alternates"), []byte(objects+"\n"),
		0o600); err != nil {
		return err
	}
	if err := safefs.CopyFile(filepath.Join(m.Dir, "shallow"), filepath.Join(dir, "shallow")); !errors.Is(err,
		fs.ErrNotExist) {
		return err
	}
	return nil
}

// Base is a commit to build on.
type Base struct {
	Commit string `json:"commit"`
	// Tree is the commit's tree, unfolded: see [Layout].
	Tree string `json:"tree"`
	// Branch is what a pull request targets. It is empty if it was not needed.
	Branch string `json:"branch,omitempty"`
}

// Start says where a run's base comes from.
type Start struct {
	Checkout git.Checkout
	// Branch is the base branch; empty means the default one.
	Branch string
	// Commit, if set, is a commit of the checkout to use instead of that branch's tip.
	Commit string
	// ForPullRequest asks for Base.Branch even though Commit is set.
	ForPullRequest bool
	// Token is for an origin on a code host.
	Token string
}

// Origin returns the remote that the base is fetched from.
func (s Start) Origin() git.Remote { return s.Checkout.FetchRemote(s.Token) }

// depthFrom returns the options that keep a fetch from asking a partial clone for history that it lacks.
func (s Start) depthFrom(from git.Remote) []string {
	if from.Address == s.Checkout.Path && s.Checkout.Partial {
		return []string{"--depth=1", "--no-tags"}
	}
	return nil
}

// Mirror is the bare repository that has every base of one project. Tasks borrow its objects.
type Mirror struct {
	Dir string
	git *git.Runner
	// until, if set, is the only commit that the mirror has of the project, with its ancestors.
	until string
}

// New returns the mirror of a checkout in the data directory home. [Mirror.Lock] creates it.
func New(runner *git.Runner, home, checkout string) *Mirror {
	dir := pathFor(home, checkout)
	if shared, err := os.Readlink(dir); err == nil && filepath.IsLocal(shared) { // see [Mirror.ShareWith]
		dir = filepath.Join(folderIn(home), shared)
	}
	return &Mirror{Dir: dir, git: runner}
}

func folderIn(home string) string { return filepath.Join(home, "mirrors") }

func pathFor(home, checkout string) string {
	return filepath.Join(folderIn(home), NameKey(checkout)+".git")
}

// NameKey returns a short digest of a name, which is safe to use as the name of a file or a ref.
func NameKey(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:8])
}

// Fetch brings the base into the project's mirror, with its submodules and what it keeps in
// Git LFS. It never falls back on what an earlier fetch left: work on a stale base could be green for nothing.
func (m *Mirror) Fetch(ctx context.Context, start Start) (Base, error) {
	unlock, err := m.Lock(ctx)
	if err != nil {
		return Base{}, err
	}
	defer unlock()

	if err := note.Write(m.Dir, originNote, originOf(start.Checkout)); err != nil {
		return Base{}, err
	}
	if m.until != "" {
		return m.fetchPast(ctx, start)
	}
	var base Base
	if start.Commit == "" || start.ForPullRequest {
		base.Branch, err = FindBranch(ctx, m.git, m.Dir, start)
		if err != nil {
			return Base{}, err
		}
	}
	from, source := start.Origin(), "refs/heads/"+base.Branch
	if start.Commit != "" {
		from, source = git.Remote{Address: start.Checkout.Path}, start.Commit
	}
	ref, err := m.FetchRef(ctx, from, source, start.depthFrom(from)...)
	if err != nil {
		return Base{}, err
	}
	return m.baseAt(ctx, start, ref, base.Branch)
}

// baseAt returns the base to which a ref of the mirror leads.
func (m *Mirror) baseAt(ctx context.Context, start Start, ref, branch string) (Base, error) {
	base := Base{Branch: branch}
	ids, err := m.git.Run(ctx, git.Command{
		Options: []string{"--git-dir", m.Dir}, Args: []string{"rev-parse", ref, ref + "^{tree}"},
	})
	if err != nil {
		return Base{}, err
	}
	base.Commit, base.Tree, _ = strings.Cut(ids, "\n")
	return m.Unfold(ctx, start, base)
}

// FetchRef fetches a commit, or a branch by its full name, and returns a ref that names it until the caller
// unlocks the mirror. Refs are used again, since git reads them all in every fetch.
// They only spare transfers: the mirror keeps an object whether or not a ref leads to it.
func (m *Mirror) FetchRef(
	ctx context.Context, from git.Remote, source string, options ...string,
) (ref string, err error) {
	ref = "refs/fetched/commit"
	if strings.HasPrefix(source, "refs/") {
		ref = fetchedRef(source)
	}
	return ref, m.git.Fetch(ctx, m.Dir, from, options, "+"+source+":"+ref)
}

// fetchedRef returns where the mirror keeps a ref of origin's.
func fetchedRef(source string) string { return "refs/fetched/" + NameKey(source) }

func (m *Mirror) fetchedRefsDir() string { return filepath.Join(m.Dir, "refs", "fetched") }

// lockFolder holds the mirror against other processes, whether or not it exists.
func (m *Mirror) lockFolder(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(m.Dir), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(m.Dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, errors.Join(context.Cause(ctx), err)
	}
	return func() { _ = lock.Close() }, nil // closing releases it, whatever else goes wrong
}

// Lock makes sure that the mirror exists, and holds it against other processes.
func (m *Mirror) Lock(ctx context.Context) (unlock func(), err error) {
	unlock, err = m.lockFolder(ctx)
	if err != nil {
		return nil, err
	}
	err = git.InitDir(m.Dir, true)
	if err == nil {
		err = m.ensureID()
	}
	if err == nil {
		err = removeStaleLocks(m.Dir)
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// removeStaleLocks removes the lock files that a killed fetch may have left. The caller holds the mirror's lock.
func removeStaleLocks(mirror string) error {
	if err := os.RemoveAll(filepath.Join(mirror, "shallow.lock")); err != nil {
		return err
	}
	return filepath.WalkDir(filepath.Join(mirror, "refs"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".lock") {
			return err
		}
		return os.Remove(path) //nolint:gosec // Only OpenSwarm writes here.
	})
}

// FindBranch returns the base branch, having seen that the remote has it.
func FindBranch(ctx context.Context, runner *git.Runner, mirror string, start Start) (string, error) {
	checkout := start.Checkout
	// The checkout's own branch stands in where the remote names no default, and
	// is the natural target of a pull request that starts from it.
	wanted := start.Branch
	if wanted == "" {
		var err error
		wanted, err = runner.InCheckout(ctx, checkout.Path, "branch", "--show-current")
		if err != nil {
			return "", git.Refusal(ctx, err, "cannot read the repository at %s", checkout.Path)
		}
	}
	listing, err := runner.AtRemote(ctx, mirror, start.Origin(), "ls-remote", "--symref", "--", start.Origin().Address,
		"HEAD", "refs/heads/"+wanted)
	if err != nil {
		return "", err
	}

	var remoteDefault string
	var hasWanted bool
	for line := range strings.Lines(listing) {
		value, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if branch, ok := strings.CutPrefix(value, "ref: refs/heads/"); ok && name == "HEAD" {
			remoteDefault = branch
		}
		hasWanted = hasWanted || name == "refs/heads/"+wanted
	}
	switch {
	case hasWanted && (start.Branch != "" || start.Commit != "" || remoteDefault == ""):
		return wanted, nil
	case start.Branch != "":
		return "", &git.RefusedError{
			Reason: fmt.Sprintf(
				"the base branch %q does not exist; push it, or correct the project's baseBranch or the task's --base", wanted),
		}
	case remoteDefault == "" && checkout.Origin == nil:
		return "", &git.RefusedError{
			Reason: checkout.Path +
				" has no origin and is on no branch with commits; check one out, or set the project's baseBranch",
		}
	case remoteDefault == "":
		return "", &git.RefusedError{
			Reason: "the repository has no default branch; push one, or set the project's baseBranch",
		}
	}
	return remoteDefault, nil
}
