package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// workBranch is the branch that an agent finds checked out.
const workBranch = "swarm-work"

// neverCommitted are caches that running a project's tests leaves behind, which
// small projects often do not ignore.
const neverCommitted = "node_modules/\n__pycache__/\n.pytest_cache/\n"

// verbatim turns off every conversion that .gitattributes can ask for. The bytes
// that are tested are then those that are published, and a file that nobody has
// touched never shows as changed.
const verbatim = "* -text -ident -filter -working-tree-encoding\n"

// Worktree is a task's own checkout. Only the node that drives the task may
// change it.
type Worktree struct {
	// Dir holds the files, and a .git that is the agents' to play with.
	Dir string

	manager *Manager
	name    string
	mirror  string
	// gitDir is ours. It borrows the mirror's objects and holds the snapshots.
	gitDir string
	// indexed is the tree in our index, or empty if that is not known.
	indexed string
}

// TaskDir returns the folder for all that belongs to a task.
func TaskDir(home, taskID string) string { return filepath.Join(home, "tasks", taskID) }

// Worktree returns the worktree of a task on the given checkout. It need not exist yet.
func (m *Manager) Worktree(taskID, checkout string) *Worktree {
	dir := TaskDir(m.home, taskID)
	return &Worktree{
		Dir: filepath.Join(dir, "work"), manager: m, name: taskID,
		mirror: m.mirrorDir(checkout), gitDir: filepath.Join(dir, "git"),
	}
}

func (w *Worktree) invocation(args ...string) invocation {
	return invocation{dir: w.Dir, options: []string{"--git-dir", w.gitDir, "--work-tree", w.Dir}, args: args}
}

func (w *Worktree) git(ctx context.Context, args ...string) (string, error) {
	return w.manager.git(ctx, w.invocation(args...))
}

// Create checks base out, in place of anything that an interrupted Create left.
func (w *Worktree) Create(ctx context.Context, base Base, checkout Checkout) error {
	if err := errors.Join(os.RemoveAll(w.Dir), os.RemoveAll(w.gitDir), os.MkdirAll(w.Dir, 0o700)); err != nil {
		return err
	}
	if err := w.borrowObjects(w.gitDir, true); err != nil {
		return err
	}
	if err := os.WriteFile(w.excludeFile(), []byte(neverCommitted+checkout.ignores), 0o600); err != nil {
		return err
	}
	if err := w.checkOut(ctx, base.Tree); err != nil {
		return err
	}
	return w.resetAgentRepository(base)
}

// Exists reports whether the worktree's snapshots are still there.
func (w *Worktree) Exists() bool {
	_, err := os.Stat(w.gitDir)
	return err == nil
}

// BorrowedDirs lists the folders outside the worktree that git inside it must be
// able to read. They exist once it does.
func (w *Worktree) BorrowedDirs() []string {
	return []string{filepath.Join(w.mirror, "objects")}
}

// Recover undoes what a killed process may have left half done. Call it before
// anything else on a worktree that exists.
func (w *Worktree) Recover(ctx context.Context) error {
	for _, lock := range []string{filepath.Join(w.gitDir, "index.lock"), filepath.Join(w.Dir, ".git", "index.lock")} {
		_ = os.Remove(lock) // there is usually none, and git names one that stays
	}
	if _, err := os.Stat(w.Dir); errors.Is(err, fs.ErrNotExist) {
		// An empty folder would be taken for a change that deletes every file.
		if err := w.recreateFiles(ctx); err != nil {
			return err
		}
	}
	return w.settleScratch(ctx)
}

func (w *Worktree) recreateFiles(ctx context.Context) error {
	if !w.Exists() {
		return &RefusedError{Reason: "the task's folder " + filepath.Dir(w.Dir) + " has been deleted; cancel the task and add it again"}
	}
	if err := os.MkdirAll(w.Dir, 0o700); err != nil {
		return err
	}
	_, err := w.git(ctx, "checkout-index", "--all", "--force", "--index")
	return err
}

