package workspace

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/workspace/note"
)

// LooseFile is in the worktree's top folder for an agent, and never in a snapshot.
type LooseFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// PutLoose puts files in place, and returns their names. It passes over a name that the
// base has, and keeps a file that a call which was cut short has left.
func (w *Worktree) PutLoose(ctx context.Context, loose []LooseFile) (names []string, err error) {
	known, err := note.Read[leftovers](w.gitDir, leftoversNote)
	if err != nil {
		return nil, err
	}
	for _, file := range loose {
		if !slices.Contains(known.Loose, file.Name) {
			if tracked, err := w.git.Run(ctx, w.command("ls-files").WithPaths([]string{file.Name})); err != nil {
				return nil, err
			} else if tracked != "" {
				continue
			}
			known.Loose = append(known.Loose, file.Name)
			if err := note.Write(w.gitDir, leftoversNote, known); err != nil {
				return nil, err
			}
		}
		names = append(names, file.Name)
		if w.withFiles(func(f safefs.Dir) error { _, err := f.Lstat(file.Name); return err }) != nil {
			if err := w.placeFile(file.Name, []byte(file.Text)); err != nil {
				return names, err
			}
		}
	}
	return names, nil
}

// TakeLoose removes files that were put in place, and returns up to limit bytes from the end of each.
func (w *Worktree) TakeLoose(names []string, limit int64) (loose []LooseFile, err error) {
	err = w.withFiles(func(f safefs.Dir) error {
		for _, name := range names {
			if text, ok := f.ReadTail(name, limit); ok {
				loose = append(loose, LooseFile{Name: name, Text: text})
			}
			if err := f.Delete(name); err != nil {
				return err
			}
		}
		return nil
	})
	return loose, err
}
