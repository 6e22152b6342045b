package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// neverCommitted are caches that running a project's tests leaves behind, which
// small projects often do not ignore.
const neverCommitted = "node_modules/\n__pycache__/\n.pytest_cache/\n"

// verbatim turns off every conversion that .gitattributes can ask for. The bytes
// that are tested are then those that are published, and a file that nobody has
// touched never shows as changed. Our git knows no filter, so that attribute can
// stay, to tell which files belong in Git LFS.
const verbatim = "* -text -ident -working-tree-encoding\n"

// Worktree is a task's own checkout. Only the node that drives the task may
// change it.
type Worktree struct {
	// Dir holds the files, and a .git that is the agents' to play with.
	Dir string

	manager *Manager
	taskDir string
	mirror  string
	// gitDir is ours. It borrows the mirror's objects and holds the snapshots.
	gitDir string
	// indexed is the tree in our index, or empty if that is not known.
	indexed  string
	compared comparison
	// lastKept is the last snapshot that was noted for parcels, and packed the manifest of the last parcel.
	lastKept string
	packed   []byte
	// shown has the ids of the commits that were made for the agents.
	shown map[Commit]string
}

// TaskDir returns the folder for all that belongs to a task.
func TaskDir(home, taskID string) string { return filepath.Join(home, "tasks", taskID) }

// TasksIn returns the ids of the tasks that have a folder.
func TasksIn(home string) (ids []string) {
	entries, _ := os.ReadDir(TaskDir(home, "")) // without the folder there are none
	for _, entry := range entries {
		ids = append(ids, entry.Name())
	}
	return ids
}

// Worktree returns the worktree of a task on the given checkout. It need not exist yet.
func (m *Manager) Worktree(taskID, checkout string) *Worktree {
	dir := TaskDir(m.home, taskID)
	return &Worktree{
		Dir: filepath.Join(dir, "work"), manager: m, taskDir: dir,
		mirror: m.mirrorDir(checkout), gitDir: filepath.Join(dir, "git"), shown: map[Commit]string{},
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
	if err := errors.Join(RemoveAll(w.Dir), RemoveAll(w.gitDir), os.MkdirAll(w.Dir, 0o700), initGitDir(w.gitDir, true)); err != nil {
		return err
	}
	if err := errors.Join(os.WriteFile(w.excludeFile(), []byte(neverCommitted+checkout.ignores), 0o600), writeNote(w.gitDir, identityNote, checkout.Identity)); err != nil {
		return err
	}
	if err := w.changeKept(func(known *kept) { *known = kept{Merges: known.Merges} }); err != nil {
		return err
	}
	return w.moveBase(ctx, base)
}

// Exists reports whether the worktree's snapshots are still there.
func (w *Worktree) Exists() bool {
	_, err := os.Stat(w.gitDir)
	return err == nil
}

// BorrowedDirs lists the folders outside the worktree that git inside it must be
// able to read. They exist once it does, and also hold the submodules and what is in Git LFS.
func (w *Worktree) BorrowedDirs() []string {
	return []string{filepath.Join(w.mirror, "objects")}
}

// Mirror returns the git directory that has the objects of every base.
func (w *Worktree) Mirror() string { return w.mirror }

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
	if err := w.withFiles(func(f files) error { return f.remove(".git/index.lock") }); err != nil {
		return err
	}
	return w.settleScratch(ctx)
}

// recreateFiles leaves an empty folder, and a scratch note that fills it. Without
// the note, a kill would leave what looks like a change that deletes files.
func (w *Worktree) recreateFiles(ctx context.Context) error {
	if !w.Exists() {
		return &RefusedError{Reason: "the task's folder " + w.taskDir + " has been deleted; cancel the task and add it again"}
	}
	note, noteErr := readNote[scratch](w.gitDir, scratchNote)
	base, baseErr := readNote[Base](w.gitDir, baseNote)
	err := errors.Join(noteErr, baseErr)
	if err == nil && note.Tree == "" {
		note.Tree, err = w.manager.git(ctx, invocation{options: []string{"--git-dir", w.gitDir}, args: []string{"write-tree"}})
	}
	if err != nil {
		return err
	}
	note.Base = cmp.Or(note.Base, &base)
	err = errors.Join(writeNote(w.gitDir, scratchNote, note), w.changeLeftovers(func(known *leftovers) error {
		*known = leftovers{Copied: known.Copied}
		return nil
	}))
	if err != nil {
		return err
	}
	return os.Mkdir(w.Dir, 0o700)
}

// moveBase leaves the files as those of base, so that the agents' index holds it
// and they see just their own changes.
func (w *Worktree) moveBase(ctx context.Context, base Base) error {
	if err := errors.Join(w.borrowObjects(w.gitDir, w.gitDir), os.WriteFile(w.attributesFile(), []byte(verbatim), 0o600)); err != nil {
		return err
	}
	if err := w.checkOut(ctx, base.Tree); err != nil {
		return err
	}
	if err := writeNote(w.gitDir, baseNote, base); err != nil {
		return err
	}
	return w.resetAgentRepository(ctx)
}

// borrowObjects has the git directory dir read the mirror's objects, once it is at the path home.
func (w *Worktree) borrowObjects(dir, home string) error {
	// A relative path keeps working when the data directory is moved.
	objects, err := filepath.Rel(filepath.Join(home, "objects"), filepath.Join(w.mirror, "objects"))
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "objects", "info", "alternates"), []byte(objects+"\n"), 0o600); err != nil {
		return err
	}
	if err := copyFile(filepath.Join(w.mirror, "shallow"), filepath.Join(dir, "shallow")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (w *Worktree) attributesFile() string { return filepath.Join(w.gitDir, "info", "attributes") }
func (w *Worktree) excludeFile() string    { return filepath.Join(w.gitDir, "info", "exclude") }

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
