package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/guard"
)

// listTree returns the entries that are wanted, from any depth of a tree.
func (m *Manager) listTree(ctx context.Context, gitDir, tree string, wanted func(guard.File) bool) ([]guard.File, error) {
	listing, err := m.git(ctx, onObjects(gitDir, "ls-tree", "-r", "-z", tree))
	var entries []guard.File
	for _, line := range splitNUL(listing) {
		about, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about)
		if entry := (guard.File{Path: name, Kind: guard.Kind(fields[0]), ID: fields[len(fields)-1]}); wanted(entry) {
			entries = append(entries, entry)
		}
	}
	return entries, err
}

func isRegular(file guard.File) bool { return hasBlob(file) && file.Kind != guard.Link }

func isAttributes(file guard.File) bool { return path.Base(file.Path) == ".gitattributes" }

// loadTree reads a tree into a spare index, and returns its path. Only one caller at a time may use gitDir so.
func (m *Manager) loadTree(ctx context.Context, gitDir, tree string) (index string, err error) {
	index = filepath.Join(gitDir, "spare-index")
	if err := errors.Join(os.RemoveAll(index), os.RemoveAll(index+".lock")); err != nil {
		return "", err
	}
	_, err = m.git(ctx, onIndex(gitDir, index, "read-tree", tree))
	return index, err
}

// editTree returns a tree like the given one, without the entries in remove and then with those in put.
func (m *Manager) editTree(ctx context.Context, gitDir, tree string, remove, put []guard.File) (string, error) {
	index, err := m.loadTree(ctx, gitDir, tree)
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
	update := onIndex(gitDir, index, "update-index", "-z", "--index-info")
	update.stdin = edits.String()
	if _, err := m.git(ctx, update); err != nil {
		return "", err
	}
	return m.git(ctx, onIndex(gitDir, index, "write-tree"))
}

// storeObject returns git's name for content, which is of the given type.
func (m *Manager) storeObject(ctx context.Context, gitDir, objectType, content string) (string, error) {
	in := onObjects(gitDir, "hash-object", "-w", "--literally", "-t", objectType, "--stdin")
	in.stdin = content
	return m.git(ctx, in)
}

// readSettings returns the settings in a file of a commit, as [settingsEnv] takes them. The file need not exist.
func (m *Manager) readSettings(ctx context.Context, gitDir, commit, file string) ([]string, error) {
	if listed, err := m.git(ctx, onObjects(gitDir, "ls-tree", commit, "--", file)); err != nil || listed == "" {
		return nil, err
	}
	settings, err := m.git(ctx, onObjects(gitDir, "config", "-z", "--no-includes", "--list", "--blob", commit+":"+file))
	if err != nil {
		return nil, refusal(ctx, err, "cannot read %s; mend it, and commit that", file)
	}
	return slices.Clip(splitNUL(settings)), nil
}

// Graft returns the tree onto with the changes between two other trees: those to the chosen paths.
func (w *Worktree) Graft(ctx context.Context, onto, from, to string, chosen func(path string) bool) (string, error) {
	changes, err := w.listChanges(ctx, from, to)
	if err != nil {
		return "", err
	}
	before, after := sides(changes)
	passedOver := func(file guard.File) bool { return !chosen(file.Path) }
	return w.manager.editTree(ctx, w.gitDir, onto, slices.DeleteFunc(before, passedOver), slices.DeleteFunc(after, passedOver))
}

// sides lists the files that changes take away, and those that they bring.
func sides(changes []guard.Change) (before, after []guard.File) {
	for _, change := range changes {
		before, after = append(before, change.Old), append(after, change.New)
	}
	isAbsent := func(file guard.File) bool { return file.Path == "" }
	return slices.DeleteFunc(before, isAbsent), slices.DeleteFunc(after, isAbsent)
}
