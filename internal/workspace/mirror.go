package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Base is a commit to build on.
type Base struct {
	Commit string `json:"commit"`
	// Tree is the commit's, unfolded: see [layout].
	Tree string `json:"tree"`
	// Branch is what a pull request targets. It is empty if it was not needed.
	Branch string `json:"branch,omitempty"`
}

// Start says where a run's base comes from.
type Start struct {
	Checkout Checkout
	// Branch is the base branch; empty means the default one.
	Branch string
	// Commit, if set, is a commit of the checkout to use instead of that branch's tip.
	Commit string
	// ForPullRequest asks for Base.Branch even though Commit is set.
	ForPullRequest bool
	// Token is for an origin on GitHub.
	Token string
}

func (s Start) origin() remote { return s.Checkout.origin(s.Checkout.fetchURL, s.Token) }

func (m *Manager) mirrorDir(checkout string) string {
	return filepath.Join(m.home, "mirrors", nameKey(checkout)+".git")
}

// CacheDir returns the build cache that the tasks on a checkout share.
func CacheDir(home, checkout string) string {
	return filepath.Join(home, "caches", nameKey(checkout))
}

// nameKey stands for any name where one of a file or a ref is needed.
func nameKey(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:8])
}

// Fetch brings the base into the project's mirror, with its submodules and what it keeps in
// Git LFS. It never falls back on what an earlier fetch left: work on a stale base could be green for nothing.
func (w *Worktree) Fetch(ctx context.Context, start Start) (Base, error) {
	m := w.manager
	unlock, err := m.lockMirror(ctx, w.mirror)
	if err != nil {
		return Base{}, err
	}
	defer unlock()

	var base Base
	if start.Commit == "" || start.ForPullRequest {
		if base.Branch, err = m.findBranch(ctx, w.mirror, start); err != nil {
			return Base{}, err
		}
	}
	from, source := start.origin(), "refs/heads/"+base.Branch
	if start.Commit != "" {
		from, source = remote{address: start.Checkout.Path}, start.Commit
	}
	var options []string
	if from.address == start.Checkout.Path && start.Checkout.partial {
		options = []string{"--depth=1", "--no-tags"}
	}
	ref, err := w.fetchIntoMirror(ctx, from, source, options...)
	if err != nil {
		return Base{}, err
	}
	ids, err := m.git(ctx, invocation{options: []string{"--git-dir", w.mirror}, args: []string{"rev-parse", ref, ref + "^{tree}"}})
	if err != nil {
		return Base{}, err
	}
	base.Commit, base.Tree, _ = strings.Cut(ids, "\n")
	return unfolder{Manager: m, mirror: w.mirror, start: start}.unfoldBase(ctx, base)
}

// fetchIntoMirror fetches a commit, or a branch by its full name, and returns a ref that names it
// until the caller lets go of the mirror. Refs are used again, since git reads them all in every
// fetch. They only spare transfers: the mirror keeps an object whether or not one leads to it.
func (w *Worktree) fetchIntoMirror(ctx context.Context, from remote, source string, options ...string) (ref string, err error) {
	ref = "refs/fetched/commit"
	if strings.HasPrefix(source, "refs/") {
		ref = "refs/fetched/" + nameKey(source)
	}
	return ref, w.manager.fetch(ctx, w.mirror, from, options, "+"+source+":"+ref)
}

func (m *Manager) fetch(ctx context.Context, mirror string, from remote, options []string, refspecs ...string) error {
	always := []string{"fetch", "--progress", "--no-recurse-submodules", "--no-write-fetch-head", "--update-shallow"}
	_, err := m.atRemote(ctx, mirror, from, slices.Concat(always, options, []string{"--", from.address}, refspecs)...)
	return err
}

// lockMirror makes sure that the mirror exists, and holds it against other processes.
func (m *Manager) lockMirror(ctx context.Context, mirror string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(mirror), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(mirror + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, errors.Join(context.Cause(ctx), err)
	}
	unlock = func() { _ = lock.Close() } // closing releases it, whatever else goes wrong
	if err = errors.Join(initGitDir(mirror, true), removeStaleLocks(mirror)); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// removeStaleLocks removes what a killed fetch may have left. The caller holds the mirror.
func removeStaleLocks(mirror string) error {
	err := os.RemoveAll(filepath.Join(mirror, "shallow.lock"))
	return errors.Join(err, filepath.WalkDir(filepath.Join(mirror, "refs"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".lock") {
			return err
		}
		return os.Remove(path) //nolint:gosec // Only OpenSwarm writes here.
	}))
}

// findBranch returns the base branch, having seen that the remote has it.
func (m *Manager) findBranch(ctx context.Context, mirror string, start Start) (string, error) {
	checkout := start.Checkout
	// The checkout's own branch stands in where the remote names no default, and
	// is the natural target of a pull request that starts from it.
	wanted := start.Branch
	if wanted == "" {
		var err error
		if wanted, err = m.inCheckout(ctx, checkout.Path, "branch", "--show-current"); err != nil {
			return "", refusal(ctx, err, "cannot read the repository at %s", checkout.Path)
		}
	}
	listing, err := m.atRemote(ctx, mirror, start.origin(), "ls-remote", "--symref", "--", checkout.fetchURL, "HEAD", "refs/heads/"+wanted)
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
		return "", &RefusedError{Reason: fmt.Sprintf("the base branch %q does not exist; push it, or correct the project's baseBranch", wanted)}
	case remoteDefault == "" && checkout.Origin == nil:
		return "", &RefusedError{Reason: checkout.Path + " has no origin and is on no branch with commits; check one out, or set the project's baseBranch"}
	case remoteDefault == "":
		return "", &RefusedError{Reason: "the repository has no default branch; push one, or set the project's baseBranch"}
	}
	return remoteDefault, nil
}

// initGitDir makes dir an empty git directory, unless it already is one. It
// writes what gitrepository-layout(5) requires: unlike `git init`, that costs
// no process, and a kill halfway leaves no lock behind.
func initGitDir(dir string, bare bool) error {
	head := filepath.Join(dir, "HEAD")
	if info, err := os.Stat(head); err == nil && info.Size() > 0 {
		return nil
	}
	for _, sub := range []string{"objects/info", "refs/heads", "refs/tags", "info"} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o700); err != nil {
			return err
		}
	}
	// Snapshots must reach the disk before the database names them.
	settings := fmt.Sprintf("[core]\n\trepositoryformatversion = 0\n\tbare = %t\n\tfsync = loose-object\n\tfsyncMethod = batch\n", bare)
	settings += "[lfs]\n\tstorage = lfs\n"      // whatever the user's global config says
	settings += "[gc]\n\tpruneExpire = never\n" // no ref leads to snapshots or old bases, should somebody run `git gc`
	if err := os.WriteFile(filepath.Join(dir, "config"), []byte(settings), 0o600); err != nil {
		return err
	}
	return os.WriteFile(head, []byte("ref: refs/heads/"+workBranch+"\n"), 0o600)
}
