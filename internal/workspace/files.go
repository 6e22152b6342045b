package workspace

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/safefs"
)

// withFiles opens the worktree's folder for the length of a call.
func (w *Worktree) withFiles(use func(safefs.Dir) error) error {
	err := safefs.With(w.taskDir, w.Dir, use)
	if errors.Is(err, safefs.ErrReplaced) {
		return &git.RefusedError{
			Reason: "the worktree " + w.Dir + " has been deleted or replaced; " +
				"once nothing is there, resuming brings back its last stored files",
		}
	}
	return err
}

// scan lists the worktree's folder, and makes it fit for git to read. It must precede any git
// command on files that an agent or a project's command has written.
func (w *Worktree) scan() (found safefs.Contents, err error) {
	err = w.withFiles(func(f safefs.Dir) (err error) {
		found, err = f.Scan()
		return err
	})
	w.removedBlockers = append(w.removedBlockers, found.Blockers...)
	return found, err
}

// place calls build to make a file or folder where no agent can reach, and then moves the result to name.
func (w *Worktree) place(name string, build func(at string) error) error {
	staged := filepath.Join(w.gitDir, "staged")
	if err := safefs.RemoveAll(staged); err != nil {
		return err
	}
	if err := build(staged); err != nil {
		return err
	}
	return w.withFiles(func(f safefs.Dir) error { return f.MoveIn(staged, name) })
}

// placeFile puts a file with the given content at name, by way of [Worktree.place].
func (w *Worktree) placeFile(name string, content []byte) error {
	return w.place(name, func(at string) error { return os.WriteFile(at, content, 0o600) })
}

// writeFiles writes files below dir, by their paths from there, and makes the folders that they need.
func writeFiles(dir string, contents map[string]string) error {
	for name, content := range contents {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}
