package squad

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// hookSet is the hooks that one squad or skill has for one runtime.
type hookSet struct {
	owner Component
	// files has the declarations, and the scripts and data that they use.
	files        fs.FS
	declarations []HookFile
}

// CopyHooksTo copies the kit's hooks for a runtime to the folder shared, and returns their declarations.
//
// All declarations name their scripts by a path in that one folder. So a squad or skill that would lose a file there
// to a later one gets a folder of its own beside it, and its declarations and scripts are pointed at that.
func (k Kit) CopyHooksTo(into *os.Root, shared, runtime string) ([]HookFile, error) {
	sets, err := k.hookSets(runtime)
	if err != nil || len(sets) == 0 {
		return nil, err
	}
	if err := layerHooks(into, shared, sets); err != nil {
		return nil, err
	}
	var all []HookFile
	for i, set := range sets {
		if slices.ContainsFunc(sets[i+1:], set.clashesWith) {
			set.declarations, err = set.relocate(into, shared, sets)
		}
		if err != nil {
			return nil, err
		}
		if err := set.declareIn(into, shared); err != nil {
			return nil, err
		}
		all = append(all, set.declarations...)
	}
	return all, nil
}

func (k Kit) hookSets(runtime string) ([]hookSet, error) {
	var sets []hookSet
	for _, c := range k.Components() {
		folder := path.Join(hooksFolder, runtime)
		if _, err := fs.Stat(c.files, folder); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		files, filesErr := fs.Sub(c.files, folder)
		declarations, declarationsErr := c.HookFiles(runtime)
		if err := errors.Join(filesErr, declarationsErr); err != nil {
			return nil, err
		}
		sets = append(sets, hookSet{owner: c, files: files, declarations: declarations})
	}
	return sets, nil
}

// layerHooks copies all but the declarations of each set to dir, over the files of the sets before it.
func layerHooks(into *os.Root, dir string, sets []hookSet) error {
	for _, set := range sets {
		if err := copyTree(into, dir, set.files, ".", set.isDeclaration); err != nil {
			return err
		}
	}
	return mendScripts(into, dir)
}

func (s hookSet) isDeclaration(name string) bool {
	return slices.ContainsFunc(s.declarations, func(d HookFile) bool { return d.name == name })
}

// clashesWith reports whether the other set has something in the place of one of this set's scripts or folders.
func (s hookSet) clashesWith(other hookSet) (clashes bool) {
	// The walk cannot fail on files that have just been copied.
	_ = fs.WalkDir(s.files, ".", func(name string, own fs.DirEntry, err error) error {
		if err != nil || s.isDeclaration(name) {
			return err
		}
		theirs, missing := fs.Lstat(other.files, name)
		if missing == nil && (!own.IsDir() || !theirs.IsDir()) {
			clashes = true
		}
		return nil
	})
	return clashes
}

// relocate gives the set a folder of its own, and returns its declarations for that folder.
// The folder also has the files of all other sets, and is as deep as the shared one, so relative paths still hold.
func (s hookSet) relocate(into *os.Root, shared string, all []hookSet) ([]HookFile, error) {
	suffix := "-" + strings.ReplaceAll(string(s.owner.part), "/", "-")
	own := shared + suffix
	if err := layerHooks(into, own, append(slices.Clone(all), s)); err != nil {
		return nil, err
	}
	// JSON may escape a slash.
	mention := regexp.MustCompile(`(` + strings.ReplaceAll(regexp.QuoteMeta(shared), "/", `\\?/`) + `)([^\w.-]|$)`)
	redirect := func(text []byte) []byte { return mention.ReplaceAll(text, []byte("${1}"+suffix+"${2}")) }
	err := editFiles(into, own, func(name string, content []byte) error {
		if bytes.ContainsRune(content, 0) { // a compiled program would break
			return nil
		}
		return into.WriteFile(name, redirect(content), 0)
	})
	if err != nil {
		return nil, err
	}
	var declarations []HookFile
	for _, declaration := range s.declarations {
		redirected, err := parseHookFile(declaration.name, redirect(declaration.text))
		if err != nil {
			return nil, err
		}
		declarations = append(declarations, redirected)
	}
	return declarations, nil
}

// declareIn writes the set's declarations to dir in plain UTF-8. One of the same name that is there is moved aside.
func (s hookSet) declareIn(into *os.Root, dir string) error {
	for _, declaration := range s.declarations {
		name := path.Join(dir, declaration.name)
		aside := path.Join(dir, "before-"+s.owner.Name+"-"+declaration.name)
		if err := into.Rename(name, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := into.WriteFile(name, declaration.text, fileMode(name, false)); err != nil {
			return err
		}
	}
	return nil
}
