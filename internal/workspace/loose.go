package workspace

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
)

// LooseFile is in the worktree's top folder for an agent, and never in a snapshot.
type LooseFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// PutLoose puts files in place, and returns their names. It passes over a name that the
// base has, and keeps a file that a call which was cut short has left.
func (w *Worktree) PutLoose(ctx context.Context, loose []LooseFile) (names []string, err error) {
	known, err := readNote[leftovers](w.gitDir, leftoversNote)
	if err != nil {
		return nil, err
	}
	for _, file := range loose {
		if !slices.Contains(known.Loose, file.Name) {
			if tracked, err := w.manager.git(ctx, w.invocation("ls-files").on([]string{file.Name})); err != nil {
				return nil, err
			} else if tracked != "" {
				continue
			}
			known.Loose = append(known.Loose, file.Name)
			if err := writeNote(w.gitDir, leftoversNote, known); err != nil {
				return nil, err
			}
		}
		names = append(names, file.Name)
		if w.withFiles(func(f files) error { _, err := f.Lstat(file.Name); return err }) != nil {
			err = errors.Join(err, w.place(file.Name, func(at string) error { return os.WriteFile(at, []byte(file.Text), 0o600) }))
		}
	}
	return names, err
}

// TakeLoose removes files that were put in place, and returns up to limit bytes from the end of each.
func (w *Worktree) TakeLoose(names []string, limit int64) (loose []LooseFile, err error) {
	err = w.withFiles(func(f files) (err error) {
		for _, name := range names {
			if text, ok := f.readEnd(name, limit); ok {
				loose = append(loose, LooseFile{Name: name, Text: text})
			}
			err = errors.Join(err, f.remove(name))
		}
		return err
	})
	return loose, err
}

func (f files) readEnd(name string, limit int64) (string, bool) {
	info, err := f.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := f.Open(name)
	if err != nil {
		return "", false
	}
	defer file.Close()
	content, err := io.ReadAll(io.NewSectionReader(file, max(info.Size()-limit, 0), limit))
	return string(content), err == nil
}
