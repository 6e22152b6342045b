package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/internal/workspace/note"
)

// neverCommitted are caches that running a project's tests leaves behind, which
// small projects often do not ignore.
const neverCommitted = "node_modules/\n__pycache__/\n.pytest_cache/\n"

// Worktree is a task's own checkout. Only the node that drives the task may
// change it.
type Worktree struct {
	// Dir holds the files, and a .git that is the agents' to play with.
	Dir string

	git     *git.Runner
	mirror  *mirror.Mirror
	taskDir string
	// salvageDir is where unpublished work is saved. A clean checkout has none.
	salvageDir string
	// gitDir is ours. It borrows the mirror's objects and holds the snapshots.
	gitDir string
	// objectsDir is where the snapshots are. A clean checkout shares its worktree's.
	objectsDir string
	// overrides are the attributes that override every .gitattributes.
	overrides string
	// removedBlockers are the entries that a scan has removed, until [Worktree.LeftOut] reports them.
	removedBlockers []string
	// indexed is the tree in our index, or empty if that is not known.
	indexed    string
	compared   comparison
	guardCache guardCache
	// lastNoted is the last snapshot that was noted for bundles, and packed the manifest of the last bundle.
	lastNoted string
	packed    []byte
	// agentCommits has the ids of the commits that were made for the agents.
	agentCommits map[git.Commit]string
}

func (w *Worktree) command(args ...string) git.Command {
	return git.Command{Dir: w.Dir, Options: []string{"--git-dir", w.gitDir, "--work-tree", w.Dir}, Args: args}
}

func (w *Worktree) run(ctx context.Context, args ...string) (string, error) {
	return w.git.Run(ctx, w.command(args...))
}

// Create checks base out, in place of anything that an interrupted Create left.
func (w *Worktree) Create(ctx context.Context, base mirror.Base, checkout git.Checkout) error {
	if err := safefs.RemoveAll(w.Dir); err != nil {
		return err
	}
	if err := safefs.RemoveAll(w.gitDir); err != nil {
		return err
	}
	if err := os.MkdirAll(w.Dir, 0o700); err != nil {
		return err
	}
	if err := git.InitDir(w.gitDir, true); err != nil {
		return err
	}
	if err := os.WriteFile(w.excludeFile(), []byte(neverCommitted+checkout.Ignores), 0o600); err != nil {
		return err
	}
	if err := note.Write(w.gitDir, identityNote, checkout.Identity); err != nil {
		return err
	}
	if err := note.Write(w.gitDir, mirrorNote, w.mirror.ID()); err != nil {
		return err
	}
	if err := w.updateCreated(func(known *created) { *known = created{Merges: known.Merges} }); err != nil {
		return err
	}
	return w.moveBase(ctx, base)
}

// Exists reports whether the worktree's snapshots are still there.
func (w *Worktree) Exists() bool {
	_, err := os.Stat(w.gitDir)
	return err == nil
}

// BorrowedDirs lists the folders outside the worktree that git inside it must be able to read.
// They exist once the worktree does, and also hold the submodules and what is in Git LFS.
func (w *Worktree) BorrowedDirs() []string {
	return []string{filepath.Join(w.mirror.Dir, "objects")}
}

// PrivateDir returns the folder, beside the files, for all else that processes on them may write.
func (w *Worktree) PrivateDir() string { return filepath.Join(w.taskDir, "private") }

// Mirror returns the repository that has the objects of every base.
func (w *Worktree) Mirror() *mirror.Mirror { return w.mirror }

// Fetch brings a base into the worktree's mirror, as [mirror.Mirror.Fetch] does.
func (w *Worktree) Fetch(ctx context.Context, start mirror.Start) (mirror.Base, error) {
	return w.mirror.Fetch(ctx, start)
}

// Recover undoes what a killed process may have left half done. Call it before
// anything else on a worktree that exists.
func (w *Worktree) Recover(ctx context.Context) error {
	if err := os.RemoveAll(filepath.Join(w.gitDir, "index.lock")); err != nil {
		return err
	}
	if !w.HasFiles() {
		if err := w.recreateFiles(ctx); err != nil {
			return err
		}
	}
	if err := w.withFiles(func(f safefs.Dir) error { return f.Delete(".git/index.lock") }); err != nil {
		return err
	}
	return w.settleScratch(ctx)
}

// recreateFiles leaves an empty folder, and a scratch note that fills it. Without
// the note, a kill would leave what looks like a change that deletes files.
func (w *Worktree) recreateFiles(ctx context.Context) error {
	if !w.Exists() {
		return &git.RefusedError{
			Reason: "the task's folder " + w.taskDir + " has been deleted; cancel the task and add it again",
		}
	}
	pending, noteErr := note.Read[scratch](w.gitDir, scratchNote)
	base, baseErr := note.Read[mirror.Base](w.gitDir, baseNote)
	err := errors.Join(noteErr, baseErr)
	if err == nil && pending.Tree == "" {
		pending.Tree, err = w.git.Run(ctx, git.Command{
			Options: []string{"--git-dir", w.gitDir}, Args: []string{"write-tree"},
		})
	}
	if err != nil {
		return err
	}
	pending.Base = cmp.Or(pending.Base, &base)
	if err := note.Write(w.gitDir, scratchNote, pending); err != nil {
		return err
	}
	err = w.changeLeftovers(func(known *leftovers) error {
		*known = leftovers{Copied: known.Copied, setupState: setupState{TornDown: known.TornDown}}
		return nil
	})
	if err != nil {
		return err
	}
	return os.Mkdir(w.Dir, 0o700)
}

// moveBase checks base out, so that the agents' index holds the base and the agents see just their own changes.
func (w *Worktree) moveBase(ctx context.Context, base mirror.Base) error {
	if err := w.mirror.LendObjects(w.gitDir, w.gitDir); err != nil {
		return err
	}
	// A new base may bring new dependencies, so it needs its own setup.
	if w.setupState().SetUp {
		if err := w.NoteSetupBegun(); err != nil {
			return err
		}
	}
	if _, err := w.scan(); err != nil {
		return err
	}
	if err := w.checkOutOn(ctx, base, base.Tree); err != nil {
		return err
	}
	return w.resetAgentRepository(ctx)
}

// checkOutOn records base as the worktree's base, and checks tree out.
func (w *Worktree) checkOutOn(ctx context.Context, base mirror.Base, tree string) error {
	if err := note.Write(w.gitDir, baseNote, base); err != nil {
		return err
	}
	if err := w.writeAttributes(ctx, tree); err != nil {
		return err
	}
	return w.checkOut(ctx, tree)
}

func (w *Worktree) attributesFile() string { return filepath.Join(w.gitDir, "info", "attributes") }
func (w *Worktree) excludeFile() string    { return filepath.Join(w.gitDir, "info", "exclude") }

// currentLayout returns the worktree's base and its layout.
func (w *Worktree) currentLayout() (mirror.Base, mirror.Layout, error) {
	base, err := note.Read[mirror.Base](w.gitDir, baseNote)
	if err != nil {
		return mirror.Base{}, mirror.Layout{}, err
	}
	shape, err := w.mirror.Layout(base)
	return base, shape, err
}

// Submodules returns the paths of the base's own submodules. No change there can be published.
func (w *Worktree) Submodules() (paths []string, err error) {
	_, shape, err := w.currentLayout()
	for _, s := range shape.Submodules {
		paths = append(paths, s.Path)
	}
	return paths, err
}
