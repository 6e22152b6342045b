package safefs

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Contents are what is in a worktree's folder, apart from any .git.
type Contents struct {
	// Files has every entry that is not a folder: links, pipes and sockets too.
	Files []string
	// EmptyFolders hold no entry, and ShutFolders could not be listed.
	EmptyFolders, ShutFolders []string
	// Blockers are the entries on which git would have hung, and which the scan has removed.
	Blockers []string
}

// HasAttributes reports whether there is a .gitattributes file at any depth.
func (c Contents) HasAttributes() bool {
	return slices.ContainsFunc(c.Files, func(name string) bool { return path.Base(name) == ".gitattributes" })
}

// Scan lists the folder, and makes it fit for git to read. It opens folders that have been shut, whose
// files git would pass over in silence, and removes pipes on which git would wait for ever.
func (f Dir) Scan() (found Contents, err error) {
	err = f.scanFolder(".", &found)
	return found, err
}

func (f Dir) scanFolder(dir string, found *Contents) error {
	// No name on this path is a link, and listing by path is several times as fast as through f.
	onDisk := filepath.Join(f.parent.Name(), f.name, dir)
	if info, err := os.Lstat(onDisk); err == nil && info.Mode()&0o700 != 0o700 {
		_ = f.Chmod(dir, info.Mode()|0o700) // another user's folder stays as it is
	}
	entries, err := os.ReadDir(onDisk)
	if err != nil {
		found.ShutFolders = append(found.ShutFolders, dir)
	} else if len(entries) == 0 && !strings.Contains(dir+"/", "/.git/") {
		found.EmptyFolders = append(found.EmptyFolders, dir)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case name == ".git":
		case entry.IsDir():
			if err := f.scanFolder(name, found); err != nil {
				return err
			}
		case blocksGit(name, entry.Type()):
			if err := f.Delete(name); err != nil {
				return err
			}
			found.Blockers = append(found.Blockers, name)
		case !strings.Contains(name+"/", "/.git/"):
			found.Files = append(found.Files, name)
		}
	}
	return nil
}

// blocksGit reports whether git could wait for ever on an entry. It opens these names
// in every folder, and follows a link named .git to any pipe behind it.
func blocksGit(name string, kind fs.FileMode) bool {
	switch base := path.Base(name); {
	case base == ".gitignore", base == ".gitattributes":
		return kind == fs.ModeNamedPipe
	case base == ".git", strings.HasSuffix(name, "/.git/commondir"):
		return kind == fs.ModeNamedPipe || kind == fs.ModeSymlink
	}
	return kind == fs.ModeNamedPipe && strings.Contains(name, "/.git/")
}
