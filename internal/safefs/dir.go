// Package safefs reads and writes folders in which an agent may have planted links, pipes and unreadable files.
package safefs

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Dir is a worktree's folder, as our own code reads and writes it. Agents
// plant what they like there, so no path through it follows a link out.
type Dir struct {
	*os.Root
	// parent holds both the folder and our git directory, for moves between the two.
	parent *os.Root
	name   string
}

// ErrReplaced means that the folder has been deleted, or that something else is in its place.
var ErrReplaced = errors.New("the folder has been deleted or replaced")

// With opens the folder dir, which lies in the folder parent, for the length of a call.
func With(parent, dir string, use func(Dir) error) error {
	outer, err := os.OpenRoot(parent)
	if err != nil {
		return err
	}
	defer outer.Close()
	name, err := filepath.Rel(parent, dir)
	if err != nil {
		return err
	}
	if info, err := outer.Lstat(name); err != nil || !info.IsDir() || beyondLink(outer, name) {
		return ErrReplaced
	}
	root, err := outer.OpenRoot(name)
	if err != nil {
		return err
	}
	defer root.Close()
	return use(Dir{Root: root, parent: outer, name: name})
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

// Within reports whether name is outer, or is in that folder.
func Within(outer, name string) bool { return strings.HasPrefix(name+"/", outer+"/") }

// IsFolder reports whether name is a folder that is reached through no link.
func (f Dir) IsFolder(name string) bool {
	info, err := f.Lstat(name)
	return err == nil && info.IsDir() && !beyondLink(f.Root, name)
}

// MakeFolder makes dir and all above it real folders, in place of any file or link.
func (f Dir) MakeFolder(dir string) error {
	if dir == "." || f.IsFolder(dir) {
		return nil
	}
	if err := f.MakeFolder(path.Dir(dir)); err != nil {
		return err
	}
	if err := f.Delete(dir); err != nil {
		return err
	}
	return f.Mkdir(dir, 0o700)
}

// Delete removes name with all in it. What lies beyond a link is not the worktree's, and stays.
func (f Dir) Delete(name string) error {
	if !f.IsFolder(path.Dir(name)) {
		return nil
	}
	err := removeIn(f.Root, name)
	if errors.Is(err, fs.ErrPermission) && f.Chmod(path.Dir(name), 0o700) == nil {
		return removeIn(f.Root, name)
	}
	return err
}

// DeleteWithFolders is [Dir.Delete], and also removes the folders that this leaves empty, as git does.
func (f Dir) DeleteWithFolders(name string) error {
	err := f.Delete(name)
	for dir := path.Dir(name); dir != "." && f.IsFolder(dir) && f.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return err
}

// MoveIn puts what is at the path from, in the folder's parent, in place of name.
// All that we write goes in this way, so it never goes through a link or into a pipe.
func (f Dir) MoveIn(from, name string) error {
	from, err := filepath.Rel(f.parent.Name(), from)
	if err != nil {
		return err
	}
	if err := f.MakeFolder(path.Dir(name)); err != nil {
		return err
	}
	if err := f.Delete(name); err != nil {
		return err
	}
	return f.parent.Rename(from, path.Join(f.name, name))
}
