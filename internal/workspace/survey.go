package workspace

import (
	"context"
	"os"
	"strings"
)

// Version returns that of git, such as 2.39.5.
func (m *Manager) Version(ctx context.Context) (string, error) {
	output, err := m.git(ctx, invocation{args: []string{"version"}})
	version, _, _ := strings.Cut(strings.TrimPrefix(output, "git version "), " ")
	return version, err
}

// HeadFiles returns the files that the checkout at path has committed in its root.
func (m *Manager) HeadFiles(ctx context.Context, path string) (*RootFiles, error) {
	gitDir, tree, err := m.HeadTree(ctx, path)
	return &RootFiles{manager: m, gitDir: gitDir, tree: tree}, err
}

// BaseBranch returns the branch that a run would start from, having seen that it is there. It fetches nothing.
func (m *Manager) BaseBranch(ctx context.Context, start Start) (branch string, err error) {
	err = inEmptyGitDir(func(gitDir string) error {
		branch, err = m.findBranch(ctx, gitDir, start)
		return err
	})
	return branch, err
}

// CheckPush returns an error unless the checkout's origin would let us push. It sends nothing.
func (m *Manager) CheckPush(ctx context.Context, checkout Checkout, token string) error {
	return inEmptyGitDir(func(gitDir string) error {
		to := checkout.origin(checkout.pushURL, token)
		_, err := m.atRemote(ctx, gitDir, to, "push", "--dry-run", "--no-signed", "--", to.address, "refs/heads/swarm/*:refs/heads/swarm/*")
		return err
	})
}

func inEmptyGitDir(use func(gitDir string) error) error {
	gitDir, err := os.MkdirTemp("", "openswarm-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(gitDir)
	if err := initGitDir(gitDir, true); err != nil {
		return err
	}
	return use(gitDir)
}
