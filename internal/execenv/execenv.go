// Package execenv is where a task's processes run: its folders, its sandbox and network, the limits on what it takes
// of the machine, and the services beside it. Agents and the project's commands both start through an [Env].
package execenv

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
)

// lockInterval is how often a file lock that another process holds is tried.
const lockInterval = 20 * time.Millisecond

// Machine is what all environments of one node have in common.
type Machine struct {
	// Home is the data directory.
	Home       string
	Config     func() *config.Config
	Secrets    *redact.Secrets
	Runner     *proc.Runner
	Workspaces *workspace.Manager
	// OnRefused is told of the hosts that the sandbox has refused to a process of a task.
	OnRefused func(ctx context.Context, taskID string, hosts []string)
}

// Env returns the environment of a task's own worktree.
func (m *Machine) Env(t *store.Task) Env {
	return Env{Machine: m, Task: t, Worktree: m.Workspaces.WorktreeUntil(t.ID, t.Path, t.Options.Replay.Base)}
}

// LockTask keeps a task's run and the removal of its files apart, across processes. The caller closes the lock.
func (m *Machine) LockTask(ctx context.Context, taskID string) (*flock.Flock, error) {
	dir := workspace.TaskDir(m.Home, taskID)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if _, err := lock.TryLockContext(ctx, lockInterval); err != nil {
		return nil, err
	}
	return lock, nil
}

// TryLockTask is [Machine.LockTask], but does not wait for a run.
func (m *Machine) TryLockTask(ctx context.Context, taskID string) (lock *flock.Flock, locked bool) {
	brief, cancel := context.WithTimeout(ctx, lockInterval)
	defer cancel()
	lock, err := m.LockTask(brief, taskID)
	return lock, err == nil
}

// Env is one checkout or folder of a task, with all that its processes get there.
type Env struct {
	*Machine
	Task *store.Task
	// Worktree also has the task's private folder, so it is set even where there is a Folder.
	Worktree *workspace.Worktree
	// Clean says that the worktree is a clean checkout, which shares no folder with any other.
	Clean bool
	// Folder, if set, is where the processes of a task without a repository work.
	Folder *Folder
	// Fixture, if set, is what the task's kind lays out around the checkout.
	Fixture Fixture
	// Unsealed gives a replay's commands their project's network. Set it only while no agent's code runs, or no agent
	// is left to read what that prints.
	Unsealed bool
}

// Folder stands in for a worktree.
type Folder struct {
	Dir string
	// CacheOwner names the group of tasks that share caches with this one, such as the tasks of one project.
	CacheOwner string
}

// Fixture is something that processes find around a checkout, such as the stand-in gh of a workflow's step.
type Fixture interface {
	// MoveTo is called whenever the stage enters another checkout.
	MoveTo(*workspace.Worktree)
	Access() Access
}

// Access is what a process needs in order to use a [Fixture].
type Access struct {
	Read, Write []string
	// Opened are the paths that an agent is told to read, which its own file tools must reach too.
	Opened []string
	// Bin, if set, goes first on the PATH.
	Bin string
}

// withBin returns a copy of variables whose PATH begins with Bin.
func (a Access) withBin(variables []string) []string {
	variables = slices.Clone(variables)
	for i, variable := range variables {
		if path, isPath := strings.CutPrefix(variable, "PATH="); isPath && a.Bin != "" {
			variables[i] = "PATH=" + a.Bin + string(filepath.ListSeparator) + path
		}
	}
	return variables
}

// Access returns the [Access] of the environment's fixture, or the zero value if there is no fixture.
func (e Env) Access() Access {
	if e.Fixture == nil {
		return Access{}
	}
	return e.Fixture.Access()
}

// In returns the environment of one of the task's clean checkouts.
func (e Env) In(clean workspace.CleanCheckout) Env {
	e.Worktree, e.Clean = clean.Worktree, true
	return e
}

// Dir returns where processes work.
func (e Env) Dir() string {
	if e.Folder != nil {
		return e.Folder.Dir
	}
	return e.Worktree.Dir
}

// Private returns a path in the folder that holds all else which processes may write.
func (e Env) Private(names ...string) string {
	return filepath.Join(e.Worktree.PrivateDir(), filepath.Join(names...))
}

// commandsHome is the home of the project's commands. Agents can read it too, since a setup may install tools there.
func (e Env) commandsHome() string { return e.Private("home") }

// SharedCache is the folder of the caches that the task shares with others. A replay shares them with none.
func (e Env) SharedCache() string {
	if e.Task.IsReplay() {
		return e.Private("cache")
	}
	if e.Folder != nil {
		return workspace.CacheDir(e.Home, e.Folder.CacheOwner)
	}
	return workspace.CacheDir(e.Home, e.Task.Path)
}

// NetworkGrants returns what the task's project opens of the network. A task without a project has none.
func (e Env) NetworkGrants() config.NetworkGrants {
	if e.Folder != nil {
		return config.NetworkGrants{}
	}
	return e.Config().ProjectAt(e.Task.Path).Sandbox
}

// CopyFromCheckout brings the files that the project's copy lists from the user's checkout.
func (e Env) CopyFromCheckout(ctx context.Context, project config.Project) error {
	if len(project.Copy) == 0 {
		return nil
	}
	checkout, err := e.Workspaces.Inspect(ctx, e.Task.Path)
	if err != nil {
		return err
	}
	return e.Worktree.Copy(ctx, checkout, project.Copy)
}

// RemoveScratchFolders removes all that the task's processes have written outside its worktree.
func (e Env) RemoveScratchFolders() error {
	for _, clean := range e.Worktree.CleanCheckouts() {
		if err := clean.Remove(); err != nil {
			return err
		}
	}
	return safefs.RemoveAll(e.Private())
}
