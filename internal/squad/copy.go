package squad

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/userfile"
)

// fileMode lets any shell script run, as SWAT does: marketplaces rely on it.
func fileMode(name string, executable bool) fs.FileMode {
	if executable || path.Ext(name) == ".sh" {
		return 0o755
	}
	return 0o644
}

// CopyTo copies c to target, a skill without its hooks. Its main file arrives in plain UTF-8, which every runtime
// reads.
func (c Component) CopyTo(into *os.Root, target string) error {
	main := path.Base(c.part.mainFile())
	text, err := readTextFile(c.files, main, maxDocumentBytes)
	if err != nil {
		return err
	}
	if err := copyTree(into, target, c.files, ".", func(name string) bool {
		return name == main || (name == hooksFolder && main == skillFile)
	}); err != nil {
		return err
	}
	if err := into.WriteFile(path.Join(target, main), text, fileMode(main, false)); err != nil {
		return err
	}
	return mendScripts(into, target)
}

// mendScripts lets each script in dir run, however it was saved. A hook that fails tells nobody.
func mendScripts(root *os.Root, dir string) error {
	return editFiles(root, dir, func(name string, content []byte) error {
		script, isScript := userfile.AsScript(name, content)
		if !isScript {
			return nil
		}
		if err := root.WriteFile(name, script, 0); err != nil {
			return err
		}
		return root.Chmod(name, fileMode(name, true))
	})
}

// editFiles calls edit with the content of each regular file below dir.
func editFiles(root *os.Root, dir string, edit func(name string, content []byte) error) error {
	return fs.WalkDir(root.FS(), dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := root.ReadFile(name)
		if err != nil {
			return err
		}
		return edit(name, content)
	})
}

// copyTree copies the file or folder at source to target, over what is there. A link
// below source is copied as a link. skip, if set, gets each path from source down.
func copyTree(into *os.Root, target string, from fs.FS, source string, skip func(name string) bool) error {
	if err := into.MkdirAll(path.Dir(target), 0o700); err != nil {
		return err
	}
	return fs.WalkDir(from, source, func(name string, entry fs.DirEntry, walkErr error) error {
		below, err := filepath.Rel(source, name)
		if err := errors.Join(walkErr, err); err != nil {
			return err
		}
		skipped, to := entry.Name() == ".git" || (skip != nil && below != "." && skip(below)), path.Join(target, below)
		switch {
		case skipped && entry.IsDir():
			return fs.SkipDir
		case skipped:
			return nil
		}
		if err := makeWay(into, to, entry); err != nil {
			return err
		}
		switch {
		case entry.IsDir():
			return into.MkdirAll(to, 0o700)
		case entry.Type().IsRegular():
			return copyFile(into, to, from, name)
		case entry.Type() == fs.ModeSymlink:
			link, err := fs.ReadLink(from, name)
			if err != nil {
				return err
			}
			return into.Symlink(link, to)
		}
		return nil
	})
}

// makeWay removes what is at name, unless both that and the entry which is to go there are folders.
func makeWay(root *os.Root, name string, entry fs.DirEntry) error {
	if there, err := root.Lstat(name); err == nil && (!there.IsDir() || !entry.IsDir()) {
		return root.RemoveAll(name)
	}
	return nil
}

func copyFile(into *os.Root, target string, from fs.FS, source string) error {
	original, err := from.Open(source)
	if err != nil {
		return err
	}
	defer original.Close()
	info, err := original.Stat()
	if err != nil {
		return err
	}
	copied, err := into.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode(source, info.Mode()&0o100 != 0))
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, original)
	return errors.Join(err, copied.Close())
}
