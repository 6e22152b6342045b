// Package note keeps small JSON files that are replaced in one step, so that a kill leaves none half written.
package note

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Read returns the content of a note, or the zero value if it does not exist.
func Read[Note any](dir, name string) (note Note, err error) {
	path := filepath.Join(dir, name)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return note, nil
	}
	if err == nil {
		err = json.Unmarshal(content, &note)
	}
	if err != nil {
		return note, fmt.Errorf("read %s: %w", path, err)
	}
	return note, nil
}

// Write replaces a note in one step.
func Write[Note any](dir, name string, note Note) error {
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
