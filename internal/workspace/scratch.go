package workspace

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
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
// use is told which ignored files are out of sight, but for those that nothing can miss.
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
	if err := writeNote(w.gitDir, scratchNote, note); err != nil {
		return err
	}
	if err := w.setAside(note.Aside); err != nil {
		return err
	}
	// Restore would remove the dependencies that only the work's own .gitignore hides.
	if opts.Tree != "" && opts.Tree != note.Tree {
		if err := w.checkOut(ctx, opts.Tree); err != nil {
			return err
		}
	}
	use(slices.DeleteFunc(slices.Clone(note.Aside), func(name string) bool { return path.Base(name) == bytecodeFolder }))
	if err := w.settleScratch(ctx); err != nil || !opts.KeepNewFiles {
		return err
	}
	return w.changeLeftovers(func(known *leftovers) error {
		known.SetUp = true
		return nil
	})
}

// settleScratch carries out the scratch note, if there is one. It is safe to repeat.
func (w *Worktree) settleScratch(ctx context.Context) error {
	note, err := readNote[scratch](w.gitDir, scratchNote)
	if err != nil || note.Tree == "" {
		return err
	}
	if note.KeepNewFiles {
		// What counts as new and as ignored goes by the files that stay, not by what setup made of them.
		if err := w.checkOut(ctx, note.Tree); err != nil {
			return err
		}
		if err := w.adoptNewFiles(ctx); err != nil {
			return err
		}
	}
	if err := w.refreshLeftovers(); err != nil {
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

func (w *Worktree) setAside(names []string) error {
	return w.withFiles(func(f files) error {
		for i, name := range names {
			if err := f.moveOut(path.Clean(name), w.asidePath(i)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *Worktree) putBack(names []string) error {
	return w.withFiles(func(f files) error {
		for i, name := range names {
			if _, err := os.Lstat(w.asidePath(i)); err != nil {
				continue // it was never moved, or is back already
			}
			if err := f.moveIn(w.asidePath(i), path.Clean(name)); err != nil {
				return err
			}
		}
		return nil
	})
}