// Rebase moves the worktree's changes onto a new base, and returns the base that
// it is then on. That stays the old one if they conflict, or git is older than 2.38.
//
// from is the base that the caller has stored, which is out of date if it was
// killed after an earlier Rebase.
func (w *Worktree) Rebase(ctx context.Context, from, onto Base) (Base, error) {
	moved, err := readNote[Base](w, baseNote)
	if from = cmp.Or(moved, from); err != nil || from.Commit == onto.Commit {
		return onto, err
	}
	merged, err := w.merge(ctx, from, onto)
	if merged == "" {
		from.Branch = onto.Branch
		return from, err
	}
	if err := writeNote(w, scratchNote, scratch{Tree: merged, Base: &onto}); err != nil {
		return from, err
	}
	return onto, w.settleScratch(ctx)
}

// merge returns the tree with the worktree's changes on the new base, or "" if git cannot make it.
func (w *Worktree) merge(ctx context.Context, from, onto Base) (string, error) {
	tree, err := w.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	if err := w.borrowObjects(w.gitDir, true); err != nil {
		return "", err
	}
	// Making both sides children of the old base merges just the work, even if the branch was rewritten.
	var sides []string
	for _, side := range []string{onto.Tree, tree} {
		commit, err := w.commit(ctx, Commit{Tree: side, Parent: from.Commit, Message: "merge"}, Checkout{Identity: Identity{Name: "-", Email: "-"}})
		if err != nil {
			return "", err
		}
		sides = append(sides, commit)
	}
	merged, err := w.git(ctx, "merge-tree", "--write-tree", sides[0], sides[1])
	if _, failed := errors.AsType[*gitError](err); failed {
		return "", nil
	}
	return merged, err
}

// moveBase leaves the files as those of base, so that the agents' index holds it
// and they see just their own changes.
func (w *Worktree) moveBase(ctx context.Context, base Base) error {
	if err := w.checkOut(ctx, base.Tree); err != nil {
		return err
	}
	return errors.Join(w.resetAgentRepository(base), writeNote(w, baseNote, base))
}

// borrowObjects makes dir a git directory that reads the mirror's objects.
func (w *Worktree) borrowObjects(dir string, bare bool) error {
	if err := initGitDir(dir, bare); err != nil {
		return err
	}
	// A relative path keeps working when the data directory is moved.
	objects, err := filepath.Rel(filepath.Join(dir, "objects"), filepath.Join(w.mirror, "objects"))
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "objects", "info", "alternates"), []byte(objects+"\n"), 0o600); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "info", "attributes"), []byte(verbatim), 0o600); err != nil {
		return err
	}
	if err := copyFile(filepath.Join(w.mirror, "shallow"), filepath.Join(dir, "shallow")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// resetAgentRepository gives the agents a new .git at base, which must be in our index.
func (w *Worktree) resetAgentRepository(base Base) error {
	dir := filepath.Join(w.Dir, ".git")
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := w.borrowObjects(dir, false); err != nil {
		return err
	}
	// Builds often derive a version from tags. Without them a worktree still works,
	// and a fetch for another task may be changing them.
	_ = os.CopyFS(filepath.Join(dir, "refs", "tags"), os.DirFS(filepath.Join(w.mirror, "refs", "tags")))
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "refs", "heads", workBranch), []byte(base.Commit+"\n"), 0o600),
		appendFile(filepath.Join(dir, "config"), "[user]\n\tname = OpenSwarm agent\n\temail = agent@localhost\n[commit]\n\tgpgSign = false\n"),
		copyFile(filepath.Join(w.gitDir, "index"), filepath.Join(dir, "index")),
		copyFile(w.excludeFile(), filepath.Join(dir, "info", "exclude")),
	)
}

func (w *Worktree) excludeFile() string { return filepath.Join(w.gitDir, "info", "exclude") }

func copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o600)
}

func appendFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
