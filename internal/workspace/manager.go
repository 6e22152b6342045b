// Package workspace keeps the worktree of each task: its files, their snapshots, and the .git that agents see.
//
// An agent can write anything in its worktree, the .git there included. So git
// only ever runs with a directory and an index of our own, kept beside it.
package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
)

// Manager keeps the mirrors and worktrees of one data directory.
type Manager struct {
	// Git runs the manager's git commands.
	Git  *git.Runner
	home string
}

// NewManager returns a manager whose git commands get the environment env.
func NewManager(home string, processes *proc.Runner, env []string) *Manager {
	return &Manager{Git: git.NewRunner(processes, env), home: home}
}

// isAddress reports whether a project's path is a URL, as it is for a project without a checkout.
func isAddress(path string) bool { return path != "" && !git.IsLocalAddress(path) }

// emptyCheckoutFor returns an empty checkout whose origin is at address. In it, git
// goes by the user's own settings, as it would in a clone of theirs.
func (m *Manager) emptyCheckoutFor(address string) (string, error) {
	dir := filepath.Join(m.home, "origins", mirror.NameKey(address))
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
	remote := "[remote \"origin\"]\n\turl = " + git.ConfigValue(address) + "\n"
	if err := git.InitDir(gitDir, false); err != nil {
		return "", err
	}
	if err := safefs.AppendFile(filepath.Join(gitDir, "config"), remote); err != nil {
		return "", err
	}
	if err := os.Rename(draft, dir); !errors.Is(err, os.ErrExist) { // or another caller was quicker
		return dir, err
	}
	return dir, nil
}

// Inspect reads the settings of the checkout at path, which may also be the address of a project without one.
func (m *Manager) Inspect(ctx context.Context, path string) (git.Checkout, error) {
	if !isAddress(path) {
		return m.Git.Inspect(ctx, path)
	}
	dir, err := m.emptyCheckoutFor(path)
	if err != nil {
		return git.Checkout{}, err
	}
	checkout, err := m.Git.Inspect(ctx, dir)
	checkout.AddressOnly = true
	return checkout, err
}

// BaseBranch returns the branch that a run would start from, having seen that it is there. It fetches nothing.
func (m *Manager) BaseBranch(ctx context.Context, start mirror.Start) (branch string, err error) {
	err = git.InEmptyDir(func(gitDir string) error {
		branch, err = mirror.FindBranch(ctx, m.Git, gitDir, start)
		return err
	})
	return branch, err
}

// ProjectFiles is [git.Runner.HeadFiles] for a project with a checkout. For a project that has only an address,
// it fetches the base branch, and returns that branch's files. An empty branch means the default branch.
func (m *Manager) ProjectFiles(ctx context.Context, path, branch, token string) (recipe.Tree, error) {
	if !isAddress(path) {
		return m.Git.HeadFiles(ctx, path)
	}
	checkout, err := m.Inspect(ctx, path)
	if err != nil {
		return recipe.Tree{}, err
	}
	project := m.Mirror(path)
	base, err := project.Fetch(ctx, mirror.Start{Checkout: checkout, Branch: branch, Token: token})
	if err != nil {
		return recipe.Tree{}, err
	}
	entries, err := m.Git.ListTree(ctx, project.Dir, base.Tree, git.HasBlob)
	return m.Git.RecipeTree(ctx, project.Dir, entries), err
}

// Mirror returns the mirror of a checkout. It need not exist yet.
func (m *Manager) Mirror(checkout string) *mirror.Mirror { return mirror.New(m.Git, m.home, checkout) }

// CacheDir returns the build cache that the tasks on a checkout share.
func CacheDir(home, checkout string) string {
	return filepath.Join(home, "caches", mirror.NameKey(checkout))
}

// TaskDir returns the folder for all that belongs to a task.
func TaskDir(home, taskID string) string { return filepath.Join(home, "tasks", taskID) }

// TasksIn returns the ids of the tasks that have a folder.
func TasksIn(home string) (ids []string) {
	entries, _ := os.ReadDir(TaskDir(home, "")) // without the folder there are none
	for _, entry := range entries {
		ids = append(ids, entry.Name())
	}
	return ids
}

// Worktree returns the worktree of a task on the given checkout. It need not exist yet.
func (m *Manager) Worktree(taskID, checkout string) *Worktree {
	dir := TaskDir(m.home, taskID)
	return &Worktree{
		Dir: filepath.Join(dir, "work"), git: m.Git, salvageDir: filepath.Join(m.keptDir(), taskID+".git"),
		taskDir: dir,
		mirror:  m.Mirror(checkout), gitDir: filepath.Join(dir, "git"),
		objectsDir: filepath.Join(dir, "git", "objects"),
		overrides:  keepEncoding, agentCommits: map[git.Commit]string{},
	}
}

// WorktreeUntil is [Manager.Worktree] for a task that is to have the project's history only up to a commit.
// Without a commit, the two are the same.
func (m *Manager) WorktreeUntil(taskID, checkout, commit string) *Worktree {
	w := m.Worktree(taskID, checkout)
	if commit != "" {
		w.mirror = mirror.OfPast(m.Git, m.home, checkout, commit)
	}
	return w
}

// IsBorrowed reports whether a task's snapshots or any kept work need the objects of a mirror.
func (m *Manager) IsBorrowed(lender *mirror.Mirror) bool {
	kept, _ := os.ReadDir(m.keptDir()) // without the folder there is none
	for _, entry := range kept {
		if lender.LendsTo(filepath.Join(m.keptDir(), entry.Name())) {
			return true
		}
	}
	return slices.ContainsFunc(TasksIn(m.home), func(id string) bool {
		return lender.LendsTo(filepath.Join(TaskDir(m.home, id), "git"))
	})
}

func (m *Manager) keptDir() string { return filepath.Join(m.home, "kept") }
