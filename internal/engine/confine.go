package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workflow/desk"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/task"
)

const sandboxAdvice = "install bubblewrap and allow it user namespaces, or use Linux 6.2 or later with Landlock"

// Confinement says what confines agents under cfg, on this machine.
func Confinement(cfg *config.Config) store.Confinement {
	confinement := store.Confinement{Mode: cfg.Sandbox.Mode}
	if cfg.Sandbox.Mode == config.SandboxOff {
		return confinement
	}
	box, err := sandbox.Find()
	if err != nil {
		confinement.Warning = fmt.Sprintf("there is no sandbox, so agents and tests can reach all that you can: %v; %s", err, sandboxAdvice)
		return confinement
	}
	confinement.Backend = box.Name()
	return confinement
}

// CheckSandbox returns an error if cfg demands a sandbox and this machine has none.
func CheckSandbox(cfg *config.Config) error {
	demand := cfg.Sandbox.Demand()
	if demand == "" {
		return nil
	}
	if _, err := sandbox.Find(); err != nil {
		return &config.Error{Path: cfg.Path, Problems: []string{fmt.Sprintf("%s, but there is no sandbox: %v; %s", demand, err, sandboxAdvice)}}
	}
	return nil
}

// premises are where a task's processes run.
type premises struct {
	node     *Node
	task     *store.Task
	worktree *workspace.Worktree
	// desk is nil outside a workflow.
	desk *desk.Desk
}

// tenant is an agent in one role, or the project's commands.
type tenant struct {
	home              string
	readOnly, offline bool
	// read, write and programs are what it needs beyond the others.
	read, write, programs []string
	// frozen is as in [sandbox.Policy].
	frozen []string
}

// enclosure runs a tenant's processes.
type enclosure struct {
	run       func(context.Context, proc.Spec) error
	sandboxed bool
	// explain is [sandbox.Cell.Explain].
	explain func(output string) string
}

// privateDir holds all that a task's processes may write, but for the worktree.
func privateDir(home, taskID string) string {
	return filepath.Join(workspace.TaskDir(home, taskID), "private")
}

func (p premises) private(names ...string) string {
	return filepath.Join(privateDir(p.node.engine.home, p.task.ID), filepath.Join(names...))
}

// dir is where they work: the worktree, or an operation's folder.
func (p premises) dir() string {
	if isOperation(p.task) {
		return squad.OperationDir(p.node.engine.home, p.task.ID)
	}
	return p.worktree.Dir
}

// commandsHome is readable to agents too, since setup may install tools there.
func (p premises) commandsHome() string { return p.private("home") }

func (p premises) enclose(ctx context.Context, who tenant) (enclosure, error) {
	cfg := p.node.Config()
	if err := CheckSandbox(cfg); err != nil {
		return enclosure{}, &setbackError{lasting: true, reason: because(task.ReasonInternal, "%v.", err)}
	}
	if Confinement(cfg).Backend == "" {
		return enclosure{explain: func(string) string { return "" }, run: func(ctx context.Context, spec proc.Spec) error {
			spec.Env = p.desk.Access().Env(spec.Env)
			return p.node.runner.Run(ctx, spec)
		}}, nil
	}
	box, findErr := sandbox.Find()
	gitConfig, gitErr := p.writeGitConfig(ctx)
	if err := errors.Join(findErr, gitErr); err != nil {
		return enclosure{}, err
	}
	policy := p.policy(cfg, who)
	policy.Read = append(policy.Read, gitConfig)
	cell := box.Cell(p.node.runner, policy)
	return enclosure{sandboxed: true, explain: cell.Explain, run: func(ctx context.Context, spec proc.Spec) error {
		spec.Env = append(p.desk.Access().Env(spec.Env), "GIT_CONFIG_GLOBAL="+gitConfig)
		return cell.Run(ctx, spec)
	}}, nil
}

func (p premises) policy(cfg *config.Config, who tenant) sandbox.Policy {
	policy := sandbox.Policy{
		Read:     slices.Concat(cfg.Sandbox.Read, who.read, p.desk.Access().Read, []string{p.dir(), p.commandsHome()}),
		Write:    slices.Concat(cfg.Sandbox.Write, who.write, p.desk.Access().Write),
		Programs: who.programs, Frozen: who.frozen,
		Hidden:  append(cfg.Files(), p.node.engine.home),
		Private: []string{p.task.Path, cfg.Env["SSH_AUTH_SOCK"]},
		Home:    who.home, Tmp: p.private("tmp"), Cache: workspace.CacheDir(p.node.engine.home, p.task.Path),
		Offline: who.offline,
	}
	if isOperation(p.task) { // no squad may plant anything in another's cache
		policy.Cache = workspace.CacheDir(p.node.engine.home, "squad "+p.task.Project)
	} else {
		policy.Read = append(policy.Read, p.worktree.BorrowedDirs()...)
	}
	if !who.readOnly {
		policy.Write = append(policy.Write, p.dir())
	}
	for _, project := range cfg.AllowedProjects() {
		policy.Private = append(policy.Private, project.Path)
	}
	return policy
}

// writeGitConfig stands in for the user's, which may hold credentials and commands.
func (p premises) writeGitConfig(ctx context.Context) (path string, err error) {
	path = p.private("gitconfig")
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		return path, nil
	}
	identity := workspace.OwnIdentity()
	if !isOperation(p.task) {
		// A teardown must work even when the checkout is long gone.
		if checkout, err := p.node.workspaces.Inspect(ctx, p.task.Path); err == nil {
			identity = checkout.Identity
		}
	}
	return path, errors.Join(ctx.Err(), os.MkdirAll(p.private(), 0o700), os.WriteFile(path, []byte(identity.GitConfig()), 0o600))
}
