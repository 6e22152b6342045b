package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// The notes that a worktree keeps in our git directory.
const (
	scratchNote    = "scratch.json"
	leftoversNote  = "leftovers.json"
	baseNote       = "base.json"
	identityNote   = "identity.json"
	signaturesNote = "signatures.json"
)

// lfsBlobsNote, in a mirror, has git's name for each object that came from Git LFS.
const lfsBlobsNote = "lfs-blobs.json"

// writeNote replaces a note in one step.
func writeNote[Note any](dir, name string, note Note) error {
	content, err := json.Marshal(note)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// readNote returns the zero value for a note that does not exist.
func readNote[Note any](dir, name string) (note Note, err error) {
	path := filepath.Join(dir, name)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return note, nil
	}
	if err = errors.Join(err, json.Unmarshal(content, &note)); err != nil {
		return note, fmt.Errorf("read %s: %w", path, err)
	}
	return note, nil
}
