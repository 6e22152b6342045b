package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// files is a worktree's folder, as our own code reads and writes it. Agents
// plant what they like there, so no path through it follows a link out.
type files struct {
	*os.Root
	// task holds both the folder and our git directory, for moves between the two.
	task *os.Root
	dir  string
}

// withFiles opens the worktree's folder for the length of a call.
func (w *Worktree) withFiles(use func(files) error) error {
	task, err := os.OpenRoot(w.taskDir)
	if err != nil {
		return err
	}
	defer task.Close()
	f := files{task: task}
	if f.dir, err = filepath.Rel(w.taskDir, w.Dir); err != nil {
		return err
	}
	if info, err := task.Lstat(f.dir); err != nil || !info.IsDir() || beyondLink(task, f.dir) {
		return &RefusedError{Reason: "the worktree " + w.Dir + " has been deleted or replaced; once nothing is there, resuming brings back its last stored files"}
	}
	if f.Root, err = task.OpenRoot(f.dir); err != nil {
		return err
	}
	defer f.Close()
	return use(f)
}

// beyondLink reports whether one of the folders above name is a link.
func beyondLink(root *os.Root, name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return true
		}
	}
	return false
}

// isFolder reports whether name is a folder that is reached through no link.
func (f files) isFolder(name string) bool {
	info, err := f.Lstat(name)
	return err == nil && info.IsDir() && !beyondLink(f.Root, name)
}

// makeFolder makes dir and all above it real folders, in place of any file or link.
func (f files) makeFolder(dir string) error {
	if dir == "." || f.isFolder(dir) {
		return nil
	}
	if err := f.makeFolder(path.Dir(dir)); err != nil {
		return err
	}
	return errors.Join(f.remove(dir), f.Mkdir(dir, 0o700))
}

// remove removes name with all in it. What lies beyond a link is not the worktree's, and stays.
func (f files) remove(name string) error {
	if !f.isFolder(path.Dir(name)) {
		return nil
	}
	err := removeIn(f.Root, name)
	if errors.Is(err, fs.ErrPermission) && f.Chmod(path.Dir(name), 0o700) == nil {
		return removeIn(f.Root, name)
	}
	return err
}

// removeWithFolders also removes the folders that it leaves empty, as git does.
func (f files) removeWithFolders(name string) error {
	err := f.remove(name)
	for dir := path.Dir(name); dir != "." && f.isFolder(dir) && f.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return err
}

// moveIn puts what is at the path from, in the task's folder, in place of name.
// All that we write goes in this way, so it never goes through a link or into a pipe.
func (f files) moveIn(from, name string) error {
	from, err := filepath.Rel(f.task.Name(), from)
	if err != nil {
		return err
	}
	if err := errors.Join(f.makeFolder(path.Dir(name)), f.remove(name)); err != nil {
		return err
	}
	return f.task.Rename(from, path.Join(f.dir, name))
}

// moveOut moves name, if it is there, to the path to in the task's folder.
func (f files) moveOut(name, to string) error {
	to, err := filepath.Rel(f.task.Name(), to)
	if err != nil || beyondLink(f.Root, name) {
		return err
	}
	if err := f.task.Rename(path.Join(f.dir, name), to); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// place has build make a file or folder where no agent can reach, and moves that to name.
func (w *Worktree) place(name string, build func(at string) error) error {
	staged := filepath.Join(w.gitDir, "staged")
	if err := RemoveAll(staged); err != nil {
		return err
	}
	if err := build(staged); err != nil {
		return err
	}
	return w.withFiles(func(f files) error { return f.moveIn(staged, name) })
}
