package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// WorkBranch is the branch that an agent finds checked out.
const WorkBranch = "swarm-work"

// InitDir makes dir an empty git directory, unless it already is one. It
// writes what gitrepository-layout(5) requires: unlike `git init`, that costs
// no process, and a kill halfway leaves no lock behind.
func InitDir(dir string, bare bool) error {
	head := filepath.Join(dir, "HEAD")
	if info, err := os.Stat(head); err == nil && info.Size() > 0 {
		return nil
	}
	for _, sub := range []string{"objects/info", "refs/heads", "refs/tags", "info"} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o700); err != nil {
			return err
		}
	}
	// Snapshots must reach the disk before the database names them.
	settings := fmt.Sprintf("[core]\n\trepositoryformatversion = 0\n\tbare = %t\n\tfsync = "+
		"loose-object\n\tfsyncMethod = batch\n", bare)
	settings += "[lfs]\n\tstorage = lfs\n"      // whatever the user's global config says
	settings += "[gc]\n\tpruneExpire = never\n" // no ref leads to snapshots or old bases, should somebody run `git gc`
	if err := os.WriteFile(filepath.Join(dir, "config"), []byte(settings), 0o600); err != nil {
		return err
	}
	return os.WriteFile(head, []byte("ref: refs/heads/"+WorkBranch+"\n"), 0o600)
}

// InEmptyDir calls use with a temporary, empty git directory.
func InEmptyDir(use func(gitDir string) error) error {
	gitDir, err := os.MkdirTemp("", "openswarm-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(gitDir)
	if err := InitDir(gitDir, true); err != nil {
		return err
	}
	return use(gitDir)
}

// Version returns the version of git, such as 2.39.5.
func (r *Runner) Version(ctx context.Context) (string, error) {
	output, err := r.Run(ctx, Command{Args: []string{"version"}})
	version, _, _ := strings.Cut(strings.TrimPrefix(output, "git version "), " ")
	return version, err
}
