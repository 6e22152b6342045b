package git

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/recipe"
)

// EmptyTree is known to git in every repository.
const EmptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// OnObjects is a command that reads only stored objects. Having no worktree and no
// index, it is blind to a .gitattributes that would hide a change as binary.
func OnObjects(gitDir string, args ...string) Command {
	return OnIndex(gitDir, filepath.Join(gitDir, "no-index"), args...)
}

// OnIndex is a command on stored objects and the index at the given path.
func OnIndex(gitDir, index string, args ...string) Command {
	return Command{
		Options: []string{"--git-dir", gitDir}, Args: args, Dir: gitDir, Env: []string{"GIT_INDEX_FILE=" + index},
	}
}

// HasBlob reports whether an entry exists and has content, which a submodule has not.
func HasBlob(file guard.File) bool { return file.Path != "" && file.Kind != guard.Submodule }

// ListTree returns the entries that are wanted, from any depth of a tree.
func (r *Runner) ListTree(
	ctx context.Context, gitDir, tree string, wanted func(guard.File) bool,
) ([]guard.File, error) {
	listing, err := r.Run(ctx, OnObjects(gitDir, "ls-tree", "-r", "-z", tree))
	return parseListing(listing, wanted), err
}

// FilesIn returns the regular files that lie directly in the given folders of a tree. They are read under ctx.
func (r *Runner) FilesIn(ctx context.Context, gitDir, tree string, folders ...string) (recipe.Tree, error) {
	list := OnObjects(gitDir, "ls-tree", "-z", tree, "--")
	for _, folder := range folders {
		list.Args = append(list.Args, folder+"/")
	}
	listing, err := r.Run(ctx, list)
	isFile := func(entry guard.File) bool { return entry.Kind != folderKind && IsRegular(entry) }
	return r.RecipeTree(ctx, gitDir, parseListing(listing, isFile)), err
}

// folderKind is the mode of a folder, which only a listing that is not recursive has.
const folderKind guard.Kind = "040000"

func parseListing(listing string, wanted func(guard.File) bool) []guard.File {
	var entries []guard.File
	for _, line := range SplitNUL(listing) {
		about, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about)
		if entry := (guard.File{Path: name, Kind: guard.Kind(fields[0]), ID: fields[len(fields)-1]}); wanted(entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// IsRegular reports whether an entry is a file, and neither a link nor a submodule.
func IsRegular(file guard.File) bool { return HasBlob(file) && file.Kind != guard.Link }

// IsAttributes reports whether an entry is a .gitattributes file.
func IsAttributes(file guard.File) bool { return path.Base(file.Path) == ".gitattributes" }

// LoadTree reads a tree into a spare index, and returns the index's path. Callers must take turns for each gitDir.
func (r *Runner) LoadTree(ctx context.Context, gitDir, tree string) (index string, err error) {
	index = filepath.Join(gitDir, "spare-index")
	if err := os.RemoveAll(index); err != nil {
		return "", err
	}
	if err := os.RemoveAll(index + ".lock"); err != nil {
		return "", err
	}
	_, err = r.Run(ctx, OnIndex(gitDir, index, "read-tree", tree))
	return index, err
}

// EditTree returns a tree like the given one, without the entries in remove and then with those in put.
func (r *Runner) EditTree(ctx context.Context, gitDir, tree string, remove, put []guard.File) (string, error) {
	index, err := r.LoadTree(ctx, gitDir, tree)
	if err != nil {
		return "", err
	}
	var edits strings.Builder
	for _, file := range remove {
		fmt.Fprintf(&edits, "0 %s\t%s\x00", file.ID, file.Path)
	}
	for _, file := range put {
		fmt.Fprintf(&edits, "%s %s\t%s\x00", file.Kind, file.ID, file.Path)
	}
	update := OnIndex(gitDir, index, "update-index", "-z", "--index-info")
	update.Stdin = edits.String()
	if _, err := r.Run(ctx, update); err != nil {
		return "", err
	}
	return r.Run(ctx, OnIndex(gitDir, index, "write-tree"))
}

// StoreObject returns git's name for content, which is of the given type.
func (r *Runner) StoreObject(ctx context.Context, gitDir, objectType, content string) (string, error) {
	in := OnObjects(gitDir, "hash-object", "-w", "--literally", "-t", objectType, "--stdin")
	in.Stdin = content
	return r.Run(ctx, in)
}

// Sides lists the files that changes take away, and those that they bring.
func Sides(changes []guard.Change) (before, after []guard.File) {
	for _, change := range changes {
		before, after = append(before, change.Old), append(after, change.New)
	}
	isAbsent := func(file guard.File) bool { return file.Path == "" }
	return slices.DeleteFunc(before, isAbsent), slices.DeleteFunc(after, isAbsent)
}

// DiffTrees lists the entries that differ between two trees, without their size or content.
func (r *Runner) DiffTrees(ctx context.Context, gitDir, from, to string) ([]guard.Change, error) {
	listing, err := r.Run(ctx,
		OnObjects(gitDir, "diff-tree", "-r", "-z", "--find-renames", "--ignore-submodules=none", from, to))
	if err != nil {
		return nil, err
	}
	var changes []guard.Change
	for fields := SplitNUL(listing); len(fields) > 0; fields = fields[2:] {
		var change guard.Change
		var status string
		before, after := &change.Old, &change.New
		if _, err := fmt.Sscanf(fields[0], ":%s %s %s %s %s", &before.Kind, &after.Kind, &before.ID, &after.ID,
			&status); err != nil {
			return nil, fmt.Errorf("read git's list of changes: %w", err)
		}
		before.Path, after.Path = fields[1], fields[1]
		switch status[0] {
		case 'A':
			*before = guard.File{}
		case 'D':
			*after = guard.File{}
		case 'R':
			after.Path, fields = fields[2], fields[1:]
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// RecipeTree returns the entries as a tree whose files are read on demand, under ctx.
func (r *Runner) RecipeTree(ctx context.Context, gitDir string, entries []guard.File) recipe.Tree {
	ids := map[string]string{}
	for _, entry := range entries {
		if HasBlob(entry) {
			ids[entry.Path] = entry.ID
		}
	}
	return recipe.Tree{Paths: slices.Sorted(maps.Keys(ids)), Read: func(path string) ([]byte, error) {
		if ids[path] == "" {
			return nil, fs.ErrNotExist
		}
		var content bytes.Buffer
		show := OnObjects(gitDir, "cat-file", "blob", ids[path])
		show.Stdout = &content
		_, err := r.Run(ctx, show)
		return content.Bytes(), err
	}}
}
