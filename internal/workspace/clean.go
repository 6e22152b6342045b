package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/internal/workspace/note"
	"github.com/openswarm/openswarm/pkg/flow"
)

// cleanPrefix begins the name of a clean checkout's folder, which is inside the task's folder. The rest of the name
// differs each time, so that no cache which goes by path can take one tree's result for another's.
const cleanPrefix = "clean-"

// CleanCheckout is a checkout of one tree, made from git's objects alone, for a gate to use once.
// It has the base's history and tags, the files of submodules and the content of Git LFS.
type CleanCheckout struct {
	*Worktree
}

// CloneForCommands returns a clean checkout that is like a fresh clone of a branch with tree as its last commit.
func (w *Worktree) CloneForCommands(ctx context.Context, tree string) (CleanCheckout, error) {
	clean, base, err := w.checkOutClean(ctx, tree, "")
	if err != nil {
		return clean, err
	}
	// A clone has none of the rules by which the user's own git ignores files.
	if err := os.WriteFile(clean.excludeFile(), nil, 0o600); err != nil {
		return clean, err
	}
	history := Branching{Origin: w.mirror.Dir}
	if tree != base.Tree {
		history.Commits = []flow.Commit{{Tree: tree, Subject: "The change"}}
	}
	_, err = clean.placeBranches(ctx, history)
	return clean, err
}

// CloneForAgent returns a clean checkout in which tree is an uncommitted change to the base, as in the worktree.
func (w *Worktree) CloneForAgent(ctx context.Context, tree string) (CleanCheckout, error) {
	clean, _, err := w.checkOutClean(ctx, tree, keepEncoding)
	if err != nil {
		return clean, err
	}
	return clean, clean.resetAgentRepository(ctx)
}

// checkOutClean makes all of a clean checkout but its .git. If it fails, [Worktree.CleanCheckouts] finds the remains.
func (w *Worktree) checkOutClean(ctx context.Context, tree, overrides string) (CleanCheckout, mirror.Base, error) {
	base, err := note.Read[mirror.Base](w.gitDir, baseNote)
	if err != nil {
		return CleanCheckout{}, base, err
	}
	dir, err := os.MkdirTemp(w.taskDir, cleanPrefix)
	if err != nil {
		return CleanCheckout{}, base, err
	}
	clean := w.cleanCheckoutIn(dir)
	clean.overrides = overrides
	if err := clean.initFrom(w); err != nil {
		return clean, base, err
	}
	return clean, base, clean.checkOutOn(ctx, base, tree)
}

func (w *Worktree) cleanCheckoutIn(dir string) CleanCheckout {
	return CleanCheckout{&Worktree{
		Dir: filepath.Join(dir, filepath.Base(w.Dir)), git: w.git, taskDir: dir,
		mirror: w.mirror, gitDir: filepath.Join(dir, "git"), objectsDir: w.objectsDir, agentCommits: w.agentCommits,
	}}
}

// initFrom makes the checkout's empty folder, and a git directory with the objects and settings of w.
func (c CleanCheckout) initFrom(w *Worktree) error {
	for _, dir := range []string{c.Dir, c.gitDir} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
	}
	objects, err := filepath.Rel(c.gitDir, w.objectsDir)
	if err != nil {
		return err
	}
	if err := os.Symlink(objects, filepath.Join(c.gitDir, "objects")); err != nil {
		return err
	}
	if err := git.InitDir(c.gitDir, true); err != nil {
		return err
	}
	if err := safefs.CopyFile(w.excludeFile(), c.excludeFile()); err != nil {
		return err
	}
	return safefs.CopyFile(filepath.Join(w.gitDir, identityNote), filepath.Join(c.gitDir, identityNote))
}

// CleanCheckouts returns the task's clean checkouts that have not been removed, as a crash or a cancel leaves them.
func (w *Worktree) CleanCheckouts() (left []CleanCheckout) {
	entries, _ := os.ReadDir(w.taskDir) // without the folder there are none
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), cleanPrefix) {
			left = append(left, w.cleanCheckoutIn(filepath.Join(w.taskDir, entry.Name())))
		}
	}
	return left
}

// RemoveUntracked removes the chosen files that the checkout's tree lacks, ignored ones too.
// Files that [Worktree.Copy] has brought in stay.
func (c CleanCheckout) RemoveUntracked(ctx context.Context, chosen func(path string) bool) error {
	all, err := c.scan()
	if err != nil {
		return err
	}
	listing, err := c.run(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	known, err := note.Read[leftovers](c.gitDir, leftoversNote)
	if err != nil {
		return err
	}
	tracked := git.SplitNUL(listing)
	return c.withFiles(func(f safefs.Dir) error {
		for _, name := range all.Files {
			if !chosen(name) || known.isCopy(name) || slices.Contains(tracked, name) {
				continue
			}
			if err := f.Delete(name); err != nil {
				return err
			}
		}
		return nil
	})
}

// AsInWorktree replaces the checkout's path in text with the worktree's path, which a Worker can open.
func (c CleanCheckout) AsInWorktree(text string) string {
	return strings.ReplaceAll(text, "/"+filepath.Base(c.taskDir)+"/", "/")
}

// Remove deletes the checkout, with all that processes have written beside it.
func (c CleanCheckout) Remove() error { return safefs.RemoveAll(c.taskDir) }
