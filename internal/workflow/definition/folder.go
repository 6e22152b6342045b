package definition

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxFilesBytes bounds the personas and skills of a workflow together.
const maxFilesBytes = 16 << 20

// sources are where a workflow's files come from. outside is the path of what
// is not in the workflow's own folder.
type sources interface {
	file(source string) (file File, outside string, err error)
	// skill returns a skill's files, or none if the skill is not found.
	skill(name string) (files []File, outside string, err error)
}

// Folder is a workflow on disk.
type Folder struct {
	// Dir holds its workflow.yml, or is that file.
	Dir string
	// Repository, if set, is a clone around Dir, outside which no source may be.
	Repository string
	// UserHome has the .openclaw with the user's skills.
	UserHome string
	// Adapters are the adapters that the workflow's agents may name.
	Adapters []string
}

// Load reads the workflow and its files. If the workflow cannot be used, the error is an [*Error].
func (f Folder) Load() (Loaded, error) {
	if filepath.Base(f.Dir) == FileName {
		f.Dir = filepath.Dir(f.Dir)
	}
	shown := filepath.Join(f.Dir, FileName)
	if f.Repository != "" {
		shown = strings.TrimPrefix(shown, f.Repository+"/")
		f.Repository, _ = resolve(f.Repository) // if it is gone, so is Dir
	}
	path, err := resolve(filepath.Join(f.Dir, FileName))
	if err != nil {
		return Loaded{}, problem(shown, "there is no such file; name a folder that has a %s, under exactly that name",
			FileName)
	}
	f.Dir, err = resolve(f.Dir)
	if err != nil || !f.permits(path) {
		return Loaded{}, problem(shown, "it is a link that leads out of the repository")
	}
	file, err := openRegular(path)
	if err != nil {
		return Loaded{}, problem(shown, "%v", err)
	}
	defer file.Close()
	return read(shown, file, f, f.Adapters)
}

// resolve returns an absolute path without links, so that none can lead past a check.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func within(dir, path string) bool { return strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/") }

// permits keeps a stranger's workflow inside its repository, and out of the clone's own settings.
func (f Folder) permits(path string) bool {
	return f.Repository == "" || (within(f.Repository, path) && !within(filepath.Join(f.Repository, ".git"), path))
}

// inSibling reports whether path is in a folder beside the workflow's.
// Hidden folders do not count, since a workflow in the user's home has ~/.ssh beside it.
func (f Folder) inSibling(path string) bool {
	below, beside := strings.CutPrefix(path, strings.TrimSuffix(filepath.Dir(f.Dir), "/")+"/")
	return beside && strings.Contains(below, "/") && !strings.Contains("/"+below, "/.")
}

func (f Folder) file(source string) (file File, outside string, err error) {
	named := source
	if !filepath.IsAbs(source) {
		named = filepath.Join(f.Dir, source)
	}
	path, err := resolve(named)
	if ours, ok := sharedPersona(source); ok && (err != nil || !f.permits(path)) {
		return ours, "", nil //nolint:nilerr // Ours stands in for a shared persona that is not there.
	}
	switch {
	case !f.permits(named) || (err == nil && !f.permits(path)):
		return file, "", fmt.Errorf("%s is outside the repository; a workflow from git may only use that "+
			"repository's files",
			source)
	case err != nil:
		return file, "", fmt.Errorf("there is no file %s; paths start from the workflow's folder", source)
	case within(f.Dir, path):
	case f.inSibling(path), strings.EqualFold(filepath.Ext(path), ".md"):
		outside = strings.TrimPrefix(path, f.Repository+"/")
		if f.Repository == "" {
			outside = path
		}
	default:
		return file, "", fmt.Errorf(
			"%s is outside the workflow's folder and those beside it, where only Markdown files may be; copy it in",
			path)
	}
	file, err = readFile(path)
	return file, outside, err
}

// openRegular does not wait on a named pipe, nor read a device.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	return os.Open(path)
}

// readFile reads a file, up to one byte more than a workflow has room for.
func readFile(path string) (File, error) {
	file, err := openRegular(path)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	content, readErr := io.ReadAll(io.LimitReader(file, maxFilesBytes+1))
	info, statErr := file.Stat()
	return File{Content: content, Executable: statErr == nil && info.Mode()&0o100 != 0}, errors.Join(readErr, statErr)
}

func (f Folder) skill(name string) (files []File, outside string, err error) {
	if own, err := resolve(filepath.Join(f.Dir, skillsFolder, name)); err == nil {
		if !f.permits(own) || (!within(f.Dir, own) && !f.inSibling(own)) {
			return nil, "", fmt.Errorf("%s/%s is a link that leads out of the workflow's folder and those beside "+
				"it; copy it in",
				skillsFolder, name)
		}
		files, err := readFolder(own)
		return files, "", err
	}
	for _, place := range []string{".openclaw/workspace/skills", ".openclaw/skills"} {
		if users, err := resolve(filepath.Join(f.UserHome, place, name)); err == nil && f.UserHome != "" {
			files, err := readFolder(users)
			return files, users, err
		}
	}
	return nil, "", nil
}

// readFolder leaves out what is installed or hidden. It stops once it has more than a workflow has room for.
func readFolder(dir string) (files []File, err error) {
	size := 0
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == dir:
			return err
		case size > maxFilesBytes || len(files) > maxEntries:
			return fs.SkipAll
		case strings.HasPrefix(entry.Name(), ".") ||
			slices.Contains([]string{"node_modules", "__pycache__"}, entry.Name()):
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		case entry.IsDir():
			return nil
		}
		if target, err := resolve(path); err != nil || !within(dir, target) {
			return fmt.Errorf("%s is a link that leads out of its skill; copy the file in", path)
		}
		file, err := readFile(path)
		file.Path, size = strings.TrimPrefix(path, dir+"/"), size+len(file.Content)
		files = append(files, file)
		return err
	})
	return files, err
}

// Find returns the folder of the repository's workflow that has the given name or path.
// If name is empty, the repository must have only one workflow.
func Find(repository, name string) (string, error) {
	var dirs []string
	for _, place := range []string{".", "*", "workflows/*"} {
		files, _ := fs.Glob(os.DirFS(repository), path.Join(place, FileName)) // the patterns are sound
		for _, file := range files {
			dirs = append(dirs, path.Dir(file))
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
		return name != "" && dir != name && path.Base(dir) != name
	})
	switch {
	case len(chosen) == 1:
		return filepath.Join(repository, chosen[0]), nil
	case len(chosen) == 0 && strings.Contains(name, "/") && filepath.IsLocal(name):
		return filepath.Join(repository, name), nil
	case len(dirs) == 0:
		return "", fmt.Errorf(
			"the repository has no %s at its top, a folder down or under workflows/; "+
				"end the address with #PATH/TO/FOLDER",
			FileName)
	}
	return "", fmt.Errorf("end the address with # and one of the repository's workflows: %s", strings.Join(dirs, ", "))
}
