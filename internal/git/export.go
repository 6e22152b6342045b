package git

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
func (r *Runner) Export(ctx context.Context, address, ref, dir string) (commit string, err error) {
	for _, step := range []Command{
		{Args: []string{"init", "--quiet", "--template="}},
		{
			Args:       []string{"fetch", "--progress", "--depth=1", "--no-tags", "--", address, cmp.Or(ref, "HEAD")},
			UserConfig: true, Silence: exportSilence,
		},
		{Args: []string{"checkout", "--quiet", "--detach", "FETCH_HEAD"}},
		{Args: []string{"rev-parse", "HEAD"}},
	} {
		step.Dir = dir
		commit, err = r.Run(ctx, step)
		if err != nil {
			return "", err
		}
	}
	return commit, nil
}

// CommitOf returns the commit at which the checkout with the root dir is, or "" if it is none.
func (r *Runner) CommitOf(ctx context.Context, dir string) string {
	if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
		return ""
	}
	commit, err := r.Run(ctx, Command{Dir: dir, Args: []string{"rev-parse", "--verify", "HEAD"}})
	if err != nil {
		return ""
	}
	return commit
}
