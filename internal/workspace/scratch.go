package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// The notes that a worktree keeps in our git directory.
const (
	scratchNote   = "scratch.json"
	leftoversNote = "leftovers.json"
	baseNote      = "base.json"
)

// scratch says what the worktree must be brought to. It is on disk for as long
// as the files are not the task's work, so that a crash loses nothing.
type scratch struct {
	Tree         string `json:"tree"`
	KeepNewFiles bool   `json:"keepNewFiles,omitempty"`
	// Aside lists the ignored files that were moved out of the way.
	Aside []string `json:"aside,omitempty"`
	// Base, if set, becomes the worktree's.
	Base *Base `json:"base,omitempty"`
}

// ScratchOptions are the options of [Worktree.Scratch].
type ScratchOptions struct {
	// Tree, if set, is what the worktree holds during the call. Ignored files are
	// then out of sight too, but for installed dependencies: they would not be
	// published, so no check may pass because of them.
	Tree string
	// KeepNewFiles leaves new files in place, and out of snapshots until an agent changes them.
	KeepNewFiles bool
}

// Scratch calls use and then undoes its changes to the files that git does not
// ignore. If the process dies or ctx ends first, [Worktree.Recover] undoes them.
// use is told which ignored files are out of sight.
func (w *Worktree) Scratch(ctx context.Context, opts ScratchOptions, use func(hidden []string)) (err error) {
	note := scratch{KeepNewFiles: opts.KeepNewFiles}
	if note.Tree, err = w.Snapshot(ctx); err != nil {
		return err
	}
	if opts.Tree != "" {
		if note.Aside, err = w.strayFiles(ctx); err != nil {
			return err
		}
	}
	if err := writeNote(w, scratchNote, note); err != nil {
		return err
	}
	if err := w.setAside(note.Aside); err != nil {
		return err
	}
	if opts.Tree != "" && opts.Tree != note.Tree {
		if err := w.Restore(ctx, opts.Tree); err != nil {
			return err
		}
	}
	use(note.Aside)
	return w.settleScratch(ctx)
}

// settleScratch carries out the scratch note, if there is one. It is safe to repeat.
func (w *Worktree) settleScratch(ctx context.Context) error {
	note, err := readNote[scratch](w, scratchNote)
	if err != nil || note.Tree == "" {
		return err
	}
	if err := w.noteLeftovers(ctx, note.KeepNewFiles); err != nil {
		return err
	}
	if note.Base != nil {
		if err := w.moveBase(ctx, *note.Base); err != nil {
			return err
		}
	}
	if err := w.Restore(ctx, note.Tree); err != nil {
		return err
	}
	if err := w.putBack(note.Aside); err != nil {
		return err
	}
	return os.Remove(filepath.Join(w.gitDir, scratchNote))
}

func (w *Worktree) asidePath(i int) string { return filepath.Join(w.gitDir, fmt.Sprint("aside-", i)) }

func (w *Worktree) setAside(paths []string) error {
	for i, path := range paths {
		if err := os.Rename(filepath.Join(w.Dir, path), w.asidePath(i)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (w *Worktree) putBack(paths []string) error {
	for i, path := range paths {
		if _, err := os.Lstat(w.asidePath(i)); err != nil {
			continue // it was never moved, or is back already
		}
		home := filepath.Join(w.Dir, path)
		if err := errors.Join(os.RemoveAll(home), os.MkdirAll(filepath.Dir(home), 0o700), os.Rename(w.asidePath(i), home)); err != nil {
			return err
		}
	}
	return nil
}

// writeNote replaces a note in one step.
func writeNote[Note any](w *Worktree, name string, note Note) error {
	content, err := json.Marshal(note)
	if err != nil {
		return err
	}
	path := filepath.Join(w.gitDir, name)
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// readNote returns the zero value for a note that does not exist.
func readNote[Note any](w *Worktree, name string) (note Note, err error) {
	path := filepath.Join(w.gitDir, name)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return note, nil
	}
	if err = errors.Join(err, json.Unmarshal(content, &note)); err != nil {
		return note, fmt.Errorf("read %s: %w", path, err)
	}
	return note, nil
}
