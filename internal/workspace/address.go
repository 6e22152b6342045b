package workspace

import (
	"errors"
	"os"
	"path/filepath"
)

// isAddress reports whether a project's path is the URL of one without a checkout.
func isAddress(path string) bool { return path != "" && !isLocal(path) }

// standInFor returns an empty checkout whose origin is at address. In it, git
// goes by the user's own settings, as it would in a clone of theirs.
func (m *Manager) standInFor(address string) (string, error) {
	dir := filepath.Join(m.home, "origins", nameKey(address))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "new-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	gitDir := filepath.Join(draft, ".git")
	remote := "[remote \"origin\"]\n\turl = " + configValue(address) + "\n"
	if err := errors.Join(initGitDir(gitDir, false), appendFile(filepath.Join(gitDir, "config"), remote)); err != nil {
		return "", err
	}
	if err := os.Rename(draft, dir); !errors.Is(err, os.ErrExist) { // or another was quicker
		return dir, err
	}
	return dir, nil
}
