package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"
)

// exportSilence ends a fetch that is stuck, while someone waits for its answer.
const exportSilence = time.Minute

// Export puts the files that a repository has at ref, or at its HEAD, into the empty
// folder dir, and returns the commit. Nothing of the repository's runs.
func (m *Manager) Export(ctx context.Context, address, ref, dir string) (commit string, err error) {
	for _, step := range []invocation{
		{args: []string{"init", "--quiet", "--template="}},
		{args: []string{"fetch", "--progress", "--depth=1", "--no-tags", "--", address, cmp.Or(ref, "HEAD")}, userConfig: true, silence: exportSilence},
		{args: []string{"checkout", "--quiet", "--detach", "FETCH_HEAD"}},
		{args: []string{"rev-parse", "HEAD"}},
	} {
		step.dir = dir
		if commit, err = m.git(ctx, step); err != nil {
			return "", err
		}
	}
	return commit, nil
}

// CommitOf returns the commit at which the checkout with the root dir is, or "" if it is none.
func (m *Manager) CommitOf(ctx context.Context, dir string) string {
	if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
		return ""
	}
	commit, err := m.git(ctx, invocation{dir: dir, args: []string{"rev-parse", "--verify", "HEAD"}})
	if err != nil {
		return ""
	}
	return commit
}
