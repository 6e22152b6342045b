// Package harness has what the runtimes share: the site of a call, the keeping
// of a login, the reading of JSON Lines, and the failures that any program has.
package harness

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
)

// Site is where one call takes place.
type Site struct {
	// Run starts a process, in the sandbox if there is one. The sandbox lets it read
	// its own program, and replaces HOME, TMPDIR and the XDG variables in its Env.
	Run func(context.Context, proc.Spec) error
	// Secrets takes the secrets that a runtime finds in the user's files.
	// Run redacts them all, but cannot see a secret that a program prints in pieces.
	Secrets *redact.Secrets
	// Sandboxed says that Run confines the process, which then cannot see the user's home.
	Sandboxed bool
	// StateDir stands in for the folder that the program keeps in the user's home.
	// It belongs to one role of one task, and lasts as long as the worktree. The agent
	// can write there, so go through [Site.Put] or an [os.Root], which follow no link out.
	StateDir string

	// Env is the user's whole environment. Pass on only what [config.Env.ForChild] picks.
	Env config.Env
	// Pricing has the user's own prices, for the gateway.
	Pricing config.Pricing
	// TrustAgentConfig lets the repository's own hooks and MCP servers run.
	TrustAgentConfig bool
	// MCPServers are the MCP servers that the role lists, by name.
	MCPServers map[string]config.MCPServer
	// Copied are the user's files of which the project's copy gives the agent a copy.
	Copied []string
	// Opened are paths that the agent is meant to use, though they are outside the worktree or git ignores
	// them. They are only for one that has a shell, since a runtime may lift its file tools' bounds altogether.
	Opened []string
}

// Put writes a file of the state folder, in place of whatever an agent has left there.
func (s Site) Put(name string, content []byte) error {
	root, err := os.OpenRoot(s.StateDir)
	if err != nil {
		return err
	}
	defer root.Close()
	for dir := filepath.Dir(name); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			_ = root.Remove(dir) // if it stays, MkdirAll says so
		}
	}
	staged := name + ".new"
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	if err := root.RemoveAll(staged); err != nil {
		return err
	}
	if err := root.WriteFile(staged, content, 0o600); err != nil {
		return err
	}
	if root.Rename(staged, name) == nil {
		return nil
	}
	if err := root.RemoveAll(name); err != nil { // a folder was in the way
		return err
	}
	return root.Rename(staged, name)
}

// Files has the content of each file by its name in the state folder.
type Files map[string][]byte

// Reset is [Site.Clear], and then [Site.Put] for each file.
func (s Site) Reset(kept []string, files Files) error {
	if err := s.Clear(kept...); err != nil {
		return err
	}
	for name, content := range files {
		if err := s.Put(name, content); err != nil {
			return err
		}
	}
	return nil
}

// Clear empties the state folder of all but the files and folders that are kept, so
// that no setting, hook or rule which an agent left there applies to the next call.
// Each of kept is a [path.Match] pattern, and may lead into folders.
func (s Site) Clear(kept ...string) error {
	root, err := os.OpenRoot(s.StateDir)
	if err != nil {
		return err
	}
	defer root.Close()
	return clearFolder(root, ".", kept)
}

func clearFolder(root *os.Root, dir string, kept []string) error {
	entries, err := fs.ReadDir(root.FS(), dir)
	for _, entry := range entries {
		var keptBelow []string
		for _, pattern := range kept {
			first, rest, _ := strings.Cut(pattern, "/")
			if matches, _ := path.Match(first, entry.Name()); matches {
				keptBelow = append(keptBelow, rest)
			}
		}
		switch name := path.Join(dir, entry.Name()); {
		case slices.Contains(keptBelow, "") && entry.Type() != fs.ModeSymlink:
		case len(keptBelow) > 0 && entry.IsDir():
			err = errors.Join(err, clearFolder(root, name, keptBelow))
		default:
			err = errors.Join(err, root.RemoveAll(name))
		}
	}
	return err
}
