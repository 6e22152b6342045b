package squad

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

func isShellScript(name string) bool { return path.Ext(name) == ".sh" }

// fileMode lets any shell script run, as SWAT does: marketplaces rely on it.
func fileMode(name string, executable bool) fs.FileMode {
	if executable || isShellScript(name) {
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

// CopyHooksTo adds c's hooks for a runtime to the folder target. Its declarations arrive in
// plain UTF-8, and one of the same name that is there already is moved aside.
func (c Component) CopyHooksTo(into *os.Root, target, runtime string) error {
	source := path.Join(hooksFolder, runtime)
	if _, err := fs.Stat(c.files, source); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	declarations, err := c.HookFiles(runtime)
	if err != nil {
		return err
	}
	isDeclaration := func(name string) bool {
		return slices.ContainsFunc(declarations, func(d HookFile) bool { return d.name == name })
	}
	if err := copyTree(into, target, c.files, source, isDeclaration); err != nil {
		return err
	}
	for _, declaration := range declarations {
		name := path.Join(target, declaration.name)
		aside := path.Join(target, "before-"+c.Name+"-"+declaration.name)
		if err := into.Rename(name, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := into.WriteFile(name, declaration.text, fileMode(name, false)); err != nil {
			return err
		}
	}
	return mendScripts(into, target)
}

// mendScripts takes the byte order mark and the CRLFs out of each shell script in dir that
// was saved on Windows. No shell can run it as it is, and a hook that fails tells nobody.
func mendScripts(root *os.Root, dir string) error {
	return fs.WalkDir(root.FS(), dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !isShellScript(name) {
			return err
		}
		script, err := root.ReadFile(name)
		if err != nil {
			return err
		}
		// The first line decides, since a script may carry an archive after its text.
		if first, _, _ := bytes.Cut(script, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
			script = bytes.ReplaceAll(script, []byte("\r\n"), []byte("\n"))
		}
		return root.WriteFile(name, bytes.TrimPrefix(script, []byte("\ufeff")), fileMode(name, true))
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
		case entry.IsDir():
			return into.MkdirAll(to, 0o700)
		case entry.Type().IsRegular():
			return copyFile(into, to, from, name)
		case entry.Type() == fs.ModeSymlink:
			link, err := fs.ReadLink(from, name)
			if err != nil {
				return err
			}
			if err := into.RemoveAll(to); err != nil {
				return err
			}
			return into.Symlink(link, to)
		}
		return nil
	})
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
